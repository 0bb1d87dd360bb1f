//! Checks the key of a table, and the union that gives its records their shapes.

use super::{Property, RecordSchema, Schema, TableSchema, Type};

pub const MOST_KEY_FIELDS: usize = 4;

/// What to tell someone whose definition's key is not one.
pub const RECORD_KEY_HELP: &str = "use 1 to 255 bytes of text, with no control character";

pub fn is_record_key(text: &str) -> bool {
    (1..=255).contains(&text.len()) && !text.contains(char::is_control)
}

impl TableSchema {
    /// Why a property cannot be its key, or a part of that. `table` finds another table by its id.
    pub(super) fn misfit<'s>(
        &self,
        key: &Property,
        table: impl Fn(&str) -> Option<&'s Self>,
    ) -> Option<String> {
        let id = &key.name.id;
        let is_part = self.key.len() > 1;
        let fits = match &key.ty {
            Type::Definition { of } => {
                is_part && table(of).is_none_or(|other| other.key.len() <= 1)
            }
            ty => {
                matches!(ty, Type::String { .. } | Type::Integer { .. })
                    || is_part && matches!(ty, Type::Enum { .. })
            }
        };
        let sorts = match is_part {
            true => "a string, an integer, an enum or a definition with one key,",
            false => "a string or integer",
        };
        if self.key.len() > MOST_KEY_FIELDS {
            Some(format!("a key has at most {MOST_KEY_FIELDS} properties"))
        } else if self.key.iter().filter(|other| *other == id).count() > 1 {
            Some(format!("`{id}` is in the key twice"))
        } else {
            let is_needed = !key.optional && key.default.is_none();
            (!fits || !is_needed)
                .then(|| format!("the key `{id}` must be {sorts} that cannot be left out"))
        }
    }
}

impl Schema {
    /// Why a property of this record cannot be flattened.
    pub(super) fn misflattened(
        &self,
        record: &RecordSchema,
        property: &Property,
    ) -> Option<String> {
        let first = record.properties.iter().find(|it| it.flatten);
        let is_tables = self.definitions.iter().any(|table| std::ptr::eq(&table.record, record));
        let named = self.types.iter().find(|named| {
            matches!(&property.ty, Type::Record { of, boxed: false } if *of == named.record.name.id)
        });
        let is_sound = is_tables && first.is_some_and(|it| std::ptr::eq(it, property));
        let is_needed = !property.optional && property.default.is_none();
        let Some(union) = named.filter(|it| !it.tag.is_empty() && is_sound && is_needed) else {
            return Some(
                "a table can flatten one property, a tagged union that cannot be left out".into(),
            );
        };
        let shared = record.properties.iter().filter(|it| !it.flatten).map(|it| &it.name.id);
        let shared = std::collections::BTreeSet::from_iter(shared);
        let mut own = union.properties().map(|it| &it.name.id).chain([&union.tag]);
        let clash = own.find(|id| shared.contains(id))?;
        Some(format!(
            "`{clash}` is a property of the table, so it cannot be its tag or a property of a variant"
        ))
    }
}
