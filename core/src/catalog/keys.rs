//! The keys of definitions.

use std::fmt;

use crate::model::{KeyField, RecordView, TableModel, Target};
use crate::schema::MOST_KEY_FIELDS;
use crate::schema::plain::Span;

/// The key of a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Key<'a> {
    /// Of a table whose key is an integer. In a table with no key, the number of a row.
    Integer(i128),
    /// Of a table whose key is a string.
    Text(&'a str),
    /// Of a table whose key is several fields. A tuple converts to it, and it is printed with `/` between them.
    Composite(#[doc(hidden)] Parts<'a>),
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parts<'a>([Option<Part<'a>>; MOST_KEY_FIELDS]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part<'a> {
    /// The high and the low half, which need less alignment than the whole.
    Integer(i64, u64),
    Text(&'a str),
}

impl<'a> Key<'a> {
    /// A key of these parts. One that is itself of several gives a key that no row has.
    fn of_parts(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let mut all = [None; MOST_KEY_FIELDS];
        for (place, part) in all.iter_mut().zip(parts) {
            *place = match part? {
                Self::Integer(integer) => {
                    Some(Part::Integer((integer >> 64) as i64, integer as u64))
                }
                Self::Text(text) => Some(Part::Text(text)),
                Self::Composite(_) => None,
            };
        }
        Some(Self::Composite(Parts(all)))
    }

    /// The key of a table's record, which is in this row. `named` gives the key of a row of another table.
    #[inline]
    pub(super) fn read(
        (table, row): (&TableModel, usize),
        record: RecordView<'a, 'a>,
        text: impl Fn(Span) -> Option<&'a str>,
        named: &dyn Fn(usize, usize) -> Option<Self>,
    ) -> Option<Self> {
        let part = |key: &KeyField| {
            let value = record.field(&record.record.fields[key.index]);
            match (value.shape.integer(), value.shape.choices(), value.reference()) {
                (Some(integer), ..) => Some(Self::Integer(integer.read(value.bytes()))),
                (_, Some(choices), _) => Some(Self::Text(choices.get(value.choice())?)),
                (.., None) => value.small_text().map(Self::Text),
                (.., Some(reference)) => match reference.target {
                    Target::Definition { table } => named(table, reference.index()),
                    _ => text(reference.span()).map(Self::Text),
                },
            }
        };
        match &table.keys[..] {
            [] => Some(Self::Integer(row as i128)),
            [only] => part(only),
            several => Self::of_parts(several.iter().map(part)),
        }
    }

    /// A table's key, from its printed form.
    #[doc(hidden)]
    pub fn parse(table: &TableModel, printed: &'a str) -> Option<Self> {
        let part = |(key, text): (&KeyField, &'a str)| match key.is_integer {
            true => text.parse().ok().map(Self::Integer),
            false => Some(Self::Text(text)),
        };
        match &table.keys[..] {
            [] => printed.parse().ok().map(Self::Integer),
            [only] => part((only, printed)),
            several if printed.split('/').count() != several.len() => None,
            several => Self::of_parts(several.iter().zip(printed.split('/')).map(part)),
        }
    }

    /// A key of several fields, in which each definition has the key that `renamed` gives for its table and printed key.
    pub(crate) fn with_renames(
        self,
        table: &TableModel,
        renamed: impl Fn(usize, &str) -> Option<Self>,
    ) -> Self {
        let Self::Composite(Parts(parts)) = self else { return self };
        let now = |(key, part): (&KeyField, Option<Part<'a>>)| {
            let was = part?.as_key();
            match table.record.fields[key.index].shape.target() {
                Some(Target::Definition { table }) => {
                    renamed(table, &was.to_string()).or(Some(was))
                }
                _ => Some(was),
            }
        };
        Self::of_parts(table.keys.iter().zip(parts).map(now)).unwrap_or(self)
    }

    /// Each text in it.
    pub(super) fn texts(self) -> impl Iterator<Item = &'a str> {
        let parts = match self {
            Self::Integer(_) => [None; _],
            Self::Text(text) => std::array::from_fn(|at| (at == 0).then_some(Part::Text(text))),
            Self::Composite(Parts(parts)) => parts,
        };
        parts
            .into_iter()
            .filter_map(|part| if let Some(Part::Text(text)) = part { Some(text) } else { None })
    }
}

impl<'a> Part<'a> {
    fn as_key(self) -> Key<'a> {
        match self {
            Self::Integer(high, low) => Key::Integer(i128::from(high) << 64 | i128::from(low)),
            Self::Text(text) => Key::Text(text),
        }
    }
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

macro_rules! integer_keys {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Key<'_> {
            fn from(integer: $ty) -> Self {
                Self::Integer(integer.into())
            }
        }
    )*};
}

integer_keys!(u8, u16, u32, u64, i8, i16, i32, i64);

macro_rules! tuple_key {
    ($($part:ident $at:tt),*) => {
        impl<'a, $($part: Into<Self>),*> From<($($part,)*)> for Key<'a> {
            fn from(parts: ($($part,)*)) -> Self {
                Self::of_parts([$(Some(parts.$at.into())),*]).unwrap_or(Self::Text(""))
            }
        }
    };
}

tuple_key!(A 0, B 1);
tuple_key!(A 0, B 1, C 2);
tuple_key!(A 0, B 1, C 2, D 3);

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Composite(Parts(parts)) => {
                parts.iter().flatten().enumerate().try_for_each(|(at, part)| {
                    f.write_str(if at > 0 { "/" } else { "" })?;
                    write!(f, "{}", part.as_key())
                })
            }
        }
    }
}
