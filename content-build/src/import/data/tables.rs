//! Finds the tables in a file of data, and the key of each.

use std::collections::BTreeSet;

use precast_core::schema::is_record_key;
use precast_core::schema::value::Value;

use super::seen::Seen;
use super::types::{Types, is_id};
use crate::diagnostics::{Code, Fault, Faults, Place, quoted};
use crate::source::conventions::split_name;
use crate::source::{Document, Extent, JsonType, Node, Reader, Tree};

/// The names that a key is likely to have, the likeliest first. Failing those, the first property may be one.
const KEY_NAMES: [&str; 5] = ["id", "key", "identifier", "code", "name"];
/// An object with more members than this is a table, and not a wrapper around some.
const MOST_WRAPPED: usize = 24;

#[derive(Default)]
pub(in crate::import) struct DataTables {
    types: Types,
    /// As `schema.json` has them.
    tables: Vec<Value>,
    /// As `precast.json` has them.
    pub listed: Vec<(String, Value)>,
}

/// Where some records lie: their file, and the keys of its entry in `precast.json` besides `files`.
struct Found<'a> {
    file: &'a str,
    options: Vec<(&'static str, Value)>,
}

fn stem(file: &str) -> &str {
    let name = split_name(file).1;
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn is_object(node: Node<'_>) -> bool {
    node.json_type() == JsonType::Object
}

fn is_array_of_records(node: Node<'_>) -> bool {
    node.items().len() > 0 && node.items().all(is_object)
}

/// The keys of an object, or of the first item of an array.
fn keys(node: Node<'_>) -> BTreeSet<&str> {
    node.items().next().unwrap_or(node).members().map(|(key, _)| key.raw()).collect()
}

/// Whether some values look like records of one table, or like its values.
fn are_alike(values: &[Node<'_>]) -> bool {
    let first = values.first().map(|&it| keys(it)).unwrap_or_default();
    let shares_a_key = |&node: &Node<'_>| {
        let own = keys(node);
        own.is_empty() || first.is_empty() || !own.is_disjoint(&first)
    };
    values.iter().all(|it| it.json_type() == values[0].json_type())
        && (values.len() > MOST_WRAPPED || values.iter().all(shares_a_key))
}

impl DataTables {
    /// `taken` are the ids that no table or type may have.
    pub fn new(taken: impl IntoIterator<Item = String>) -> Self {
        Self {
            types: Types { all: Vec::new(), taken: taken.into_iter().collect() },
            ..Self::default()
        }
    }

    /// Adds the tables and types to the members of a `schema.json`.
    pub fn extend(&mut self, schema: &mut Vec<(String, Value)>) {
        for (key, added) in [("definitions", &mut self.tables), ("types", &mut self.types.all)] {
            match schema.iter_mut().find(|(known, _)| known == key) {
                Some((_, Value::List(list))) => list.append(added),
                _ if added.is_empty() => {}
                _ => schema.push((key.into(), Value::List(std::mem::take(added)))),
            }
        }
    }

    /// Adds a sheet that has been turned into JSON, and returns its table's id. `sheet` is its name, if the file has others.
    pub fn add_sheet(
        &mut self,
        file: &str,
        sheet: Option<&str>,
        document: &Document,
        faults: &mut Faults,
    ) -> String {
        let id = self.types.free_id(sheet.unwrap_or(stem(file)));
        let mut tree = Tree::default();
        let rows = Vec::from_iter(
            tree.read(&document.source.text, document.root().span(), Extent::ALL).items(),
        );
        let mut seen = Seen::default();
        seen.outline(rows[0]);
        rows[1..].iter().for_each(|&row| seen.add(row, &mut Reader::new(&document.source, faults)));
        let key = key_among(&rows[1..], &seen);
        warn_of_key(key.as_deref(), &seen, document.source.place(document.root().span()), faults);
        let properties = self.types.properties(seen, &id, 0);
        let options = Vec::from_iter(sheet.map(|it| ("sheet", it.into())));
        self.push(id.clone(), key, properties, Found { file, options });
        id
    }

    /// Adds the tables of a JSON file.
    pub fn add_json(&mut self, document: &Document, faults: &mut Faults) {
        let (file, name) = (&*document.source.name, stem(&document.source.name));
        let found = Found { file, options: Vec::new() };
        let mut tree = Tree::default();
        let root = tree.read(&document.source.text, document.root().span(), Extent::ALL);
        let reader = &mut Reader::new(&document.source, faults);
        let members = Vec::from_iter(root.members().filter(|(key, _)| !key.is_text("$schema")));
        let values = Vec::from_iter(members.iter().map(|it| it.1));
        let holds_table = |&node: &Node<'_>| {
            let inner = node.values();
            is_array_of_records(node)
                || inner.len() > 1 && inner.iter().all(|&it| is_object(it)) && are_alike(&inner)
        };
        let tables = values.iter().filter(|it| holds_table(it)).count();
        if tables == 0 || values.len() > MOST_WRAPPED || values.len() > 1 && are_alike(&values) {
            self.add_at(root, members, name, found, reader);
        } else {
            reader.entries(root);
            for (key, value) in members {
                let key = key.string().unwrap_or_default();
                let name = if tables == 1 && holds_table(&value) {
                    name.into()
                } else {
                    format!("{name}-{key}")
                };
                let at = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
                let found = Found { file, options: vec![("at", at.into())] };
                self.add_at(value, value.members().collect(), &name, found, reader);
            }
        }
    }

    /// Adds one table for all of `top`, which has these members if it is an object.
    fn add_at(
        &mut self,
        top: Node<'_>,
        members: Vec<(Node<'_>, Node<'_>)>,
        name: &str,
        mut found: Found<'_>,
        reader: &mut Reader<'_>,
    ) {
        let id = self.types.free_id(name);
        let values = Vec::from_iter(members.iter().map(|it| it.1));
        let are_keys =
            members.iter().all(|(key, _)| key.string().is_some_and(|it| is_record_key(&it)));
        let are_bare = !values.iter().any(|&it| is_object(it));
        let mut seen = Seen::default();
        let (key, properties) = if top.json_type() == JsonType::Array && top.items().all(is_object)
        {
            let records = Vec::from_iter(top.items());
            records.iter().for_each(|&record| Self::see(&mut seen, record, false, reader));
            let key = key_among(&records, &seen);
            (key, self.types.properties(seen, &id, 0))
        } else if !is_object(top) {
            found.options.push(("key", "file".into()));
            seen.add(top, reader);
            (Some("id".into()), vec![self.types.named_property("value", seen, &id, 0)])
        } else if are_keys && (are_alike(&values) || are_bare && values.len() > MOST_WRAPPED) {
            found.options.push(("key", "member".into()));
            reader.entries(top);
            if are_bare {
                values.iter().for_each(|&value| seen.add(value, reader));
                (Some("id".into()), vec![self.types.named_property("value", seen, &id, 0)])
            } else {
                values.iter().for_each(|&record| Self::see(&mut seen, record, false, reader));
                let repeats_key = |id: &str| {
                    members
                        .iter()
                        .all(|(key, it)| it.get(id).is_some_and(|own| own.raw() == key.raw()))
                };
                let mut names = ["id".into(), "key".into()]
                    .into_iter()
                    .chain((2..).map(|it| format!("key_{it}")));
                let key =
                    names.find(|id: &String| !seen.members.contains_key(id) || repeats_key(id));
                (key, self.types.properties(seen, &id, 0))
            }
        } else {
            Self::see(&mut seen, top, found.options.is_empty(), reader);
            (None, self.types.properties(seen, &id, 0))
        };
        self.push(id, key, properties, found);
    }

    /// Takes in one record.
    fn see(seen: &mut Seen, record: Node<'_>, is_whole_file: bool, reader: &mut Reader<'_>) {
        seen.add(record, reader);
        for (key, _) in record.members() {
            let text = key.string().unwrap_or_default();
            if !is_id(&text)
                && seen.members.remove(&*text).is_some()
                && !(is_whole_file && text == "$schema")
            {
                let message = format!("{} cannot be the id of a property", quoted(&text));
                reader.error(
                    key.span(),
                    Code::InvalidId,
                    &message,
                    "an id is not empty, and does not start with `$`",
                );
            }
        }
    }

    fn push(
        &mut self,
        id: String,
        key: Option<String>,
        mut properties: Vec<Value>,
        found: Found<'_>,
    ) {
        let plain = |id: &str| Value::object([("id", id.into()), ("type", "string".into())]);
        match &key {
            Some(key)
                if !properties
                    .iter()
                    .any(|it| it.get("id").and_then(Value::as_str) == Some(key)) =>
            {
                properties.insert(0, plain(key))
            }
            None if properties.is_empty() => properties.push(Value::object([
                ("id", "id".into()),
                ("type", "string".into()),
                ("optional", true.into()),
            ])),
            _ => {}
        }
        let keys = [("id", (&id).into())].into_iter().chain(key.map(|key| ("key", key.into())));
        self.tables.push(Value::object(keys.chain([("properties", Value::List(properties))])));
        let entry = match found.options.is_empty() {
            true => found.file.into(),
            false => Value::object([("files", found.file.into())].into_iter().chain(found.options)),
        };
        self.listed.push((id, Value::List(vec![entry])));
    }
}

/// A key decides the order of a table, and whether anything can name its records, so a doubtful choice is pointed out.
fn warn_of_key(key: Option<&str>, seen: &Seen, place: Place, faults: &mut Faults) {
    let is_usual = |id: &str| KEY_NAMES.iter().any(|name| id.eq_ignore_ascii_case(name));
    let (message, help) = match (key, seen.members.keys().find(|id| id.eq_ignore_ascii_case("id")))
    {
        (Some(key), None) if !is_usual(key) => (
            format!("{} is taken for the key, so the rows will be sorted by it", quoted(key)),
            "if their order matters, or two may have the same, remove `key` from this table in schema.json",
        ),
        (key, Some(id)) if key != Some(id) => (
            format!(
                "{} is not taken for the key, since a row lacks one or repeats another's",
                quoted(id)
            ),
            "to find that row, make it this table's `key` in schema.json, and check again",
        ),
        _ => return,
    };
    faults.warning(|| Fault::new(Code::Spreadsheet, place, message).help(help));
}

/// A property that every record has, and that tells them apart.
fn key_among(records: &[Node<'_>], seen: &Seen) -> Option<String> {
    let named = KEY_NAMES
        .iter()
        .flat_map(|name| seen.members.iter().filter(|it| it.0.eq_ignore_ascii_case(name)));
    let first = seen.members.iter().filter(|(_, (place, _))| *place == 0);
    let can_be_key = |&(id, (_, it)): &(&String, &(usize, Seen))| {
        let is_plain = !(it.has_null
            || it.has_boolean
            || it.has_fraction
            || it.items.is_some()
            || it.objects > 0);
        let is_one_type = it.integers.map_or(it.has_text, |[least, most]| {
            !it.has_text && (least >= 0 || i64::try_from(most).is_ok())
        });
        let mut keys = BTreeSet::new();
        let is_new = |record: &Node<'_>| {
            let key = record.get(id).map(|it| it.string().unwrap_or(it.raw().into()).into_owned());
            key.is_some_and(|key| is_record_key(&key) && key.trim() == key && keys.insert(key))
        };
        is_plain && is_one_type && records.iter().all(is_new)
    };
    named.chain(first).find(can_be_key).map(|(id, _)| id.clone())
}
