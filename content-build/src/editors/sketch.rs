//! A level as either editor has it, already in world units and not yet matched with a schema.

use glam::DVec2;
use precast_core::schema::is_key;
use twox_hash::XxHash3_64;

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
    /// A Tiled map's, or empty.
    pub class: String,
    pub min: DVec2,
    pub max: DVec2,
    pub fields: Vec<Field>,
    pub objects: Vec<Object>,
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
    /// Its tileset's name, and its tile's id with the flags of a cell.
    pub tile: Option<(String, u32)>,
    pub outline: Option<Outline>,
    pub fields: Vec<Field>,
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
}

#[derive(Clone)]
pub(super) struct Datum {
    pub place: Place,
    /// The editor's name for its class or enum, if it says.
    pub type_name: String,
    pub content: Content,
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
    Point(DVec2),
    Link(Option<Target>),
    Record(Vec<Field>),
    List(Vec<Datum>),
}

#[derive(Clone)]
pub(super) struct Target {
    /// `None` for the level that holds the link.
    pub level: Option<String>,
    /// Its UUID if it has one, or else its label.
    pub object: String,
}

impl Datum {
    pub fn new(place: Place, content: Content) -> Self {
        Self { place, type_name: String::new(), content }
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
            Self::Null | Self::Text(_) | Self::Color(_) => "string",
            Self::Point(_) => "vec2",
            Self::Link(_) => "entity",
            Self::Record(_) => "record",
            Self::List(_) => "list",
        }
    }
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
