//! A level as either editor has it, already in world units and not yet matched with a schema.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use glam::DVec2;
use precast_core::schema::is_key;
use twox_hash::XxHash3_64;

use crate::diagnostics::{Code, Fault};
use crate::source::Drawn;
use crate::text::Place;

#[derive(Clone)]
pub(super) struct Word {
    pub text: String,
    pub place: Place,
}

pub(super) struct Sketch {
    pub id: Word,
    pub uuid: Option<Word>,
    pub min: DVec2,
    pub max: DVec2,
    pub fields: Vec<Field>,
    pub objects: Vec<Object>,
    /// The ids that several objects have in the editor, and that no link can therefore use.
    pub repeated: BTreeSet<String>,
    pub drawn: Drawn,
}

pub(super) struct Object {
    pub label: Word,
    pub uuid: Option<Word>,
    /// What a message calls it.
    pub title: String,
    pub place: Place,
    /// Empty if it has none.
    pub class: Word,
    pub tags: Vec<String>,
    pub center: DVec2,
    pub size: DVec2,
    /// Its size over that of its definition or its tile.
    pub scale: DVec2,
    /// Anticlockwise, in radians.
    pub rotation: f64,
    /// The upright rectangle that it fills exactly, if there is one.
    pub footprint: Option<Footprint>,
    /// Its tileset's name, and its tile's id with the flags of a cell.
    pub tile: Option<(String, u32)>,
    pub outline: Option<Outline>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub center: DVec2,
    pub size: DVec2,
}

/// The shape of an object that is no rectangle.
#[derive(Clone)]
pub(super) struct Outline {
    /// One of `FORMS`.
    pub form: &'static str,
    /// From the object's position, before it is turned.
    pub points: Vec<DVec2>,
    pub text: String,
}

pub(super) const FORMS: [&str; 6] = ["capsule", "ellipse", "point", "polygon", "polyline", "text"];

/// The kind of an object with no class.
pub(super) const PLAIN_KIND: &str = "object";
/// The components that are filled from `tile` and `outline`, if the schema has them.
pub(super) const TILE: &str = "editor.tile";
pub(super) const SHAPE: &str = "editor.shape";
/// The flags of a cell, from the top bit down.
pub(super) const FLAGS: [&str; 4] = ["flip_x", "flip_y", "flip_diagonal", "turn_120"];

#[derive(Clone)]
pub(super) struct Field {
    pub name: Word,
    pub value: Datum,
    /// Whether it is only its class's default. Those come after the others.
    pub is_default: bool,
}

impl Field {
    pub fn new(name: Word, value: Datum) -> Self {
        Self { name, value, is_default: false }
    }
}

#[derive(Clone)]
pub(super) struct Datum {
    pub place: Place,
    /// The editor's name for its class or enum, if it says.
    pub type_name: String,
    pub definition: Definition,
    pub content: Content,
}

/// What a Tiled project has under a value's `type_name`.
#[derive(Clone)]
pub(super) enum Definition {
    None,
    /// Its defaults have been filled in.
    Class,
    Enum(Arc<Enum>),
}

#[derive(PartialEq)]
pub(super) struct Enum {
    /// In Tiled's order.
    pub names: Vec<String>,
    /// Whether a value is any number of them, and as a number has a bit for each.
    pub are_flags: bool,
}

impl Enum {
    /// What Tiled shows for a stored value, unless that is a number that it has no name for.
    pub fn names_of<'a>(&'a self, stored: &'a Content) -> Option<Vec<&'a str>> {
        let name = |index: usize| self.names.get(index).map(String::as_str);
        match (stored, self.are_flags) {
            (Content::Text(text), true) => {
                Some(text.split(',').map(str::trim).filter(|flag| !flag.is_empty()).collect())
            }
            (Content::Text(text), false) => {
                Some(Vec::from_iter((!text.is_empty()).then_some(&**text)))
            }
            (&Content::Integer(number), true) => {
                // Tiled's integers are signed, so the last flag makes one negative.
                let bits =
                    u32::try_from(number).or(i32::try_from(number).map(i32::cast_unsigned)).ok()?;
                (0..32).filter(|bit| bits >> bit & 1 == 1).map(name).collect()
            }
            (&Content::Integer(index), false) => Some(vec![name(index.try_into().ok()?)?]),
            _ => None,
        }
    }

    /// The number that Tiled would store for these names.
    pub fn number_of(&self, names: &[&str]) -> Option<i128> {
        let index = |name: &&str| self.names.iter().position(|known| known == name);
        if !self.are_flags {
            return Some(index(names.first()?)? as i128);
        }
        names
            .iter()
            .try_fold(0, |bits, name| Some(bits | 1 << index(name).filter(|&bit| bit < 32)?))
    }
}

#[derive(Clone)]
pub(super) enum Content {
    Null,
    Boolean(bool),
    Integer(i128),
    Number(f64),
    Text(String),
    /// `#RRGGBB` or `#AARRGGBB`.
    Color(String),
    /// From the folder of the file that holds it.
    Path(String),
    Point(DVec2),
    Link(Option<Target>),
    Record(Vec<Field>),
    List(Vec<Datum>),
}

#[derive(Clone, PartialEq)]
pub(super) struct Target {
    /// `None` for the level that holds the link.
    pub level: Option<String>,
    /// Its UUID if it has one, or else its label.
    pub object: String,
}

impl Datum {
    pub fn new(place: Place, content: Content) -> Self {
        Self { place, type_name: String::new(), definition: Definition::None, content }
    }

    /// The enum that it is a value of, and the names that Tiled shows for it.
    pub fn choices(&self) -> Option<(&Enum, Vec<&str>)> {
        let Definition::Enum(known) = &self.definition else { return None };
        Some((known, known.names_of(&self.content)?))
    }

    /// Its sort as the editor shows it, however it is stored.
    pub fn sort(&self) -> &'static str {
        match self.choices() {
            Some((Enum { are_flags: true, .. }, _)) => "list",
            Some(_) => "string",
            None => self.content.sort(),
        }
    }

    /// Visits each link in it that names a target.
    pub fn each_link(&self, visit: &mut dyn FnMut(&Target, &Place)) {
        match &self.content {
            Content::Link(Some(target)) => visit(target, &self.place),
            Content::Record(fields) => fields.iter().for_each(|field| field.value.each_link(visit)),
            Content::List(items) => items.iter().for_each(|item| item.each_link(visit)),
            _ => {}
        }
    }
}

impl Content {
    /// Tells apart fields of one name and different types, as in `speed:number`.
    pub fn sort(&self) -> &'static str {
        match self {
            Self::Boolean(_) => "boolean",
            Self::Integer(_) | Self::Number(_) => "number",
            Self::Null | Self::Text(_) | Self::Color(_) | Self::Path(_) => "string",
            Self::Point(_) => "vec2",
            Self::Link(_) => "entity",
            Self::Record(_) => "record",
            Self::List(_) => "list",
        }
    }

    /// The number that a designer typed as text.
    pub fn number_in(text: &str) -> Option<Self> {
        let text = text.trim();
        let number = || text.parse().ok().filter(|number: &f64| number.is_finite());
        text.parse().map(Self::Integer).ok().or_else(|| number().map(Self::Number))
    }

    /// Likewise a boolean.
    pub fn boolean_in(text: &str) -> Option<Self> {
        match &*text.trim().to_ascii_lowercase() {
            "true" | "1" => Some(Self::Boolean(true)),
            "false" | "0" => Some(Self::Boolean(false)),
            _ => None,
        }
    }
}

/// The fault of a link to an id in [`Sketch::repeated`].
pub(super) fn ambiguous_link(object: &str, place: &Place) -> Fault {
    let message = format!("this links to object {object}, and several objects have that id");
    Fault::new(Code::DuplicateId, place.clone(), message)
        .help("cut and paste all but one of them in Tiled, which gives them new ids")
}

/// From an editor's pixels, which go down, to world units, which go up.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub pixels_per_unit: f64,
}

impl Units {
    pub fn point(self, pixels: DVec2) -> DVec2 {
        // Subtracting from zero never gives -0.
        DVec2::new(pixels.x, 0.0 - pixels.y) / self.pixels_per_unit
    }

    pub fn size(self, pixels: DVec2) -> DVec2 {
        pixels / self.pixels_per_unit
    }
}

/// A valid id for any name. One that would lose more than punctuation ends with a hash, to keep it apart.
pub(super) fn key_of(name: &str) -> String {
    let mut key = name.replace(|character: char| !is_key(character.encode_utf8(&mut [0; 4])), "_");
    if !is_key(&key) || !name.is_ascii() {
        key.truncate(55);
        key += &format!("-{:08x}", XxHash3_64::oneshot(name.as_bytes()) as u32);
    }
    key
}

/// A valid id for a property of any name. A schema reserves `$`.
pub(super) fn property_id(name: &str) -> Cow<'_, str> {
    if name.is_empty() || name.starts_with('$') { format!("_{name}").into() } else { name.into() }
}

/// The place of `name` among `ids`: exactly, or else but for case and punctuation, in which editors have
/// their own styles.
pub(super) fn find<'a>(name: &str, ids: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    ids.clone()
        .position(|id| id == name)
        .or_else(|| ids.clone().position(|id| letters(id).eq(letters(name))))
}
