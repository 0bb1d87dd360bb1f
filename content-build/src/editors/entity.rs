//! Finds an object's kind, and a component for each of its fields.

use std::collections::BTreeSet;

use glam::DVec2;
use precast_core::model::{self, Form, Model};
use precast_core::pack::blobs::{FLIP_X, TILE_NUMBER};
use precast_core::schema::Role;
use precast_core::schema::value::Value;

use super::made::Made;
use super::sketch::{
    Content, FLAGS, Field, Footprint, Object, PLAIN_KIND, SHAPE, TILE, Word, find, key_of,
};
use super::static_box;
use super::values::{Converter, property_of};
use crate::conventions::{COLLISION, kind_names, named_as_kind};
use crate::diagnostics::{Code, Fault, nearest, quoted};
use crate::text::Place;

type Members = Vec<(Word, Made)>;

/// An object of a World record: of version 2 if it has a UUID.
pub(super) fn object(
    label: &Word,
    uuid: Option<&Word>,
    place: &Place,
    mut members: Members,
    components: Members,
) -> Made {
    let made = |word: &Word| Made::value(&word.place, &word.text);
    members.push(made(label).under(if uuid.is_some() { "label" } else { "id" }));
    members.extend(uuid.map(|uuid| made(uuid).under("uuid")));
    members.push(Made::object(place, components).under("components"));
    Made::object(place, members)
}

pub(super) fn translate(from: &Object, converter: &mut Converter<'_>) -> Made {
    let model = converter.model;
    let Object { place, class, .. } = from;
    let finish =
        |members, components| object(&from.label, from.uuid.as_ref(), place, members, components);
    let name = if class.text.is_empty() { PLAIN_KIND.into() } else { key_of(&class.text) };
    let kinds = Vec::from_iter(kind_names(model));
    let kind = find(&name, kinds.iter().map(|kind| kind.0)).map(|at| kinds[at]);
    if kind.is_none() && is_static_box(&name, model) {
        let Footprint { center, size } = footprint(from, converter);
        let fixed = Value::object([
            ("shape", "box".into()),
            ("center", pair(center)),
            ("half_extent", pair(size / 2.0)),
        ]);
        let mut members = vec![Made::value(place, fixed).under(COLLISION)];
        members.extend(converter.members(&from.fields, &[]));
        return finish(Vec::new(), members);
    }
    let mut members =
        vec![Made::value(place, Value::list(BTreeSet::from_iter(&from.tags))).under("tags")];
    match (kind, model.kinds().is_empty()) {
        (Some((id, _)), false) => members.push(Made::value(&class.place, id).under("kind")),
        (Some(_), true) => {}
        (None, true) if class.text.is_empty() => {}
        (None, _) if class.text.is_empty() => {
            let help = format!("give it one, or give the schema a kind `{PLAIN_KIND}`");
            converter.faults.error(|| {
                Fault::new(Code::UnknownKind, place.clone(), "this object has no class").help(help)
            });
            return finish(members, Vec::new());
        }
        // The validator knows the nearest name.
        (None, true) => {
            return finish(members, vec![Made::object(&class.place, Vec::new()).under(&name)]);
        }
        (None, false) => {
            return finish(vec![Made::value(&class.place, &name).under("kind")], Vec::new());
        }
    }
    let mut entity = Entity::new(model, kind.map(|(_, kind)| kind));
    from.fields.iter().for_each(|field| entity.fill(field, converter));
    entity.fill_defaults();
    let is_box = |&(at, _): &(usize, _)| model.components()[at].role == Some(Role::Collision);
    let upright = entity.components.iter().any(is_box).then(|| footprint(from, converter));
    entity.fill_geometry(from, upright);
    let component = |(at, fields): (usize, _)| {
        Made::object(place, fields).under(&model.components()[at].record.name.id)
    };
    finish(members, entity.components.into_iter().map(component).collect())
}

/// The static box that an object is.
fn footprint(from: &Object, converter: &mut Converter<'_>) -> Footprint {
    static_box::of(from).unwrap_or_else(|fault| {
        converter.faults.error(|| *fault);
        Footprint { center: from.center, size: from.size }
    })
}

/// Whether a class is named as a component with the collision role.
fn is_static_box(class: &str, model: &Model) -> bool {
    let own = model.components().iter().filter(|component| component.role == Some(Role::Collision));
    find(class, own.map(|component| &*component.record.name.id).chain([COLLISION])).is_some()
}

fn pair(point: DVec2) -> Value {
    Value::list(point.to_array())
}

struct Entity<'m> {
    model: &'m Model,
    /// What each component has so far, in the order in which a field looks for its property.
    components: Vec<(usize, Members)>,
    /// What classes have for each, which counts only where no field gives the property under any name.
    defaults: Vec<(usize, (Word, Made))>,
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

    fn members(&mut self, component: usize) -> &mut Members {
        let at = self.components.iter().position(|(known, _)| *known == component).unwrap_or_else(
            || {
                self.components.push((component, Vec::new()));
                self.components.len() - 1
            },
        );
        &mut self.components[at].1
    }

    fn properties(&self, component: usize) -> &'m [model::Field] {
        &self.model.components()[component].record.fields
    }

    /// A field is a property of one of the entity's components, `component.property`, or a whole component.
    fn fill(&mut self, field: &Field, converter: &mut Converter<'_>) {
        let name = &*field.name.text;
        let model = self.model;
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
                Some((
                    owner,
                    &self.properties(owner)
                        [property_of(field, name, self.properties(owner).iter())?],
                ))
            })
        };
        if let Some((at, property)) = property_of(field, name, known.iter().map(|known| known.1))
            .map(|at| known[at])
            .or_else(qualified)
        {
            let member = converter.member(field, Some(property));
            // An unset field adds no sparse component.
            member.into_iter().for_each(|member| self.add(at, member, field.is_default));
        } else if let (Content::Record(fields), Some(at)) = (&field.value.content, component(name))
        {
            self.members(at);
            for inner in fields {
                for member in converter.members(std::slice::from_ref(inner), self.properties(at)) {
                    self.add(at, member, field.is_default || inner.is_default);
                }
            }
        } else if field.is_default {
            converter.pass_over(field);
        } else {
            // The validator refuses it, and in the right component it knows which property is then not missing too.
            let near = nearest(name, known.iter().map(|known| &*known.1.name.id));
            match known.iter().find(|known| Some(&*known.1.name.id) == near).or(known.first()) {
                Some(&(at, _)) => self.members(at).extend(converter.member(field, None)),
                None => converter.faults.error(|| {
                    Fault::new(
                        Code::UnknownField,
                        field.name.place.clone(),
                        format!("unknown field {}", quoted(name)),
                    )
                    .help("this kind has no properties")
                }),
            }
        }
    }

    fn add(&mut self, component: usize, member: (Word, Made), is_default: bool) {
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

    /// Fills in what the editor shows by place and size, wherever no field has. A static box is `upright`.
    fn fill_geometry(&mut self, from: &Object, upright: Option<Footprint>) {
        let model = self.model;
        let transform = self
            .model
            .transform()
            .filter(|at| self.components.iter().any(|(known, _)| known == at));
        let scale = transform
            .and_then(|at| self.properties(at).iter().find(|property| property.name.id == "scale"));
        let scale = scale.map_or(DVec2::ONE, |scale| {
            if lanes(&scale.shape.form) == 1 { DVec2::splat(from.scale.x) } else { from.scale }
        });
        // A size is that before any scale.
        let size = Some(from.size / scale).filter(|size| size.is_finite());
        // Where no rotation is kept, a box that is turned on its side must be given as it lies.
        let keeps_rotation = transform.is_some_and(|at| {
            self.properties(at).iter().any(|property| property.name.id == "rotation")
        });
        let lying = from.footprint.filter(|_| !keeps_rotation && from.outline.is_none());
        let extent = match (upright, lying) {
            (Some(upright), _) => Some(upright.size),
            (None, Some(lying)) if from.rotation != 0.0 => size.map(|_| lying.size / scale),
            _ => size,
        };
        let center = upright.map_or(from.center, |upright| upright.center);
        let position = model.position()[0].as_ref().map(|bytes| bytes.start);
        for at in Vec::from_iter(self.components.iter().map(|&(at, _)| at)) {
            self.offer(at, &from.place, |property| {
                let lanes = lanes(&property.shape.form);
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
                    (_, 2..) if Some(property.offset) == position => vector(center, 0.0),
                    ("x", 1) => Some(center.x.into()),
                    ("y", 1) => Some(center.y.into()),
                    ("z", 1) if property.default.is_none() => Some(0.into()),
                    ("rotation", 1) => Some(from.rotation.into()),
                    ("rotation", 4) => Some(Value::list([
                        0.0,
                        0.0,
                        libm::sin(from.rotation / 2.0),
                        libm::cos(from.rotation / 2.0),
                    ])),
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
            Value::object(
                [("tileset", tileset.into()), ("id", (cell & TILE_NUMBER).into())]
                    .into_iter()
                    .chain(flags),
            )
        });
        let shape = from.outline.as_ref().map(|outline| {
            let points = Value::list(outline.points.iter().map(|&point| pair(point)));
            Value::object([
                ("form", outline.form.into()),
                ("points", points),
                ("text", (&outline.text).into()),
            ])
        });
        for (id, values) in [(TILE, tile), (SHAPE, shape)] {
            let may_have = |at: &usize| {
                model.components()[*at].sparse
                    || model.kinds().is_empty()
                    || self.components.iter().any(|(known, _)| known == at)
            };
            if let Some((at, values)) = model.component(id).filter(may_have).zip(values) {
                self.offer(at, &from.place, |property| values.get(&property.name.id).cloned());
            }
        }
    }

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
                members.extend(
                    value_of(property)
                        .map(|value| Made::value(origin, value).under(&property.name.id)),
                );
            }
        }
    }
}

fn lanes(form: &Form) -> usize {
    match form {
        Form::Optional(inner) => lanes(&inner.form),
        Form::Floats(floats) => floats.lanes,
        _ => 0,
    }
}
