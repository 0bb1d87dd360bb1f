//! A schema as one string, which a C header carries, since a pack's copy lacks the runtime components.
//!
//! Each value is a letter for its sort, a number and `:`. Text is followed by that many bytes, a list by that many
//! values, and an object by that many keys and values.

use super::Schema;
use crate::schema::value::{MAX_DEPTH, Value};

impl Schema {
    pub fn to_compact(&self) -> String {
        let mut text = String::new();
        write(&self.to_value(), &mut text);
        text
    }

    pub fn from_compact(mut text: &str) -> Option<Self> {
        Self::from_value(&read(&mut text, 0).filter(|_| text.is_empty())?).ok()
    }
}

fn write(value: &Value, out: &mut String) {
    let (sort, number) = match value {
        Value::Null => ('n', 0),
        Value::Boolean(boolean) => ('b', i128::from(*boolean)),
        Value::Integer(integer) => ('i', *integer),
        Value::Number(number) => ('f', number.to_bits().into()),
        Value::Text(text) => ('t', text.len() as i128),
        Value::List(items) => ('l', items.len() as i128),
        Value::Object(members) => ('o', members.len() as i128),
    };
    *out += &format!("{sort}{number}:{}", value.as_str().unwrap_or_default());
    match value {
        Value::List(items) => items.iter().for_each(|item| write(item, out)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            [&key.into(), member].iter().for_each(|part| write(part, out))
        }),
        _ => {}
    }
}

fn read(text: &mut &str, depth: usize) -> Option<Value> {
    let (head, rest) = text.split_once(':').filter(|_| depth <= MAX_DEPTH)?;
    let (sort, number) = head.split_at_checked(1)?;
    let number: i128 = number.parse().ok()?;
    let (own, rest) =
        rest.split_at_checked(if sort == "t" { number.try_into().ok()? } else { 0 })?;
    *text = rest;
    let mut next = || read(text, depth + 1);
    Some(match sort {
        "n" => Value::Null,
        "b" => Value::Boolean(number != 0),
        "i" => Value::Integer(number),
        "f" => Value::Number(f64::from_bits(number as u64)),
        "t" => own.into(),
        "l" => Value::List((0..number).map(|_| next()).collect::<Option<_>>()?),
        "o" => {
            let members = (0..number).map(|_| Some((next()?.as_str()?.into(), next()?)));
            Value::Object(members.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
