//! The custom properties of layers, tilesets and tiles, which no schema describes.

use crate::pack::editors::{ArchivedPropertyEntry, ArchivedPropertyValue};

/// Custom properties, the members of a class's value, or the items of a list.
#[derive(Clone, Copy, Default)]
pub struct EditorProperties<'a>(pub(super) &'a [ArchivedPropertyEntry]);

/// A custom property's value, of the type that the editor gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EditorValue<'a> {
    /// A colour, a file or an object that is not set.
    None,
    /// `true` or `false`.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// Text, or the name of an enum's value.
    Text(&'a str),
    /// As `0xRRGGBBAA`.
    Color(u32),
    /// A path from the content root.
    File(&'a str),
    /// The id of an entity.
    Object(&'a str),
    /// The name of a class, and its members.
    Class(&'a str, EditorProperties<'a>),
    /// Items, which have no names and may differ in type. An enum of flags is a list of their names.
    List(EditorProperties<'a>),
}

impl<'a> EditorProperties<'a> {
    /// Each name and value, in the editor's order.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, EditorValue<'a>)> + Clone + use<'a> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let (entry, rest) = left.split_first()?;
            let inside;
            (inside, left) = rest.split_at_checked(entry.inside.to_native() as usize)?;
            let value = match &entry.value {
                ArchivedPropertyValue::None => EditorValue::None,
                ArchivedPropertyValue::Boolean(boolean) => EditorValue::Boolean(*boolean),
                ArchivedPropertyValue::Integer(integer) => {
                    EditorValue::Integer(integer.to_native())
                }
                ArchivedPropertyValue::Number(number) => EditorValue::Number(number.to_native()),
                ArchivedPropertyValue::Text(text) => EditorValue::Text(text),
                ArchivedPropertyValue::Color(rgba) => EditorValue::Color(rgba.to_native()),
                ArchivedPropertyValue::File(path) => EditorValue::File(path),
                ArchivedPropertyValue::Object(id) => EditorValue::Object(id),
                ArchivedPropertyValue::Class(name) => EditorValue::Class(name, Self(inside)),
                ArchivedPropertyValue::List => EditorValue::List(Self(inside)),
            };
            Some((entry.name.as_str(), value))
        })
    }

    /// The value with exactly this name.
    pub fn get(self, name: &str) -> Option<EditorValue<'a>> {
        self.iter().find(|&(own, _)| own == name).map(|(_, value)| value)
    }

    /// Whether a property is there, and is `true` or the text `true`.
    pub fn is_true(self, name: &str) -> bool {
        matches!(self.get(name), Some(EditorValue::Boolean(true) | EditorValue::Text("true")))
    }

    /// A property that is a number of either sort, or is text that spells one.
    pub fn number(self, name: &str) -> Option<f64> {
        match self.get(name)? {
            EditorValue::Integer(integer) => Some(integer as f64),
            EditorValue::Number(number) => Some(number),
            EditorValue::Text(text) => text.trim().parse().ok().filter(|it: &f64| it.is_finite()),
            _ => None,
        }
    }

    /// A property that is text, or the name of an enum's value.
    pub fn text(self, name: &str) -> Option<&'a str> {
        if let EditorValue::Text(text) = self.get(name)? { Some(text) } else { None }
    }
}

/// They are equal if they are the same properties of one pack.
impl PartialEq for EditorProperties<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl std::fmt::Debug for EditorProperties<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|(name, _)| name)).finish()
    }
}
