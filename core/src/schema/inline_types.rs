//! An `either`, and a table's `variants`, are written where they are used. Reading gives each a named union, so that
//! nothing else need know of them.

use twox_hash::XxHash3_64;

use super::check::is_key;
use super::finding::{Path, Step};
use super::{Name, Property, RecordSchema, Type, TypeSchema};
use crate::schema::value::Value;

/// The unions that have been met so far in one schema.
pub(super) struct InlineTypes<'a> {
    root: &'a Value,
    pub types: Vec<TypeSchema>,
    taken: std::collections::BTreeSet<String>,
}

impl<'a> InlineTypes<'a> {
    pub fn new(root: &'a Value) -> Self {
        let named = root.get("types").and_then(Value::as_list).unwrap_or_default();
        let taken = named.iter().filter_map(|it| Some(it.get("id")?.as_str()?.into())).collect();
        Self { root, types: Vec::new(), taken }
    }

    /// Adds a union whose variants are listed at `path`, and gives the type of a property that holds it.
    pub fn add(&mut self, path: Path, tag: String, variants: Vec<RecordSchema>) -> Type {
        let id = self.free_id(&path, &tag);
        let record = RecordSchema::new(Name::new(&id, ""), Vec::new());
        self.types.push(TypeSchema {
            record,
            tag,
            variants,
            written_at: Some(path),
            state: Vec::new(),
        });
        Type::Record { of: id, boxed: false }
    }

    /// The ids on the way to it, such as `unit.hits`, so that the order of a schema's lists does not change it.
    fn free_id(&mut self, path: &Path, tag: &str) -> String {
        let mut ids = Vec::new();
        let mut value = Some(self.root);
        for step in &path.0 {
            value = value.and_then(|outer| match step {
                Step::Key(key) => outer.get(key),
                Step::Index(index) => outer.as_list()?.get(*index),
            });
            ids.extend(value.and_then(|it| it.get("id")?.as_str()));
        }
        let plain = [&ids[..], &[tag][..usize::from(!tag.is_empty())]].concat().join(".");
        let hashed = (0..).map(|seed| {
            format!("union-{:x}", XxHash3_64::oneshot_with_seed(seed, plain.as_bytes()))
        });
        let mut candidates = [plain.clone()].into_iter().filter(|id| is_key(id)).chain(hashed);
        candidates.find(|id| self.taken.insert(id.clone())).unwrap_or_default()
    }
}

/// The variants of an `either`. Each is named after its type, so that saves survive a change to the others.
pub(super) fn alternatives(properties: Vec<Property>) -> Vec<RecordSchema> {
    let mut counts = std::collections::BTreeMap::new();
    let variant = |mut property: Property| {
        let id = if let Type::Record { of, .. } | Type::Definition { of } = &property.ty {
            of
        } else {
            property.ty.id()
        };
        let count = counts.entry(id.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let name = Name::new(&if *count > 1 { format!("{id}-{count}") } else { id.into() }, "");
        property.name.id = "value".into();
        RecordSchema::new(name, vec![property])
    };
    properties.into_iter().map(variant).collect()
}
