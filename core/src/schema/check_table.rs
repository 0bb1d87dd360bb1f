//! Checks the key of a table.

use super::{Property, TableSchema, Type};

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
