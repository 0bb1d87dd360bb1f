//! A scene: a level as LDtk or Tiled has it, in world units, before it is matched with a schema.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::DVec2;
use precast_core::pack::editors::{ObjectInfo, SceneBlob};

use crate::diagnostics::{Code, Fault, LocatedText, Place};
use crate::source::TileData;

pub(crate) struct Scene {
    pub id: LocatedText,
    pub uuid: Option<LocatedText>,
    /// The lower left corner of the level's bounds.
    pub min: DVec2,
    pub max: DVec2,
    /// The level's own custom fields.
    pub fields: Vec<Field>,
    pub objects: Vec<Object>,
    /// The ids that several objects share in the editor, and that no link can therefore use.
    pub repeated: BTreeSet<String>,
    pub tile_data: TileData,
}

impl Scene {
    /// A level of `size` pixels, with no objects or tiles yet.
    pub fn new(id: LocatedText, size: DVec2, units: Units, fields: Vec<Field>) -> Self {
        let scene =
            SceneBlob { pixels_per_unit: units.pixels_per_unit as f32, ..SceneBlob::default() };
        Self {
            id,
            uuid: None,
            min: units.point(size * DVec2::Y),
            max: units.point(size * DVec2::X),
            fields,
            objects: Vec::new(),
            repeated: BTreeSet::new(),
            tile_data: TileData { scene, ..TileData::default() },
        }
    }

    /// Lists the objects by id in what the pack keeps of the scene.
    pub fn keep_objects(&mut self) {
        let kept = &mut self.tile_data.scene;
        let mut objects = Vec::from_iter(self.objects.iter().zip(0..));
        objects.sort_by_key(|(object, _)| &object.label.text);
        for (object, order) in objects {
            kept.ids.push(&object.label.text);
            kept.names.push(&object.name);
            kept.objects.push(ObjectInfo {
                layer: object.layer,
                order,
                visible: object.is_visible,
            });
        }
    }
}

pub(crate) struct Object {
    pub label: LocatedText,
    pub uuid: Option<LocatedText>,
    /// Its name in Tiled, or its identifier in LDtk.
    pub name: String,
    /// Its layer's place among the level's.
    pub layer: u32,
    pub is_visible: bool,
    /// How messages name the object.
    pub title: String,
    pub place: Place,
    /// The object's class, which is empty if it has none.
    pub class: LocatedText,
    pub tags: Vec<String>,
    pub center: DVec2,
    pub size: DVec2,
    /// The object's size divided by that of its definition or its tile.
    pub scale: DVec2,
    /// The rotation, anticlockwise and in radians.
    pub rotation: f64,
    /// The upright rectangle that the object fills exactly, if there is one.
    pub footprint: Option<Footprint>,
    /// For a tile object, the tileset's name, and the tile's id with the flip flags of a cell.
    pub tile: Option<(String, u32)>,
    pub shape: Option<ObjectShape>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub center: DVec2,
    pub size: DVec2,
}

/// The shape of an object that is no rectangle.
#[derive(Clone)]
pub(crate) struct ObjectShape {
    /// One of `SHAPE_FORMS`.
    pub form: &'static str,
    /// The points of a polygon or a polyline, relative to the object's position and before
    /// rotation.
    pub points: Vec<DVec2>,
    pub text: String,
}

pub(crate) const SHAPE_FORMS: [&str; 6] =
    ["capsule", "ellipse", "point", "polygon", "polyline", "text"];

/// The kind of an object with no class.
pub(crate) const PLAIN_KIND: &str = "object";
/// The component that is filled from an object's `tile`, if the schema has it.
pub(crate) const TILE: &str = "editor.tile";
/// The component that is filled from an object's `shape`, if the schema has it.
pub(crate) const SHAPE: &str = "editor.shape";
/// The one member of a record that holds a link among values of other types.
pub(crate) const LINK_MEMBER: &str = "object";
/// The flags of a cell, from the top bit down.
pub(crate) const FLAGS: [&str; 4] = ["flip_x", "flip_y", "flip_diagonal", "turn_120"];

/// A custom field of a level, an object or a class.
#[derive(Clone)]
pub(crate) struct Field {
    pub name: LocatedText,
    pub value: Datum,
    /// Whether the value is only the default of a Tiled class. Such fields come after those that a
    /// designer set.
    pub is_default: bool,
}

impl Field {
    pub fn new(name: LocatedText, value: Datum) -> Self {
        Self { name, value, is_default: false }
    }
}

/// The value of a custom field, with the editor's type for it.
#[derive(Clone)]
pub(crate) struct Datum {
    pub place: Place,
    /// The editor's name for the value's class or enum, or `""`.
    pub type_name: String,
    pub tiled_type: TiledType,
    pub payload: Payload,
}

/// What a Tiled project defines a value's `type_name` to be.
#[derive(Clone)]
pub(crate) enum TiledType {
    None,
    /// A class. The value's members include the class's defaults.
    Class,
    Enum(Arc<Enum>),
}

#[derive(PartialEq)]
pub(crate) struct Enum {
    /// The enum's names, in Tiled's order.
    pub names: Vec<String>,
    /// Whether a value is a set of names. Stored as a number, it then has a bit for each name.
    pub are_flags: bool,
}

impl Enum {
    /// The names that Tiled shows for a stored value, or `None` for a number that has no name.
    pub fn names_of<'a>(&'a self, stored: &'a Payload) -> Option<Vec<&'a str>> {
        let name = |index: usize| self.names.get(index).map(String::as_str);
        match (stored, self.are_flags) {
            (Payload::Text(text), true) => {
                Some(text.split(',').map(str::trim).filter(|flag| !flag.is_empty()).collect())
            }
            (Payload::Text(text), false) => {
                Some(Vec::from_iter((!text.is_empty()).then_some(&**text)))
            }
            (&Payload::Integer(number), true) => {
                // Tiled's integers are signed, so the last flag makes one negative.
                let bits =
                    u32::try_from(number).or(i32::try_from(number).map(i32::cast_unsigned)).ok()?;
                (0..32).filter(|bit| bits >> bit & 1 == 1).map(name).collect()
            }
            (&Payload::Integer(index), false) => Some(vec![name(index.try_into().ok()?)?]),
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
pub(crate) enum Payload {
    Null,
    Boolean(bool),
    Integer(i128),
    Number(f64),
    Text(String),
    /// `#RRGGBB` or `#AARRGGBB`.
    Color(String),
    /// A path, relative to the folder of the file that holds it.
    Path(String),
    Point(DVec2),
    Link(Option<Target>),
    Record(Vec<Field>),
    List(Vec<Datum>),
}

/// The object that a link names.
#[derive(Clone, PartialEq)]
pub(crate) struct Target {
    /// The id of the object's level, or `None` for the level that holds the link.
    pub level: Option<String>,
    /// The object's UUID if it has one, or else its label.
    pub object: String,
}

impl Datum {
    pub fn new(place: Place, payload: Payload) -> Self {
        Self { place, type_name: String::new(), tiled_type: TiledType::None, payload }
    }

    /// For a value of a Tiled enum, the enum and the names that Tiled shows.
    pub fn choices(&self) -> Option<(&Enum, Vec<&str>)> {
        let TiledType::Enum(known) = &self.tiled_type else { return None };
        Some((known, known.names_of(&self.payload)?))
    }

    /// As `Payload::category`, but an enum's value counts as the editor shows it, however it is
    /// stored.
    pub fn category(&self) -> &'static str {
        match self.choices() {
            Some((Enum { are_flags: true, .. }, _)) => "list",
            Some(_) => "string",
            None => self.payload.category(),
        }
    }

    /// Visits each link in the value that names a target.
    pub fn each_link(&self, visit: &mut dyn FnMut(&Target, &Place)) {
        match &self.payload {
            Payload::Link(Some(target)) => visit(target, &self.place),
            Payload::Record(fields) => fields.iter().for_each(|field| field.value.each_link(visit)),
            Payload::List(items) => items.iter().for_each(|item| item.each_link(visit)),
            _ => {}
        }
    }
}

impl Payload {
    /// A broad name for the value's type. It tells apart fields that share a name, as in the
    /// property id `speed:number`.
    pub fn category(&self) -> &'static str {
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

    /// Parses a number that a designer typed as text.
    pub fn number_in(text: &str) -> Option<Self> {
        let text = text.trim();
        let number = || text.parse().ok().filter(|number: &f64| number.is_finite());
        text.parse().map(Self::Integer).ok().or_else(|| number().map(Self::Number))
    }

    /// Parses a boolean that a designer typed as text.
    pub fn boolean_in(text: &str) -> Option<Self> {
        match &*text.trim().to_ascii_lowercase() {
            "true" | "1" => Some(Self::Boolean(true)),
            "false" | "0" => Some(Self::Boolean(false)),
            _ => None,
        }
    }
}

/// The fault of a link to an id in [`Scene::repeated`].
pub(crate) fn ambiguous_link(object: &str, place: &Place) -> Fault {
    let message = format!("this links to object {object}, and several objects have that id");
    Fault::new(Code::DuplicateId, place.clone(), message)
        .help("cut and paste all but one of them in Tiled, which gives them new ids")
}

/// Converts an editor's pixels, in which Y points down, to world units, in which it points up.
#[derive(Clone, Copy)]
pub(crate) struct Units {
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
