//! Turns what an editor has besides entities and cells into the form that a pack keeps.

use std::sync::Arc;

use precast_core::pack::Sealed;
use precast_core::pack::editors::{LayerInfo, LayerKind, PropertyEntry, PropertyValue, TilesBlob};

use super::element::Element;
use super::files::rebased;
use super::scene::{Datum, Field, Payload};
use crate::diagnostics::{Code, quoted};

/// The tint that changes nothing.
pub(super) const WHITE: u32 = u32::MAX;

/// A layer that is shown as it is.
pub(super) fn plain_layer(name: String, kind: LayerKind) -> LayerInfo {
    LayerInfo {
        name,
        kind,
        visible: true,
        opacity: 1.0,
        parallax: [1.0; 2],
        tint: WHITE,
        ..LayerInfo::default()
    }
}

pub(super) fn properties(fields: &[Field]) -> Vec<PropertyEntry> {
    let mut entries = Vec::new();
    fields.iter().for_each(|field| add(&field.name.text, &field.value, &mut entries));
    entries
}

fn add(name: &str, datum: &Datum, entries: &mut Vec<PropertyEntry>) {
    let entry = |name: &str, value| PropertyEntry { name: name.into(), value, inside: 0 };
    let at = entries.len();
    entries.push(entry(name, PropertyValue::None));
    entries[at].value = match (datum.choices(), &datum.payload) {
        (Some((known, names)), _) if known.are_flags => {
            entries
                .extend(names.into_iter().map(|name| entry("", PropertyValue::Text(name.into()))));
            PropertyValue::List
        }
        (Some((_, names)), _) => PropertyValue::Text(names.concat()),
        (_, Payload::Null | Payload::Link(None) | Payload::Point(_)) => PropertyValue::None,
        (_, Payload::Color(text) | Payload::Path(text)) if text.is_empty() => PropertyValue::None,
        (_, &Payload::Boolean(boolean)) => PropertyValue::Boolean(boolean),
        (_, &Payload::Integer(whole)) => {
            i64::try_from(whole).map_or(PropertyValue::Number(whole as f64), PropertyValue::Integer)
        }
        (_, &Payload::Number(number)) => PropertyValue::Number(number),
        (_, Payload::Text(text)) => PropertyValue::Text(text.clone()),
        (_, Payload::Color(text)) => {
            rgba(text).map_or_else(|| PropertyValue::Text(text.clone()), PropertyValue::Color)
        }
        (_, Payload::Path(path)) => {
            PropertyValue::File(rebased(path, &datum.place.source.name, ""))
        }
        (_, Payload::Link(Some(target))) => PropertyValue::Object(target.object.clone()),
        (_, Payload::Record(fields)) => {
            fields.iter().for_each(|field| add(&field.name.text, &field.value, entries));
            PropertyValue::Class(datum.type_name.clone())
        }
        (_, Payload::List(items)) => {
            items.iter().for_each(|item| add("", item, entries));
            PropertyValue::List
        }
    };
    entries[at].inside = (entries.len() - at - 1) as u32;
}

/// `#RRGGBB` or `#AARRGGBB` as `0xRRGGBBAA`. The `#` may be left out.
pub(super) fn rgba(text: &str) -> Option<u32> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let bits = u32::from_str_radix(digits, 16).ok()?;
    match digits.len() {
        6 => Some(bits << 8 | 0xff),
        8 => Some(bits.rotate_left(8)),
        _ => None,
    }
}

impl Element<'_> {
    /// The colour under a key, unless it is not set.
    pub fn color_at(self, key: &str) -> Option<u32> {
        let written = self.get(key)?;
        let text = written.text().filter(|text| !text.is_empty())?;
        rgba(&text).or_else(|| {
            written.refuse(Code::WrongType, format!("{} is not a colour", quoted(&text)), "")
        })
    }

    /// Seals what levels share of the tileset that this is.
    pub fn seal_tiles(self, tiles: &TilesBlob) -> Option<Arc<Sealed>> {
        let sealed = Sealed::new(tiles).map(Arc::new);
        sealed
            .map_err(|why| {
                self.refuse::<()>(Code::Limit, format!("this tileset is too large: {why}"), "")
            })
            .ok()
    }
}
