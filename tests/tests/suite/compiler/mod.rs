//! The content compiler: what it accepts, and how it reports what it refuses.

mod cache;
mod diagnostics;
mod expansion;
mod faults;
mod files;
mod json_schema;
mod options;
mod round_trip;
mod schema;
mod world_records;

use serde_json::Value;

/// The JSON pointer of every value, parents first.
fn pointers(value: &Value, here: &str, all: &mut Vec<String>) {
    all.push(here.to_owned());
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| pointers(item, &format!("{here}/{index}"), all)),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| pointers(member, &format!("{here}/{key}"), all))
        }
        _ => {}
    }
}
