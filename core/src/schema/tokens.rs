//! A value as a flat list, which is how the schema travels in a pack and in a save.

use rkyv::{Archive, Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::schema::value::{MAX_DEPTH, Value};

#[derive(Archive, Serialize, Deserialize)]
pub struct Token {
    pub sort: u8,
    /// A number's bits, or how many children follow.
    pub bits: [u8; 16],
    pub key: String,
    pub text: String,
}

const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const INTEGER: u8 = 2;
const NUMBER: u8 = 3;
const TEXT: u8 = 4;
const LIST: u8 = 5;
const OBJECT: u8 = 6;

pub(crate) fn flatten(value: &Value) -> Vec<Token> {
    let mut tokens = Vec::new();
    push("", value, &mut tokens);
    tokens
}

fn push(key: &str, value: &Value, tokens: &mut Vec<Token>) {
    let (sort, bits) = match value {
        Value::Null => (NULL, 0),
        Value::Boolean(boolean) => (BOOLEAN, i128::from(*boolean)),
        Value::Integer(integer) => (INTEGER, *integer),
        Value::Number(number) => (NUMBER, number.to_bits().into()),
        Value::Text(_) => (TEXT, 0),
        Value::List(items) => (LIST, items.len() as i128),
        Value::Object(members) => (OBJECT, members.len() as i128),
    };
    let text = value.as_str().unwrap_or_default().into();
    tokens.push(Token { sort, bits: bits.to_le_bytes(), key: key.into(), text });
    match value {
        Value::List(items) => items.iter().for_each(|item| push("", item, tokens)),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| push(key, member, tokens))
        }
        _ => {}
    }
}

/// Reads the next key and value. `None` means that the tokens are not a value.
pub(crate) fn rebuild(
    tokens: &mut std::slice::Iter<'_, ArchivedToken>,
    depth: usize,
) -> Option<(String, Value)> {
    let token = tokens.next().filter(|_| depth <= MAX_DEPTH)?;
    let bits = i128::from_le_bytes(token.bits);
    let children = (0..bits).map(|_| rebuild(tokens, depth + 1));
    let value = match token.sort {
        NULL => Value::Null,
        BOOLEAN => Value::Boolean(bits != 0),
        INTEGER => Value::Integer(bits),
        NUMBER => Value::Number(f64::from_bits(bits as u64)),
        TEXT => token.text.as_str().into(),
        LIST => Value::List(children.map(|child| Some(child?.1)).collect::<Option<_>>()?),
        OBJECT => Value::Object(children.collect::<Option<_>>()?),
        _ => return None,
    };
    Some((token.key.to_string(), value))
}

pub(crate) fn hash(value: &Value) -> u64 {
    let mut bytes = Vec::new();
    for token in flatten(value) {
        bytes.push(token.sort);
        bytes.extend(token.bits);
        for text in [token.key, token.text] {
            bytes.extend((text.len() as u64).to_le_bytes());
            bytes.extend(text.as_bytes());
        }
    }
    XxHash3_64::oneshot(&bytes)
}
