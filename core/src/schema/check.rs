//! Checks that the parts of a schema agree with each other.
#![warn(clippy::wildcard_enum_match_arm)]

use std::collections::BTreeSet;

use super::id_index::{IdIndex, SchemaIndex};
use super::{ComponentSchema, Count, Name, Property, Role, Schema, TableSchema, Type, TypeSchema};
use crate::schema::finding::{Finding, Path, Problem};

/// Which inherited fields an entity leaves to its definition is stored as a 64-bit mask.
const MAX_INHERITING_FIELDS: usize = 64;
/// Small lists and strings keep their length in one byte.
const MAX_CAPACITY: u32 = 255;

/// What to tell someone whose key is not one.
pub const KEY_HELP: &str = "use 1 to 64 letters, digits, `_`, `.`, `:` and `-`";

/// Whether `text` is 1 to 64 of `A-Za-z0-9_.:-`, as keys and ids must be.
pub fn is_key(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:-".contains(&byte))
}

struct Checker<'a> {
    schema: &'a Schema,
    index: &'a SchemaIndex,
    findings: Vec<Finding>,
}

impl Schema {
    pub(crate) fn check(&self) -> Vec<Finding> {
        let index = &SchemaIndex::new(self);
        let mut checker = Checker { schema: self, index, findings: Vec::new() };
        checker.ids();
        for (path, record) in self.records() {
            let properties = path.key("properties");
            let ids = record.properties.iter().map(|property| &property.name.id);
            checker.distinct(&properties, Some("id"), "property", ids);
            for (index, property) in record.properties.iter().enumerate() {
                let path = properties.index(index);
                if property.name.id.starts_with('$') {
                    checker.invalid(path.key("id"), "ids that start with `$` are reserved");
                }
                checker.property(&path, property);
                if let Some(why) =
                    property.flatten.then(|| self.misflattened(record, property)).flatten()
                {
                    checker.invalid(path.key("flatten"), why);
                }
            }
        }
        let section = |key| Path::default().key(key);
        for (index, component) in self.components.iter().enumerate() {
            checker.component(&section("components").index(index), index, component);
        }
        let required = self.components.iter().filter(|component| component.required);
        let required = Vec::from_iter(required.map(|component| &component.record.name.id));
        for (index, kind) in self.kinds.iter().enumerate() {
            let path = section("kinds").index(index).key("components");
            checker.components(&path, &kind.components);
            let own = BTreeSet::from_iter(&kind.components);
            for id in required.iter().filter(|&id| !own.contains(id)) {
                let message =
                    format!("kind `{}` lacks the required component `{id}`", kind.name.id);
                checker.invalid(path.clone(), message);
            }
        }
        for (index, table) in self.definitions.iter().enumerate() {
            checker.table(section("definitions").index(index).key("key"), table);
        }
        for (index, named) in self.types.iter().enumerate() {
            checker.union(&named.variants_path(index), named);
        }
        self.check_history(&mut checker.findings);
        checker.findings
    }
}

impl Checker<'_> {
    fn invalid(&mut self, path: Path, message: impl Into<String>) {
        self.findings.push(Finding::new(Problem::InvalidSchema, path, message));
    }

    fn out_of_range(&mut self, path: Path, message: impl Into<String>) {
        self.findings.push(Finding::new(Problem::OutOfRange, path, message));
    }

    fn known<'a>(
        &mut self,
        path: Path,
        noun: &str,
        id: &str,
        index: &IdIndex,
        ids: impl Iterator<Item = &'a String> + Clone,
    ) {
        if index.find(id).is_none() {
            let ids = ids.map(String::as_str);
            self.findings.push(Finding::unknown(Problem::UnknownReference, path, noun, id, ids));
        }
    }

    /// Checks that the ids in the list at `list` are distinct and not empty. If its items are objects, each has its id
    /// under `key`.
    fn distinct<'a>(
        &mut self,
        list: &Path,
        key: Option<&str>,
        noun: &str,
        ids: impl Iterator<Item = &'a String>,
    ) {
        let mut seen = BTreeSet::new();
        for (index, id) in ids.enumerate() {
            let path = || key.map_or(list.index(index), |key| list.index(index).key(key));
            if id.is_empty() {
                let message = format!("this {noun} has an empty name");
                self.findings.push(Finding::new(Problem::InvalidId, path(), message));
            } else if !seen.insert(id) {
                let message = format!("{noun} `{id}` appears twice");
                self.findings.push(Finding::new(Problem::DuplicateId, path(), message));
            }
        }
    }

    fn ids(&mut self) {
        let schema = self.schema;
        let sections: [(_, _, Vec<_>); 5] = [
            ("components", "component", schema.component_ids().collect()),
            ("kinds", "kind", schema.kinds.iter().map(|kind| &kind.name.id).collect()),
            ("definitions", "table", schema.table_ids().collect()),
            ("types", "type", schema.type_ids().collect()),
            ("assets", "asset", schema.assets.iter().map(|asset| &asset.name.id).collect()),
        ];
        let mut keys = vec![(Path::default().key("id"), &schema.id)];
        for (section, noun, ids) in sections {
            let list = Path::default().key(section);
            self.distinct(&list, Some("id"), noun, ids.iter().copied());
            let named = ids.into_iter().enumerate().filter(|(_, id)| !id.is_empty());
            keys.extend(named.map(|(index, id)| (list.index(index).key("id"), id)));
        }
        for (path, id) in keys.into_iter().filter(|(_, id)| !is_key(id)) {
            let message = format!("`{id}` is not a valid id: {KEY_HELP}");
            self.findings.push(Finding::new(Problem::InvalidId, path, message));
        }
        self.distinct(&Path::default().key("modes"), None, "mode", schema.modes.iter());
    }

    fn components(&mut self, list: &Path, ids: &[String]) {
        self.distinct(list, None, "component", ids.iter());
        for (index, id) in ids.iter().enumerate() {
            self.known(
                list.index(index),
                "component",
                id,
                &self.index.components,
                self.schema.component_ids(),
            );
        }
    }

    fn level_document(&mut self, path: &Path, index: usize, component: &ComponentSchema) {
        let schema = self.schema;
        let id = &component.record.name.id;
        let is = |name: &str, fits: fn(&Type) -> bool| {
            let property = component.record.property(name);
            property.is_some_and(|it| fits(&it.ty) && !it.optional && it.default.is_none())
        };
        if let Some(name) = &component.level_uuid
            && (component.level_id.is_none() || !is(name, |ty| matches!(ty, Type::Uuid)))
        {
            self.invalid(path.key("level_uuid"), "`level_uuid` goes with `level_id`, and names a `uuid` property that cannot be left out".to_owned());
        }
        let Some(name) = &component.level_id else { return };
        let mut kinds = schema.kinds.iter().filter(|kind| kind.components.contains(id));
        let is_unwritten = |other: &String| {
            other == id
                || self.index.components.find(other).is_none_or(|at| schema.components[at].runtime)
        };
        let has_its_kind =
            kinds.next().is_some_and(|kind| kind.components.iter().all(is_unwritten))
                && kinds.next().is_none();
        let fault = if !is(name, |ty| matches!(ty, Type::String { .. })) {
            format!("`{name}` is not a `string` property of `{id}` that cannot be left out")
        } else if schema.components[..index].iter().any(|other| other.level_id.is_some()) {
            format!("`{id}` is a second component that levels are written as")
        } else if component.sparse
            || component.runtime
            || component.role.is_some()
            || component.inherits.is_some()
        {
            format!(
                "levels are written as `{id}`, so it is neither `sparse` nor `runtime`, has no role and inherits nothing"
            )
        } else if !has_its_kind && !schema.kinds.is_empty() {
            format!(
                "levels are written as `{id}`, so it belongs to one kind, whose other components are `runtime`"
            )
        } else {
            return;
        };
        self.invalid(path.key("level_id"), fault);
    }

    fn component(&mut self, path: &Path, index: usize, component: &ComponentSchema) {
        let id = &component.record.name.id;
        let transform = |component: &ComponentSchema| component.role == Some(Role::Transform);
        if transform(component) && self.schema.components[..index].iter().any(transform) {
            let message = format!("`{id}` is a second component with the `transform` role");
            self.invalid(path.key("role"), message);
        }
        if component.runtime && (component.role.is_some() || component.inherits.is_some()) {
            let message =
                format!("`{id}` is never authored, so it has no role and inherits nothing");
            self.invalid(path.key("runtime"), message);
        }
        self.level_document(path, index, component);
        for (key, message) in component.misuses() {
            self.invalid(path.key(key), message);
        }
        let Some(source) = &component.inherits else { return };
        let properties = &component.record.properties;
        let Some(Type::Definition { of }) =
            component.record.property(source).map(|property| &property.ty)
        else {
            let message = format!(
                "`{id}` inherits from `{source}`, which is not one of its `definition` properties"
            );
            return self.invalid(path.key("inherits"), message);
        };
        if properties.len() > MAX_INHERITING_FIELDS {
            let message = format!(
                "`{id}` inherits, so it may have {MAX_INHERITING_FIELDS} properties at most"
            );
            self.invalid(path.key("inherits"), message);
        }
        let Some(table) = self.index.tables.find(of) else { return };
        let table = &self.schema.definitions[table];
        for (index, own) in properties.iter().enumerate().filter(|(_, own)| own.name.id != *source)
        {
            let shared = table.record.property(&own.name.id);
            if shared.is_some_and(|shared| !same_type(own, shared)) {
                let name = &own.name.id;
                let message = format!(
                    "`{id}.{name}` is inherited from `{of}.{name}`, so both need the same type, limits and `optional`"
                );
                self.invalid(path.key("properties").index(index), message);
            }
        }
    }

    fn table(&mut self, path: Path, table: &TableSchema) {
        let (schema, index) = (self.schema, self.index);
        let find = |id: &str| Some(&schema.definitions[index.tables.find(id)?]);
        for id in &table.key {
            let Some(key) = table.record.property(id) else {
                let ids = table.record.properties.iter().map(|property| &property.name.id);
                return self.known(path, "property", id, &IdIndex::default(), ids);
            };
            if let Some(message) = table.misfit(key, find) {
                return self.invalid(path, message);
            }
        }
        if table.key.is_empty() && table.record.properties.is_empty() {
            self.invalid(path, "a table has at least one property");
        }
    }

    fn union(&mut self, variants: &Path, named: &TypeSchema) {
        if named.variants.len() > 256 || named.variants.is_empty() && !named.tag.is_empty() {
            self.out_of_range(variants.clone(), "a union has 1 to 256 variants");
        }
        let ids = named.variants.iter().map(|variant| &variant.name.id);
        self.distinct(variants, Some("id"), "variant", ids);
        for (index, variant) in named.variants.iter().enumerate() {
            let is_plain = matches!(&variant.properties[..], [only] if !only.optional && only.default.is_none());
            if named.tag.is_empty() && !is_plain {
                let message =
                    "an alternative is one value, which is not optional and has no default";
                self.invalid(variants.index(index), message);
            } else if named.tag.is_empty() && self.is_untagged(&variant.properties[0].ty) {
                // It could lead back here without reading any of the value.
                let message = "an alternative cannot have alternatives of its own; list them here";
                self.invalid(variants.index(index), message);
            } else if !named.tag.is_empty() && variant.property(&named.tag).is_some() {
                let message = format!(
                    "variant `{}` has a property named as the tag `{}`",
                    variant.name.id, named.tag
                );
                self.invalid(variants.index(index), message);
            }
        }
    }

    fn is_untagged(&self, ty: &Type) -> bool {
        let Type::Record { of, .. } = ty else { return false };
        let named = self.index.types.find(of).map(|at| &self.schema.types[at]);
        named.is_some_and(|named| named.tag.is_empty() && !named.variants.is_empty())
    }

    fn property(&mut self, path: &Path, property: &Property) {
        self.limits(path, property);
        self.parts(path, property);
        if let Some(items) = property.ty.items() {
            self.property(&path.key("items"), items);
        }
    }

    /// Checks that some value fits a property's widths, ranges and lengths.
    fn limits(&mut self, path: &Path, property: &Property) {
        let empty = match &property.ty {
            Type::Integer { bits, .. } if ![8, 16, 32, 64].contains(bits) => {
                return self.out_of_range(path.key("bits"), "an integer has 8, 16, 32 or 64 bits");
            }
            Type::Number { bits, .. } if ![32, 64].contains(bits) => {
                return self.out_of_range(path.key("bits"), "a number has 32 or 64 bits");
            }
            Type::Integer { bits, signed, range } => is_empty(range.integers(*bits, *signed)),
            Type::Number { bits, range } => is_empty(range.floats(*bits)),
            Type::Vector { range, .. } => is_empty(range.floats(32)),
            Type::String { length: count, capacity, .. } | Type::List { count, capacity, .. } => {
                if capacity.is_some_and(|capacity| !(1..=MAX_CAPACITY).contains(&capacity)) {
                    let message = format!("a capacity is from 1 to {MAX_CAPACITY}");
                    self.out_of_range(path.key("capacity"), message);
                }
                is_empty_count(*count) || is_empty_count(Count { max: *capacity, ..*count })
            }
            Type::Map { count, .. } => is_empty_count(*count),
            Type::Boolean
            | Type::Uuid
            | Type::Enum { .. }
            | Type::Entity { .. }
            | Type::FarEntity { .. }
            | Type::Asset { .. }
            | Type::Level
            | Type::Definition { .. }
            | Type::Record { .. }
            | Type::Array { .. } => false,
        };
        if empty {
            let message = format!("no value fits the limits of this {}", property.ty.id());
            self.out_of_range(path.clone(), message);
        }
    }

    /// Checks what a property names or holds.
    fn parts(&mut self, path: &Path, property: &Property) {
        let schema = self.schema;
        let index = self.index;
        let empty_type = |of: &str| {
            index.types.find(of).map(|at| &schema.types[at]).is_some_and(|named| {
                named.variants.is_empty() && named.record.properties.is_empty()
            })
        };
        match &property.ty {
            Type::Array { length: 0, .. } => {
                self.out_of_range(path.key("length"), "an array has at least one item")
            }
            Type::Record { of, .. } if empty_type(of) => self.invalid(
                path.key("of"),
                format!("type `{of}` has no properties, so this would hold nothing"),
            ),
            Type::Enum { choices } => {
                if !(1..=1 << 16).contains(&choices.len()) {
                    self.out_of_range(path.key("choices"), "an enum has 1 to 65536 choices");
                }
                self.distinct(&path.key("choices"), None, "choice", choices.iter());
            }
            Type::Entity { requires } | Type::FarEntity { requires } => {
                self.components(&path.key("requires"), requires)
            }
            Type::Definition { of } => {
                if index.tables.find(of).is_some_and(|at| schema.definitions[at].key.is_empty()) {
                    let message =
                        format!("the table `{of}` has no key, so nothing can name a row of it");
                    self.invalid(path.key("of"), message);
                }
                self.known(path.key("of"), "table", of, &index.tables, schema.table_ids())
            }
            Type::Record { of, .. } => {
                self.known(path.key("of"), "type", of, &index.types, schema.type_ids())
            }
            Type::List { items, unique: true, .. }
                if items.ty.items().is_some() || matches!(items.ty, Type::Record { .. }) =>
            {
                let message = "only a list of single values, strings or references can be unique";
                self.invalid(path.key("unique"), message);
            }
            Type::Boolean
            | Type::Integer { .. }
            | Type::Number { .. }
            | Type::Vector { .. }
            | Type::Uuid
            | Type::String { .. }
            | Type::Asset { .. }
            | Type::Level
            | Type::List { .. }
            | Type::Map { .. }
            | Type::Array { .. } => {}
        }
    }
}

fn is_empty<T: PartialOrd>((min, max): (T, T)) -> bool {
    min > max
}

fn is_empty_count(count: Count) -> bool {
    count.min.zip(count.max).is_some_and(is_empty)
}

/// Whether every value of one is a value of the other, byte for byte.
fn same_type(a: &Property, b: &Property) -> bool {
    fn bare(property: &mut Property) {
        property.name = Name::default();
        property.unit.clear();
        property.default = None;
        if let Type::Enum { choices } = &mut property.ty {
            choices.was.clear();
        }
        property.ty.items_mut().into_iter().for_each(bare);
    }
    let mut both = [a.clone(), b.clone()];
    both.iter_mut().for_each(bare);
    both[0] == both[1]
}
