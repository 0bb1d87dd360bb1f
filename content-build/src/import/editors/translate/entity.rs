//! Finds an object's kind, and a component for each of its fields.

use std::collections::BTreeSet;

use glam::DVec2;
use precast_core::model::{self, Model};
use precast_core::pack::blobs::{FLIP_X, TILE_NUMBER};
use precast_core::schema::Role;
use precast_core::schema::value::Value;

use super::converter::{Converter, property_of};
use crate::diagnostics::{Code, Fault, LocatedText, Place, nearest, quoted};
use crate::import::editors::names::{find, key_of, property_id};
use crate::import::editors::scene::{
    FLAGS, Field, Footprint, Object, PLAIN_KIND, Payload, SHAPE, TILE,
};
use crate::import::editors::static_box;
use crate::import::generated::{Generated, Member};
use crate::source::conventions::{COLLISION, kind_names, named_as_kind};

/// Builds an object of a World record, which is of version 2 if it has a UUID.
pub(super) fn object(
    label: &LocatedText,
    uuid: Option<&LocatedText>,
    place: &Place,
    mut members: Vec<Member>,
    components: Vec<Member>,
) -> Generated {
    let generated = |word: &LocatedText| Generated::value(&word.place, &word.text);
    members.push(generated(label).keyed(if uuid.is_some() { "label" } else { "id" }));
    members.extend(uuid.map(|uuid| generated(uuid).keyed("uuid")));
    members.push(Generated::object(place, components).keyed("components"));
    Generated::object(place, members)
}

pub(super) fn translate(from: &Object, converter: &mut Converter<'_>) -> Generated {
    let model = converter.model;
    let Object { place, class, .. } = from;
    let finish =
        |members, components| object(&from.label, from.uuid.as_ref(), place, members, components);
    let name = if class.text.is_empty() { PLAIN_KIND.into() } else { key_of(&class.text) };
    let kinds = Vec::from_iter(kind_names(model));
    let kind = find(&name, kinds.iter().map(|kind| kind.0)).map(|at| kinds[at]);
    if kind.is_none() && is_static_box(&name, model) {
        let Footprint { center, size } = footprint(from, converter);
        let solid = Value::object([
            ("shape", "box".into()),
            ("center", pair(center)),
            ("half_extent", pair(size / 2.0)),
        ]);
        let mut members = vec![Generated::value(place, solid).keyed(COLLISION)];
        members.extend(converter.members(&from.fields, &[]));
        return finish(Vec::new(), members);
    }
    let mut members =
        vec![Generated::value(place, Value::list(BTreeSet::from_iter(&from.tags))).keyed("tags")];
    match (kind, model.kinds().is_empty()) {
        (Some((id, _)), false) => members.push(Generated::value(&class.place, id).keyed("kind")),
        (Some(_), true) => {}
        (None, true) if class.text.is_empty() => {}
        (None, _) if class.text.is_empty() => {
            let help = format!(
                "give it a class in the editor; to allow objects with none, such as notes, add a kind `{PLAIN_KIND}` to the schema"
            );
            converter.faults.error(|| {
                Fault::new(Code::UnknownKind, place.clone(), "this object has no class").help(help)
            });
            return finish(members, Vec::new());
        }
        // An unknown class is passed on, since the decoder can suggest the nearest name.
        (None, true) => {
            return finish(members, vec![Generated::object(&class.place, Vec::new()).keyed(&name)]);
        }
        (None, false) => {
            return finish(vec![Generated::value(&class.place, &name).keyed("kind")], Vec::new());
        }
    }
    let mut entity = Entity::new(model, kind.map(|(_, kind)| kind));
    from.fields.iter().for_each(|field| entity.fill(field, converter));
    entity.fill_defaults();
    let is_box = |&(at, _): &(usize, _)| model.components()[at].role == Some(Role::Collision);
    let upright = entity.components.iter().any(is_box).then(|| footprint(from, converter));
    entity.fill_geometry(from, upright);
    let component = |(at, fields): (usize, _)| {
        Generated::object(place, fields).keyed(&model.components()[at].record.name.id)
    };
    finish(members, entity.components.into_iter().map(component).collect())
}

/// The static box that an object stands for. A shape that cannot be one is reported.
fn footprint(from: &Object, converter: &mut Converter<'_>) -> Footprint {
    static_box::of(from).unwrap_or_else(|fault| {
        converter.faults.error(|| *fault);
        Footprint { center: from.center, size: from.size }
    })
}

/// Whether a class has the name of a component with the collision role.
fn is_static_box(class: &str, model: &Model) -> bool {
    let own = model.components().iter().filter(|component| component.role == Some(Role::Collision));
    find(class, own.map(|component| &*component.record.name.id).chain([COLLISION])).is_some()
}

fn pair(point: DVec2) -> Value {
    Value::list(point.to_array())
}

struct Entity<'m> {
    model: &'m Model,
    /// Each component with its members so far, in the order in which they are searched for a
    /// field's property.
    components: Vec<(usize, Vec<Member>)>,
    /// The defaults from Tiled classes, with their components. Each is used only if no other field
    /// fills its property.
    defaults: Vec<(usize, Member)>,
}

impl<'m> Entity<'m> {
    fn new(model: &'m Model, kind: Option<usize>) -> Self {
        let listed = match kind.and_then(|kind| model.kinds().get(kind)) {
            Some(kind) => kind.components.clone(),
            None => {
                let required = (0..model.components().len()).filter(|&at| {
                    model.components()[at].required && model.components()[at].role.is_none()
                });
                required.chain(model.transform()).collect()
            }
        };
        let mut entity = Self { model, components: Vec::new(), defaults: Vec::new() };
        let all = kind.and_then(|kind| named_as_kind(model, kind)).into_iter().chain(listed);
        all.filter(|&at| !model.components()[at].runtime).for_each(|at| _ = entity.members(at));
        entity
    }

    fn members(&mut self, component: usize) -> &mut Vec<Member> {
        let known = self.components.iter().position(|(known, _)| *known == component);
        let at = known.unwrap_or_else(|| {
            self.components.push((component, Vec::new()));
            self.components.len() - 1
        });
        &mut self.components[at].1
    }

    fn has(&self, component: usize) -> bool {
        self.components.iter().any(|(known, _)| *known == component)
    }

    fn properties(&self, component: usize) -> &'m [model::Field] {
        &self.model.components()[component].record.fields
    }

    /// Puts a field where its name says: a property of one of the entity's components,
    /// `component.property`, or a whole component.
    fn fill(&mut self, field: &Field, converter: &mut Converter<'_>) {
        let name = &*field.name.text;
        let model = self.model;
        // Nearly every field has its property's exact name, which is found with no scan.
        let exact =
            self.components.iter().filter(|_| !converter.has_categories).find_map(|&(at, _)| {
                Some((at, model.components()[at].record.field(&property_id(name))?))
            });
        if let Some((at, property)) = exact {
            let member = converter.member(field, Some(&self.properties(at)[property]));
            return member.into_iter().for_each(|member| self.add(at, member, field.is_default));
        }
        let known =
            Vec::from_iter(self.components.iter().flat_map(|&(at, _)| {
                self.properties(at).iter().map(move |property| (at, property))
            }));
        let component = |name: &str| {
            find(name, model.components().iter().map(|component| &*component.record.name.id))
        };
        let qualified = || {
            let mut splits =
                name.match_indices(['.', '_']).map(|(at, _)| (&name[..at], &name[at + 1..]));
            splits.find_map(|(owner, name)| {
                let owner = component(owner)?;
                let properties = self.properties(owner);
                Some((owner, &properties[property_of(field, name, properties.iter())?]))
            })
        };
        let own = property_of(field, name, known.iter().map(|known| known.1));
        if let Some((at, property)) = own.map(|at| known[at]).or_else(qualified) {
            let member = converter.member(field, Some(property));
            // An unset field adds no sparse component.
            member.into_iter().for_each(|member| self.add(at, member, field.is_default));
        } else if let (Payload::Record(fields), Some(at)) = (&field.value.payload, component(name))
        {
            self.members(at);
            for inner in fields {
                for member in converter.members(std::slice::from_ref(inner), self.properties(at)) {
                    self.add(at, member, field.is_default || inner.is_default);
                }
            }
        } else if field.is_default {
            converter.warn_unused_default(field);
        } else {
            // The unknown field goes in the component with the nearest property. The decoder then
            // reports it as a typo, and not that property as missing too.
            let near = nearest(name, known.iter().map(|known| &*known.1.name.id));
            match known.iter().find(|known| Some(&*known.1.name.id) == near).or(known.first()) {
                Some(&(at, _)) => self.members(at).extend(converter.member(field, None)),
                None => converter.faults.error(|| {
                    let message = format!("unknown field {}", quoted(name));
                    Fault::new(Code::UnknownField, field.name.place.clone(), message)
                        .help("this kind has no properties")
                }),
            }
        }
    }

    fn add(&mut self, component: usize, member: Member, is_default: bool) {
        match is_default {
            true => self.defaults.push((component, member)),
            false => self.members(component).push(member),
        }
    }

    fn fill_defaults(&mut self) {
        for (component, member) in std::mem::take(&mut self.defaults) {
            let members = self.members(component);
            if members.iter().all(|(key, _)| key.text != member.0.text) {
                members.push(member);
            }
        }
    }

    /// Fills the properties that follow from the object's position, size, tile and shape, unless a
    /// field has filled them. `upright` is given for a static box.
    fn fill_geometry(&mut self, from: &Object, upright: Option<Footprint>) {
        let model = self.model;
        let transform = model.transform().filter(|&at| self.has(at));
        let of_transform =
            |id: &str| self.properties(transform?).iter().find(|it| it.name.id == id);
        let scale = of_transform("scale").map_or(DVec2::ONE, |scale| {
            if lanes(scale) == 1 { DVec2::splat(from.scale.x) } else { from.scale }
        });
        // A stored size excludes the scale.
        let size = Some(from.size / scale).filter(|size| size.is_finite());
        // If the transform has no rotation, a box that is turned on its side gets its extent after
        // the turn.
        let keeps_rotation = of_transform("rotation").is_some();
        let lying = from.footprint.filter(|_| !keeps_rotation && from.shape.is_none());
        let extent = match (upright, lying) {
            (Some(upright), _) => Some(upright.size),
            (None, Some(lying)) if from.rotation != 0.0 => size.map(|_| lying.size / scale),
            _ => size,
        };
        let center = upright.map_or(from.center, |upright| upright.center);
        let position = model.position_field().map(|field| &field.name.id);
        for at in Vec::from_iter(self.components.iter().map(|&(at, _)| at)) {
            self.offer(at, &from.place, |property| {
                let lanes = lanes(property);
                let vector = |point: DVec2, z| {
                    (2..=3)
                        .contains(&lanes)
                        .then(|| Value::list([point.x, point.y, z].into_iter().take(lanes)))
                };
                match (&*property.name.id, lanes) {
                    ("half_extent", _) => {
                        vector(extent.filter(|size| size.min_element() > 0.0)? / 2.0, 0.0)
                    }
                    _ if Some(at) != transform => None,
                    (_, 2..) if Some(&property.name.id) == position => vector(center, 0.0),
                    ("x", 1) => Some(center.x.into()),
                    ("y", 1) => Some(center.y.into()),
                    ("z", 1) if property.default.is_none() => Some(0.into()),
                    ("rotation", 1) => Some(from.rotation.into()),
                    ("rotation", 4) => {
                        let half = from.rotation / 2.0;
                        Some(Value::list([0.0, 0.0, libm::sin(half), libm::cos(half)]))
                    }
                    ("scale", 1) => Some(from.scale.x.into()),
                    ("scale", _) => vector(from.scale, 1.0),
                    ("size", _) => vector(size?, 0.0),
                    _ => None,
                }
            });
        }
        let tile = from.tile.as_ref().map(|(tileset, cell)| {
            let flags =
                (0..).zip(FLAGS).map(|(bit, flag)| (flag, (cell & FLIP_X >> bit != 0).into()));
            let members = [("tileset", tileset.into()), ("id", (cell & TILE_NUMBER).into())];
            Value::object(members.into_iter().chain(flags))
        });
        let shape = from.shape.as_ref().map(|shape| {
            let points = Value::list(shape.points.iter().map(|&point| pair(point)));
            Value::object([
                ("form", shape.form.into()),
                ("points", points),
                ("text", (&shape.text).into()),
            ])
        });
        for (id, values) in [(TILE, tile), (SHAPE, shape)] {
            let may_have = |&at: &usize| {
                model.components()[at].sparse || model.kinds().is_empty() || self.has(at)
            };
            if let Some((at, values)) = model.component(id).filter(may_have).zip(values) {
                self.offer(at, &from.place, |property| values.get(&property.name.id).cloned());
            }
        }
    }

    /// Fills each property of a component that is still unset, and for which `value_of` has a
    /// value.
    fn offer(
        &mut self,
        component: usize,
        origin: &Place,
        value_of: impl Fn(&model::Field) -> Option<Value>,
    ) {
        let properties = self.properties(component);
        let members = self.members(component);
        for property in properties {
            if members.iter().all(|(key, _)| key.text != property.name.id) {
                let value = value_of(property).map(|value| Generated::value(origin, value));
                members.extend(value.map(|value| value.keyed(&property.name.id)));
            }
        }
    }
}

/// How many floats a property holds, which is 0 if it has another type.
fn lanes(property: &model::Field) -> usize {
    let shape = property.shape.required();
    let doubles = shape.double_lanes().filter(|_| property.name.id == "position");
    shape.floats().map(|floats| floats.lanes).or(doubles).unwrap_or(0)
}
