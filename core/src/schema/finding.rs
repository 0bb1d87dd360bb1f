//! Faults located by path. Core knows no files; the compiler turns a path into a line and column.

use std::fmt;

/// The sort of a fault. The compiler reports each under a diagnostic code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Problem {
    UnknownField,
    MissingField,
    WrongType,
    OutOfRange,
    InvalidId,
    DuplicateId,
    UnknownReference,
    UnsupportedVersion,
    InvalidSchema,
    GameRule,
}

/// One step down into a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// To an object's member.
    Key(String),
    /// To a list's item.
    Index(usize),
}

/// A place in a value, which reads like `entities[1].properties.target`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Step>);

impl Path {
    /// The path to a member of this value.
    pub fn key(&self, key: &str) -> Self {
        self.join([Step::Key(key.to_owned())])
    }

    /// The path to an item of this value.
    pub fn index(&self, index: usize) -> Self {
        self.join([Step::Index(index)])
    }

    /// This path followed by more steps.
    pub fn join(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        Self(self.0.iter().cloned().chain(steps).collect())
    }

    /// Reads the displayed form. Anything but digits in brackets is taken as a key.
    pub fn parse(text: &str) -> Self {
        let step = |part: &str| match part.strip_suffix(']') {
            Some(inner) => inner.parse().map_or_else(|_| Step::Key(inner.into()), Step::Index),
            None => Step::Key(part.into()),
        };
        Self(text.split(['.', '[']).filter(|part| !part.is_empty()).map(step).collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// A fault in a schema, or one that a game's rule found in content.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Its sort.
    pub problem: Problem,
    /// Where it is.
    pub path: Path,
    /// What is wrong.
    pub message: String,
    /// For an unknown name: that name, and the ones that would do.
    pub unknown: Option<(String, Vec<String>)>,
}

impl Finding {
    /// A finding with no names to suggest.
    pub fn new(problem: Problem, path: Path, message: impl Into<String>) -> Self {
        Self { problem, path, message: message.into(), unknown: None }
    }

    /// A finding about `name`, which is not among the `known` names of a `noun`.
    pub fn unknown<'a>(
        problem: Problem,
        path: Path,
        noun: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let unknown = Some((name.to_owned(), known.into_iter().map(str::to_owned).collect()));
        Self { problem, path, message: format!("unknown {noun} `{name}`"), unknown }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}
