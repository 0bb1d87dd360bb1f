//! The fields of an LDtk entity or level.

use glam::DVec2;

use super::{Project, word};
use crate::diagnostics::Code;
use crate::editors::element::Element;
use crate::editors::sketch::{Content, Datum, Field, Target, Word};
use crate::editors::values::untyped;

/// The numbers of a `Tile` field, besides its `tileset`.
pub(super) const RECTANGLE: [&str; 4] = ["x", "y", "w", "h"];

/// Where an entity or a level is, as far as its fields need to know.
pub(super) struct Holder<'a> {
    pub project: &'a Project,
    pub level: &'a str,
    /// The corner and the cell size, in pixels, of the grid that points are on.
    pub origin: DVec2,
    pub grid: f64,
}

/// The type of an `Array<Int>`'s items.
pub(super) fn item_type(sort: &str) -> Option<&str> {
    sort.strip_prefix("Array<")?.strip_suffix('>')
}

impl Holder<'_> {
    pub fn fields(&self, holder: Element<'_>) -> Vec<Field> {
        let field = |field: Element<'_>| {
            let value = field.member("__value").or_else(|| field.need("__value"))?;
            let name = word(field, "__identifier")?;
            Some(Field::new(name, self.datum(&word(field, "__type")?.text, value)?))
        };
        holder.children("fieldInstances", &[]).into_iter().filter_map(field).collect()
    }

    /// A plain value is taken as it is written, and judged by the schema.
    fn datum(&self, sort: &str, value: Element<'_>) -> Option<Datum> {
        let content = match (sort, item_type(sort)) {
            _ if value.node()?.raw() == "null" => Content::Null,
            (_, Some(item)) => {
                Content::List(value.items().filter_map(|value| self.datum(item, value)).collect())
            }
            ("Color", _) => Content::Color(value.text()?.into()),
            ("Point", _) => {
                let cell =
                    DVec2::new(value.object()?.need("cx")?.number()?, value.need("cy")?.number()?);
                Content::Point(self.project.units.point(self.origin + (cell + 0.5) * self.grid))
            }
            ("EntityRef", _) => Content::Link(Some(self.target(value.object()?)?)),
            ("Tile", _) => Content::Record(self.rectangle(value.object()?)?),
            _ => return untyped(value),
        };
        Some(Datum::new(value.place(), content))
    }

    fn target(&self, link: Element<'_>) -> Option<Target> {
        let iid = link.need("levelIid")?;
        let Some(level) = self.project.levels.get(&*iid.text()?) else {
            return iid.refuse(
                Code::UnknownReference,
                "this links into a level that the project does not have",
                "pick the target again",
            );
        };
        Some(Target {
            level: (level != self.level).then(|| level.clone()),
            object: word(link, "entityIid")?.text,
        })
    }

    fn rectangle(&self, value: Element<'_>) -> Option<Vec<Field>> {
        let tileset =
            self.project.tilesets.get(&value.integer_at("tilesetUid")).map(|set| set.name.clone());
        let numbers = RECTANGLE.map(|key| (key, Content::Integer(value.integer_at(key))));
        let field = |(name, content): (&str, _)| {
            let name = Word { text: name.into(), place: value.place() };
            Field::new(name, Datum::new(value.place(), content))
        };
        Some(
            [("tileset", Content::Text(tileset.unwrap_or_default()))]
                .into_iter()
                .chain(numbers)
                .map(field)
                .collect(),
        )
    }
}
