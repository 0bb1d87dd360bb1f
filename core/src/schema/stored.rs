//! Normal forms of a schema, so that two ways of saying one thing give one pack.

use std::collections::{BTreeMap, BTreeSet};

use super::{Name, OnDespawn, Property, RecordSchema, Schema, Type, TypeSchema};
use crate::schema::finding::{Finding, Path, Problem};
use crate::schema::value::Value;

impl Schema {
    /// Refuses too many kinds times required components. Each kind gets each of those, so two short lists can stand
    /// for a very long one.
    pub(super) fn check_required(&self) -> Result<(), Finding> {
        const MAX: usize = 1 << 16;
        let required = self.components.iter().filter(|component| component.required).count();
        let kinds = self.kinds.len();
        if required.saturating_mul(kinds) <= MAX {
            return Ok(());
        }
        let why = format!(
            "{kinds} kinds times {required} required components is more than {MAX}; require fewer"
        );
        Err(Finding::new(Problem::InvalidSchema, Path::default().key("kinds"), why))
    }

    /// Makes explicit what a written schema may leave implied and Rust types always state.
    pub(super) fn spell_out(&mut self) {
        let required = self.components.iter().filter(|component| component.required);
        let required = Vec::from_iter(required.map(|component| &component.record.name.id));
        for kind in &mut self.kinds {
            let own = BTreeSet::from_iter(&kind.components);
            let lacking = required.iter().copied().filter(|id| !own.contains(id));
            kind.components.extend(Vec::from_iter(lacking.cloned()));
        }
        self.records_mut().flat_map(|record| &mut record.properties).for_each(spell_out_none);

        let index: BTreeMap<_, _> =
            self.types.iter().map(|named| named.record.name.id.clone()).zip(0..).collect();
        let mut held_by = vec![Vec::new(); self.types.len()];
        for (outer, named) in self.types.iter_mut().enumerate() {
            inline_records(named)
                .filter_map(|(of, _)| index.get(of))
                .for_each(|&inner: &usize| held_by[inner].push(outer));
        }
        // A type that would hold itself, however indirectly, must go through the catalog.
        let mut last_held = vec![None; held_by.len()];
        for (owner, named) in self.types.iter_mut().enumerate() {
            let mut open = Vec::from_iter(inline_records(named).next().map(|_| owner));
            while let Some(next) = open.pop() {
                if last_held[next].replace(owner) != Some(owner) {
                    open.extend(&held_by[next]);
                }
            }
            inline_records(named).for_each(|(of, boxed)| {
                *boxed = index.get(of).is_some_and(|&inner| last_held[inner] == Some(owner))
            });
        }
    }

    /// Gives a schema of Rust types the form in which it will be read back from a save or from `schema.json`.
    /// It fails if the schema could not be read back, or would then have another layout.
    pub(crate) fn normalise(&mut self) -> Result<(), Vec<Finding>> {
        for RecordSchema { name, properties, .. } in self.records_mut() {
            for property in properties {
                let was_optional = property.optional;
                spell_out_none(property);
                if property.optional != was_optional {
                    let why = format!(
                        "`{}.{}` has the default \"\", which is none, so it must be a `Maybe`",
                        name.id, property.name.id
                    );
                    return Err(vec![Finding::new(Problem::InvalidSchema, Path::default(), why)]);
                }
            }
        }
        Self::from_value(&self.to_value()).map(drop)
    }

    /// The part of the schema that a pack's bytes depend on, in canonical order: no labels or
    /// help, and nothing that exists only at run time.
    pub fn stored(&self) -> Self {
        let (types, link_targets) = self.reached_from_content();
        let mut stored = self.without_labels();
        stored.types.retain(|named| types.contains(named.record.name.id.as_str()));
        stored.types.iter_mut().for_each(|named| named.state.clear());
        // Which kinds have a runtime component matters once a link requires it; its fields never do.
        stored.components.retain(|c| !c.runtime || link_targets.contains(&*c.record.name.id));
        for component in &mut stored.components {
            component.follows = false;
            component.indexed = None;
            component.on_despawn = OnDespawn::Keep;
            if component.runtime {
                component.record = RecordSchema::new(component.record.name.clone(), Vec::new());
                component.list = false;
            }
        }
        let kept: BTreeSet<_> = stored.component_ids().cloned().collect();
        for kind in &mut stored.kinds {
            kind.components.retain(|id| kept.contains(id));
            kind.components.sort();
        }
        stored.sort();
        stored
    }

    /// Gives back to a stored schema's authored components the options that only matter in play.
    pub(crate) fn take_play_options(&mut self, whole: &Self) {
        let by_id = BTreeMap::from_iter(whole.components.iter().map(|it| (&it.record.name.id, it)));
        for component in self.components.iter_mut().filter(|it| !it.runtime) {
            let Some(whole) = by_id.get(&component.record.name.id) else { continue };
            component.follows = whole.follows;
            component.indexed.clone_from(&whole.indexed);
            component.on_despawn = whole.on_despawn;
        }
    }

    /// All of the schema but its labels and help, in canonical order.
    pub(crate) fn whole(&self) -> Self {
        let mut whole = Self { rules: self.rules, ..self.without_labels() };
        whole.kinds.iter_mut().for_each(|kind| kind.components.sort());
        whole.sort();
        whole
    }

    /// The schema without its labels and help: all that the bytes of a save depend on.
    pub(crate) fn without_labels(&self) -> Self {
        let mut plain =
            Self { label: String::new(), rules: false, scene_transform: None, ..self.clone() };
        plain.kinds.iter_mut().for_each(|kind| strip_name(&mut kind.name));
        plain.assets.iter_mut().for_each(|asset| strip_name(&mut asset.name));
        for record in plain.records_mut() {
            strip_name(&mut record.name);
            record.properties.iter_mut().for_each(strip_property);
        }
        plain
    }

    /// Puts everything in id order but the kinds, whose order is the order of iteration.
    pub(crate) fn sort(&mut self) {
        self.components
            .sort_by_cached_key(|component| (component.runtime, component.record.name.id.clone()));
        self.definitions.sort_by(|a, b| a.record.name.id.cmp(&b.record.name.id));
        self.types.sort_by(|a, b| a.record.name.id.cmp(&b.record.name.id));
        self.assets.sort_by(|a, b| a.name.id.cmp(&b.name.id));
        self.modes.sort();
        self.retired.sort();
    }

    /// The named types that content can hold, and the components that its links require.
    pub(crate) fn reached_from_content(&self) -> (BTreeSet<&str>, BTreeSet<&str>) {
        let authored =
            self.components.iter().filter(|component| !component.runtime).map(|c| &c.record);
        let roots = authored.chain(self.definitions.iter().map(|table| &table.record));
        let mut open: Vec<_> = roots.flat_map(|record| &record.properties).collect();
        let by_id = BTreeMap::from_iter(self.type_ids().zip(&self.types));
        let mut types = BTreeSet::new();
        let mut link_targets = BTreeSet::new();
        while let Some(property) = open.pop() {
            let ty = property.ty.innermost();
            if let Type::Record { of, .. } = ty
                && types.insert(of.as_str())
            {
                open.extend(by_id.get(of).into_iter().flat_map(|named| named.properties()));
            }
            if let Type::Entity { requires } | Type::FarEntity { requires } = ty {
                link_targets.extend(requires.iter().map(String::as_str))
            }
        }
        (types, link_targets)
    }

    fn records_mut(&mut self) -> impl Iterator<Item = &mut RecordSchema> {
        let components = self.components.iter_mut().map(|component| &mut component.record);
        let tables = self.definitions.iter_mut().map(|table| &mut table.record);
        components.chain(tables).chain(self.types.iter_mut().flat_map(|named| named.records_mut()))
    }
}

/// Makes a reference whose default is `""` optional, and drops a default that only says "none".
fn spell_out_none(property: &mut Property) {
    let reference =
        matches!(property.ty, Type::Entity { .. } | Type::FarEntity { .. } | Type::Asset { .. });
    let empty = reference && property.default.as_ref().and_then(Value::as_str) == Some("");
    if empty || (property.optional && property.default == Some(Value::Null)) {
        property.optional = true;
        property.default = None;
    }
    property.ty.items_mut().into_iter().for_each(spell_out_none);
}

/// The `of` and `boxed` of each record that a type holds among its own bytes.
fn inline_records(named: &mut TypeSchema) -> impl Iterator<Item = (&str, &mut bool)> {
    fn inline(ty: &mut Type) -> Option<(&str, &mut bool)> {
        if let Type::Array { items, .. } | Type::List { items, capacity: Some(_), .. } = ty {
            return inline(&mut items.ty);
        }
        if let Type::Record { of, boxed: boxed @ false } = ty { Some((of, boxed)) } else { None }
    }
    let properties = named.records_mut().flat_map(|record| &mut record.properties);
    properties.filter_map(|property| inline(&mut property.ty))
}

fn strip_name(name: &mut Name) {
    name.label.clear();
    name.help.clear();
}

fn strip_property(property: &mut Property) {
    strip_name(&mut property.name);
    property.unit.clear();
    property.default.iter_mut().for_each(Value::sort_keys);
    if let Type::Entity { requires } | Type::FarEntity { requires } = &mut property.ty {
        requires.sort();
    }
    property.ty.items_mut().into_iter().for_each(strip_property);
}
