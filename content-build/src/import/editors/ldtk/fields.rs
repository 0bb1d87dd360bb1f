//! The fields of an LDtk entity or level.

use glam::DVec2;

use super::project::Project;
use crate::diagnostics::{Code, LocatedText};
use crate::import::editors::element::{Element, untyped};
use crate::import::editors::scene::{Datum, Field, Payload, Target};

/// The numbers of a `Tile` field, besides its `tileset`.
pub(super) const RECTANGLE: [&str; 4] = ["x", "y", "w", "h"];

/// The entity or level whose fields are being read: what is needed to resolve its points and links.
pub(super) struct FieldOwner<'a> {
    pub project: &'a Project,
    pub level: &'a str,
    /// The corner and the cell size, in pixels, of the grid that points are on.
    pub origin: DVec2,
    pub grid: f64,
}

/// The item type of an LDtk array type, such as `Int` for `Array<Int>`.
pub(super) fn item_type(type_name: &str) -> Option<&str> {
    type_name.strip_prefix("Array<")?.strip_suffix('>')
}

impl FieldOwner<'_> {
    pub fn fields(&self, parent: Element<'_>) -> Vec<Field> {
        let field = |field: Element<'_>| {
            let value = field.member("__value").or_else(|| field.need("__value"))?;
            let name = field.need("__identifier")?.located_text()?;
            Some(Field::new(name, self.datum(&field.need("__type")?.located_text()?.text, value)?))
        };
        parent.children("fieldInstances", &[]).into_iter().filter_map(field).collect()
    }

    /// Reads a value of an LDtk type. A plain value is taken as written, and the decoder checks it
    /// against the schema.
    fn datum(&self, type_name: &str, value: Element<'_>) -> Option<Datum> {
        let payload = match (type_name, item_type(type_name)) {
            _ if value.node()?.raw() == "null" => Payload::Null,
            (_, Some(item)) => {
                Payload::List(value.items().filter_map(|value| self.datum(item, value)).collect())
            }
            ("Color", _) => Payload::Color(value.text()?.into()),
            ("Point", _) => {
                let cell =
                    DVec2::new(value.object()?.need("cx")?.number()?, value.need("cy")?.number()?);
                Payload::Point(self.project.units.point(self.origin + (cell + 0.5) * self.grid))
            }
            ("EntityRef", _) => Payload::Link(Some(self.target(value.object()?)?)),
            ("Tile", _) => Payload::Record(self.rectangle(value.object()?)),
            _ => return untyped(value),
        };
        Some(Datum::new(value.place(), payload))
    }

    fn target(&self, link: Element<'_>) -> Option<Target> {
        let iid = link.need("levelIid")?;
        let Some(level) = self.project.levels.get(&*iid.text()?) else {
            let message = "this links into a level that the project does not have";
            return iid.refuse(Code::UnknownReference, message, "pick the target again");
        };
        Some(Target {
            level: (level != self.level).then(|| level.clone()),
            object: link.need("entityIid")?.located_text()?.text,
        })
    }

    fn rectangle(&self, value: Element<'_>) -> Vec<Field> {
        let tileset = self
            .project
            .tilesets
            .get(&value.integer_at("tilesetUid"))
            .map(|(set, _)| set.name.clone());
        let numbers = RECTANGLE.map(|key| (key, Payload::Integer(value.integer_at(key))));
        let field = |(name, payload): (&str, _)| {
            let name = LocatedText { text: name.into(), place: value.place() };
            Field::new(name, Datum::new(value.place(), payload))
        };
        let tileset = ("tileset", Payload::Text(tileset.unwrap_or_default()));
        [tileset].into_iter().chain(numbers).map(field).collect()
    }
}
