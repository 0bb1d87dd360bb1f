//! Matches an editor's fields with a schema's properties, and gathers the faults of one level.

use std::collections::BTreeSet;

use precast_core::model::{self, Model};

use crate::diagnostics::{Code, Fault, Faults, LocatedText, Place, quoted};
use crate::import::editors::names::{find, property_id};
use crate::import::editors::scene::{Datum, Field, Payload, Scene, TiledType};
use crate::import::generated::Member;
use crate::import::wanted::Wanted;

/// The index of the property that a field fills. `name` is the field's name without any component's
/// id before it.
pub(super) fn property_of<'m>(
    field: &Field,
    name: &str,
    properties: impl Iterator<Item = &'m model::Field> + Clone,
) -> Option<usize> {
    let ids = properties.map(|property| property.name.id.as_str());
    let name = &*property_id(name);
    let typed =
        |category: &str| ids.clone().position(|id| id.rsplit_once(':') == Some((name, category)));
    let any_category = || match field.value.payload {
        Payload::Null => {
            ["boolean", "number", "vec2", "entity", "record", "list"].into_iter().find_map(typed)
        }
        _ => None,
    };
    (typed(field.value.category()).or_else(|| typed(field.value.payload.category())))
        .or_else(|| find(name, ids.clone()))
        .or_else(any_category)
}

/// Converts the fields of one scene.
pub(super) struct Converter<'a> {
    pub model: &'a Model,
    pub scene: &'a Scene,
    pub faults: Faults,
    /// Whether any component has a property like `speed:number`, which a field of that category prefers to `speed`.
    pub has_categories: bool,
    /// The warnings given so far. Each would otherwise be repeated for every object of the level.
    warned: BTreeSet<String>,
}

impl<'a> Converter<'a> {
    pub fn new(model: &'a Model, scene: &'a Scene, faults: Faults) -> Self {
        let mut fields = model.components().iter().flat_map(|it| &it.record.fields);
        let has_categories = fields.any(|it| it.name.id.contains(':'));
        Self { model, scene, faults, has_categories, warned: BTreeSet::new() }
    }

    fn warn_once(&mut self, code: Code, place: &Place, message: String, help: &str) {
        if self.warned.insert(message.clone()) {
            self.faults.warning(|| Fault::new(code, place.clone(), message).help(help));
        }
    }

    /// Warns of a class's default that has no property. It is no error, since a class may have
    /// members for the editor's use alone.
    pub fn warn_unused_default(&mut self, Field { name, .. }: &Field) {
        let message =
            format!("the schema has no property for the default of {}", quoted(&name.text));
        let help = "add the property, or remove the member from its class in Tiled";
        self.warn_once(Code::UnknownField, &name.place, message, help);
    }

    /// Warns if the value has a Tiled type that no project in the content root defines. `so` says
    /// what is done instead.
    pub fn warn_if_undefined(&mut self, datum: &Datum, so: &str) {
        if matches!(datum.tiled_type, TiledType::None) && !datum.type_name.is_empty() {
            let message = format!(
                "no Tiled project in the content root defines {}, so {so}",
                quoted(&datum.type_name)
            );
            let help = "move the `.tiled-project` file into the content root";
            self.warn_once(Code::UnknownReference, &datum.place, message, help);
        }
    }

    /// The member of a JSON object for a field, or `None` if the field is empty and so is left to
    /// its default.
    pub fn member(&mut self, field: &Field, property: Option<&model::Field>) -> Option<Member> {
        let shape = property.map(|property| &property.shape);
        let value = self.convert(&field.value, Wanted::of(self.model, shape));
        if value.is_null() && shape.is_some_and(|shape| shape.optional().is_none()) {
            return None;
        }
        let text = property.map_or(&field.name.text, |property| &property.name.id).clone();
        Some((LocatedText { text, place: field.name.place.clone() }, value))
    }

    pub fn members(&mut self, fields: &[Field], properties: &[model::Field]) -> Vec<Member> {
        let mut members = Vec::<Member>::new();
        for field in fields {
            let is_set = |property: &model::Field| {
                members.iter().any(|(key, _)| key.text == property.name.id)
            };
            match property_of(field, &field.name.text, properties.iter()).map(|at| &properties[at])
            {
                None if field.is_default => self.warn_unused_default(field),
                Some(property) if field.is_default && is_set(property) => {}
                property => members.extend(self.member(field, property)),
            }
        }
        members
    }
}
