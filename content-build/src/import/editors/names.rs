//! Turns the names that designers give in an editor into ids, and matches them with a schema's.

use std::borrow::Cow;

use precast_core::schema::is_key;
use twox_hash::XxHash3_64;

/// Makes a valid id of any name. If more than punctuation would be lost, a hash is added to keep it
/// distinct.
pub(crate) fn key_of(name: &str) -> String {
    let mut key = name.replace(|character: char| !is_key(character.encode_utf8(&mut [0; 4])), "_");
    if !is_key(&key) || !name.is_ascii() {
        key.truncate(55);
        key += &format!("-{:08x}", XxHash3_64::oneshot(name.as_bytes()) as u32);
    }
    key
}

/// Makes a valid property id of any name. A schema reserves ids that start with `$`.
pub(crate) fn property_id(name: &str) -> Cow<'_, str> {
    if name.is_empty() || name.starts_with('$') { format!("_{name}").into() } else { name.into() }
}

/// The index of `name` among `ids`. Failing an exact match, case and punctuation are ignored, since
/// editors have their own naming styles.
pub(crate) fn find<'a>(name: &str, ids: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    ids.clone()
        .position(|id| id == name)
        .or_else(|| ids.clone().position(|id| letters(id).eq(letters(name))))
}

/// The choice that an editor's text names. A choice of punctuation alone, such as `<`, must match
/// exactly.
pub(crate) fn matching<'c>(text: &str, choices: &'c [String]) -> Option<&'c str> {
    let choice = &choices[find(text, choices.iter().map(String::as_str))?];
    (choice == text || text.contains(char::is_alphanumeric)).then_some(choice)
}
