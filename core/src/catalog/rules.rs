//! Runs a game's own rules over verified content. The compiler and the loader both call this.

use std::fmt::Display;

use super::{Catalog, Level};
use crate::finding::{Finding, Path, Problem, Step};
use crate::memory::try_vec;
use crate::model::{Form, RecordShape, Shape};
use crate::pack::PackError;
use crate::plain::{Entity, Span};

/// What a rule was looking at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Subject {
    Definition { table: usize, row: usize },
    Component { ordinal: usize, component: usize, inherits: bool },
    Entity { ordinal: usize },
    Level,
}

enum Crumb<'a> {
    Key(&'a str),
    Index(usize),
}

/// Given to a game's rule, which reports through it what is wrong with content.
///
/// A `field` is a path from the value under review, such as `"speed"` or `"waves[2].count"`, or
/// `""` for all of it. The compiler turns it into a file, line and column.
pub struct Review<'a> {
    catalog: &'a Catalog,
    subject: Subject,
    trail: Vec<Crumb<'a>>,
    nested_rules: bool,
    report: &'a mut dyn FnMut(Subject, Finding),
}

impl<'a> Review<'a> {
    /// The content, for reading text, lists and definitions.
    pub fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    /// Reports a number that does not fit with the others, as `out-of-range`.
    pub fn out_of_range(&mut self, field: &str, message: impl Display) {
        self.found(self.subject, Problem::OutOfRange, field, &message);
    }

    /// Reports any other fault, as `game-rule`.
    pub fn refuse(&mut self, field: &str, message: impl Display) {
        self.found(self.subject, Problem::GameRule, field, &message);
    }

    /// In a level's rule, reports a fault of one entity. `field` is a path from its object in the file.
    pub fn refuse_entity(&mut self, entity: Entity, field: &str, message: impl Display) {
        let subject = if self.subject == Subject::Level {
            Subject::Entity { ordinal: entity.index() }
        } else {
            self.subject
        };
        self.found(subject, Problem::GameRule, field, &message);
    }

    fn found(&mut self, subject: Subject, problem: Problem, field: &str, message: &dyn Display) {
        let steps = self.trail.iter().map(|crumb| match *crumb {
            Crumb::Key(key) => Step::Key(key.into()),
            Crumb::Index(index) => Step::Index(index),
        });
        let path = Path(steps.chain(Path::parse(field).0).collect());
        (self.report)(subject, Finding::new(problem, path, message.to_string()));
    }

    fn new(catalog: &'a Catalog, report: &'a mut dyn FnMut(Subject, Finding)) -> Self {
        let nested_rules = catalog.model.has_nested_rules();
        Self { catalog, subject: Subject::Level, trail: Vec::new(), nested_rules, report }
    }

    fn concerns(&self, record: &RecordShape) -> bool {
        record.rule.is_some() || self.nested_rules
    }

    fn record(&mut self, record: &'a RecordShape, bytes: &[u8]) {
        if let Some(rule) = record.rule {
            rule(bytes, self);
        }
        if self.nested_rules {
            record.fields.iter().for_each(|field| {
                self.inside(Crumb::Key(&field.name.id), &field.shape, &bytes[field.range()])
            });
        }
    }

    fn inside(&mut self, crumb: Crumb<'a>, shape: &'a Shape, bytes: &[u8]) {
        self.trail.push(crumb);
        self.value(shape, bytes);
        self.trail.pop();
    }

    fn value(&mut self, shape: &'a Shape, bytes: &[u8]) {
        let (catalog, model) = (self.catalog, &*self.catalog.model);
        match &shape.form {
            Form::Record(record) => self.record(&model.records()[*record], bytes),
            Form::Union(union) => {
                let union = &model.unions()[*union];
                self.record(
                    &model.records()[union.variants[usize::from(bytes[0])]],
                    &bytes[union.align..],
                );
            }
            Form::Optional(inner) if bytes[inner.size] != 0 => {
                self.value(inner, &bytes[..inner.size])
            }
            Form::Boxed { pool } => {
                let item = &model.pools()[*pool].item;
                catalog
                    .items(Span::read(bytes))
                    .chunks_exact(item.size)
                    .for_each(|bytes| self.value(item, bytes));
            }
            Form::Map { pool, .. } => {
                let item = &model.pools()[*pool].item;
                for (key, bytes) in catalog.entries(Span::read(bytes), item) {
                    self.inside(Crumb::Key(key), item, bytes);
                }
            }
            _ => {
                let Some((item, items)) = catalog.sequence(shape, bytes) else { return };
                items
                    .enumerate()
                    .for_each(|(index, bytes)| self.inside(Crumb::Index(index), item, bytes));
            }
        }
    }
}

impl Catalog {
    /// Runs the rules of each definition that `include` accepts.
    #[doc(hidden)]
    pub fn review_definitions(
        &self,
        include: &dyn Fn(Subject) -> bool,
        report: &mut dyn FnMut(Subject, Finding),
    ) {
        let mut review = Review::new(self, report);
        for (table, model) in self.model.tables().iter().enumerate() {
            let rows =
                if review.concerns(&model.record) { self.raw_table(table).bytes } else { &[] };
            for (row, bytes) in rows.chunks_exact(model.record.size).enumerate() {
                review.subject = Subject::Definition { table, row };
                if include(review.subject) {
                    review.record(&model.record, bytes);
                }
            }
        }
    }
}

impl Level<'_> {
    /// Runs the rules of each component that `include` accepts, then those of the level.
    #[doc(hidden)]
    pub fn review(
        self,
        include: &dyn Fn(Subject) -> bool,
        report: &mut dyn FnMut(Subject, Finding),
    ) -> Result<(), PackError> {
        let mut review = Review::new(self.catalog, report);
        for (component, model) in self.catalog.model.components().iter().enumerate() {
            if !review.concerns(&model.record) {
                continue;
            }
            let mut bytes = try_vec(model.record.size)?;
            bytes.resize(model.record.size, 0);
            for (group, column) in self.columns(component) {
                for (row, ordinal) in group.ordinals.iter().enumerate() {
                    let (ordinal, inherits) =
                        (ordinal.to_native() as usize, column.inherited(row) != 0);
                    review.subject = Subject::Component { ordinal, component, inherits };
                    if include(review.subject) {
                        self.read_row(column, row, &mut bytes);
                        review.record(&model.record, &bytes);
                    }
                }
            }
        }
        review.subject = Subject::Level;
        if include(Subject::Level) {
            self.catalog.model.level_rules.iter().for_each(|rule| rule(self, &mut review));
        }
        Ok(())
    }
}

/// Refuses a level, or with none the definitions, if any rule is broken.
pub(super) fn first_breach(catalog: &Catalog, level: Option<Level<'_>>) -> Result<(), PackError> {
    let mut first = None;
    let mut keep_first = |subject, finding| _ = first.get_or_insert((subject, finding));
    match level {
        Some(level) => level.review(&|_| true, &mut keep_first)?,
        None => catalog.review_definitions(&|_| true, &mut keep_first),
    }
    let Some((subject, finding)) = first else { return Ok(()) };
    let level_name = level.map_or("", Level::name);
    let part = match subject {
        Subject::Definition { table, row } => {
            let table = catalog.raw_table(table);
            format!(
                "{} `{}`",
                table.model.record.name.id,
                table.key(row).map(|key| key.to_string()).unwrap_or_default()
            )
        }
        Subject::Component { ordinal, .. } | Subject::Entity { ordinal } => {
            let id =
                level.and_then(|level| level.names().ok()?.of(Entity::authored(ordinal as u32)));
            format!("entity `{}` of level `{level_name}`", id.unwrap_or("?"))
        }
        Subject::Level => format!("level `{level_name}`"),
    };
    Err(PackError::BrokenRule { part, cause: finding.to_string() })
}
