//! Values as the page reads and writes them.

use precast_core::schema::value::Value;
use precast_core::values::Step;
use serde::{Serialize, Serializer};

/// An object with these members, each converted.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        precast_core::schema::value::Value::object([$((stringify!($key), $value.into())),*])
    };
}
pub(super) use object;

/// What the page is told: a value, or a message that says why there is none.
pub(super) type Answer<T = Value> = Result<T, String>;

/// How many rows of a list one answer has.
pub(super) const PAGE: usize = 50;

pub(super) fn count(count: usize) -> Value {
    (count as u64).into()
}

/// Refuses a path of so many steps that following it would hold up the game.
pub(super) fn check_depth(steps: usize) -> Answer<()> {
    const MOST: usize = 64;
    if steps <= MOST { Ok(()) } else { Err(format!("a path can have up to {MOST} steps")) }
}

pub(super) fn path(path: &[Step]) -> Value {
    Value::list(path.iter().map(|step| match step {
        Step::Member(id) => id.into(),
        Step::Index(index) => count(*index),
    }))
}

/// Serialises a value. An integer that JavaScript would round is written as text, as content may write it too.
pub(super) struct Json<'a>(pub &'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        const EXACT: u128 = 1 << f64::MANTISSA_DIGITS;
        match self.0 {
            Value::Null => to.serialize_unit(),
            Value::Boolean(boolean) => to.serialize_bool(*boolean),
            Value::Integer(integer) if integer.unsigned_abs() > EXACT => to.collect_str(integer),
            Value::Integer(integer) => to.serialize_i128(*integer),
            Value::Number(number) => to.serialize_f64(*number),
            Value::Text(text) => to.serialize_str(text),
            Value::List(items) => to.collect_seq(items.iter().map(Json)),
            Value::Object(members) => to.collect_map(members.iter().map(|(id, it)| (id, Json(it)))),
        }
    }
}

/// What a person has typed: JSON, or else text that needs no quotes.
pub(super) fn typed(text: &str) -> Value {
    serde_json::from_str(text).map_or_else(|_| text.trim().into(), from_json)
}

fn from_json(json: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Null,
        Json::Bool(boolean) => boolean.into(),
        Json::Number(number) => number.as_i128().map_or(number.as_f64().into(), Value::Integer),
        Json::String(text) => text.into(),
        Json::Array(items) => Value::list(items.into_iter().map(from_json)),
        Json::Object(members) => {
            Value::object(members.into_iter().map(|(id, it)| (id, from_json(it))))
        }
    }
}

/// If a value is a link to an entity or a definition, how content and `desync` would spell it.
pub(super) fn link_text(value: &Value) -> Option<&Value> {
    let name = value.get("name").filter(|name| **name != Value::Null);
    value.get("$entity").map(|handle| name.unwrap_or(handle)).or_else(|| value.get("$definition"))
}

/// A value with each link spelt so.
pub(super) fn plain(value: &Value) -> Value {
    match link_text(value).unwrap_or(value) {
        Value::List(items) => Value::list(items.iter().map(plain)),
        Value::Object(members) => Value::object(members.iter().map(|(id, it)| (id, plain(it)))),
        other => other.clone(),
    }
}
