//! Values that mean the same in any revision: numbers, choices, UUIDs and small text.
#![warn(clippy::wildcard_enum_match_arm)]
#![allow(missing_docs)]

use uuid::Uuid;

use crate::schema::id_index::IdIndex;
use crate::schema::value::Value;
use crate::schema::{Choices, Count, Range};

#[derive(Clone, Debug)]
pub enum Scalar {
    Boolean,
    Integer(Integer),
    Floats(Floats),
    Uuid,
    /// A length byte, then the text.
    SmallText(TextLimits),
    /// The index of a choice.
    Enum(EnumShape),
}

/// The ids of an enum's choices, which it derefs to.
#[derive(Clone, Debug)]
pub struct EnumShape {
    ids: Vec<String>,
    index: IdIndex,
}

impl EnumShape {
    pub(super) fn new(choices: &Choices) -> Self {
        Self { ids: choices.ids.clone(), index: IdIndex::new(&choices.names()) }
    }

    /// The position of the choice that has this id.
    pub fn choice(&self, id: &str) -> Option<usize> {
        self.index.find(id)
    }

    /// The position of the choice that has this id, or had it.
    pub fn successor(&self, id: &str) -> Option<usize> {
        self.index.successor(id)
    }
}

impl std::ops::Deref for EnumShape {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.ids
    }
}

#[derive(Clone, Debug)]
pub struct Integer {
    pub signed: bool,
    pub min: i128,
    pub max: i128,
}

/// One float, or the lanes of a vector.
#[derive(Clone, Debug)]
pub struct Floats {
    pub lanes: usize,
    /// The bytes in a lane.
    pub width: usize,
    pub min: f64,
    pub max: f64,
    /// The bounds as the schema words them, for messages.
    pub range: Range,
}

#[derive(Clone, Debug, Default)]
pub struct TextLimits {
    /// In characters.
    pub length: Count,
    pub pattern: Option<String>,
}

pub(crate) const OUT_OF_RANGE: &str = "it is out of range";
pub(crate) const PADDING: &str = "its padding is not zero";

impl Scalar {
    pub(super) fn is_small_text(&self) -> bool {
        matches!(self, Self::SmallText(_))
    }

    /// The value as JSON would give it. `None` if the bytes are not a value of this type.
    pub(crate) fn to_value(&self, bytes: &[u8]) -> Option<Value> {
        Some(match self {
            Self::Boolean => (bytes[0] != 0).into(),
            Self::Integer(integer) => integer.read(bytes).into(),
            Self::Floats(floats) => {
                let mut lanes = floats.read(bytes).map(|lane| Value::float(lane, floats.width));
                if floats.lanes == 1 { lanes.next()? } else { Value::list(lanes) }
            }
            Self::Uuid => Value::Text(Uuid::from_slice(bytes).ok()?.to_string()),
            Self::SmallText(_) => read_small_text(bytes)?.into(),
            Self::Enum(choices) => choices.get(read_unsigned(bytes) as usize)?.into(),
        })
    }

    /// The reverse of `to_value`, into bytes that are zero. `None` if this type cannot hold the value.
    pub(super) fn write_value(&self, value: &Value, bytes: &mut [u8]) -> Option<()> {
        match self {
            Self::Boolean => bytes[0] = value.as_bool()?.into(),
            Self::Integer(integer) => {
                // JSON may give a 64-bit integer as a string.
                let number = value.as_integer().or_else(|| value.as_str()?.parse().ok())?;
                write_integer(number, bytes);
                (integer.read(bytes) == number).then_some(())?
            }
            Self::Floats(floats) => {
                let lanes = value.as_list().unwrap_or(std::slice::from_ref(value));
                for (lane, bytes) in lanes.iter().zip(bytes.chunks_exact_mut(floats.width)) {
                    write_float(lane.as_f64()?, bytes);
                }
            }
            Self::Uuid => bytes.copy_from_slice(Uuid::try_parse(value.as_str()?).ok()?.as_bytes()),
            Self::SmallText(_) => write_small_text(value.as_str()?, bytes)?,
            Self::Enum(choices) => {
                write_integer(choices.successor(value.as_str()?)? as i128, bytes)
            }
        }
        Some(())
    }

    /// Checks that bytes from a pack are a valid Rust value, and within the schema's limits.
    pub(crate) fn verify(&self, bytes: &[u8]) -> Result<(), &'static str> {
        let is_in_range = match self {
            Self::Boolean => bytes[0] <= 1,
            Self::Integer(integer) => (integer.min..=integer.max).contains(&integer.read(bytes)),
            Self::Floats(floats) => floats.read(bytes).all(|lane| floats.allows(lane)),
            Self::Uuid => true,
            Self::SmallText(limits) => {
                let text = read_small_text(bytes).ok_or(OUT_OF_RANGE)?;
                is_zero(&bytes[1 + text.len()..]).then_some(()).ok_or(PADDING)?;
                limits.length.allows(text.chars().count())
            }
            Self::Enum(choices) => (read_unsigned(bytes) as usize) < choices.len(),
        };
        is_in_range.then_some(()).ok_or(OUT_OF_RANGE)
    }

    /// Why some bytes are no value of it, whatever its limits.
    pub(crate) fn flaw(&self, bytes: &[u8]) -> Option<&'static str> {
        match self {
            Self::Boolean => (bytes[0] > 1).then_some("it is neither true nor false"),
            Self::Enum(_) => self.verify(bytes).err().map(|_| "it is none of its choices"),
            Self::SmallText(_) => {
                read_small_text(bytes).is_none().then_some("it is too long, or is not UTF-8")
            }
            Self::Integer(_) | Self::Floats(_) | Self::Uuid => None,
        }
    }

    /// What it accepts when it takes `size` bytes, in words.
    pub(crate) fn accepted(&self, size: usize) -> String {
        match self {
            Self::Boolean => "true or false".into(),
            Self::Integer(integer) => format!("an integer from {} to {}", integer.min, integer.max),
            Self::Floats(floats) => {
                let what = match floats.lanes {
                    1 => "a number".into(),
                    lanes => format!("{lanes} numbers"),
                };
                let bound = |word, bound: f64| match bound.abs() < f32::MAX.into() {
                    true => format!(" {word} {}", Value::float(bound, floats.width)),
                    false => String::new(),
                };
                what + &bound("from", floats.min) + &bound("up to", floats.max)
            }
            Self::Uuid => "a UUID".into(),
            Self::SmallText(_) => format!("text of up to {} bytes", size - 1),
            Self::Enum(choices) => format!("one of `{}`", choices.join("`, `")),
        }
    }

    /// Its floats, if it is made of floats. The state hash must find every NaN.
    pub fn floats(&self) -> Option<&Floats> {
        match self {
            Self::Floats(floats) => Some(floats),
            Self::Boolean | Self::Integer(_) | Self::Uuid | Self::SmallText(_) | Self::Enum(_) => {
                None
            }
        }
    }

    /// How a save spells a value of this type when it is the `id` of a list's item. `None` if the type cannot tell
    /// items apart. Saves store the spelling, so it never changes.
    pub(crate) fn spell_id(&self, bytes: &[u8], quote: fn(&str) -> String) -> Option<String> {
        let value = self.to_value(bytes)?;
        match self {
            Self::Integer(_) | Self::Uuid => Some(value.to_key()),
            Self::SmallText(_) | Self::Enum(_) => value.as_str().map(quote),
            Self::Boolean | Self::Floats(_) => None,
        }
    }
}

impl Integer {
    pub fn read(&self, bytes: &[u8]) -> i128 {
        let unused = 128 - 8 * bytes.len() as u32;
        let bits = i128::from(read_unsigned(bytes));
        if self.signed { bits << unused >> unused } else { bits }
    }
}

impl Floats {
    pub fn new(lanes: usize, bits: u32, range: &Range) -> Self {
        let (min, max) = range.floats(bits);
        Self { lanes, width: bits as usize / 8, min, max, range: range.clone() }
    }

    /// Reads each lane.
    pub fn read<'b>(&self, bytes: &'b [u8]) -> impl Iterator<Item = f64> + use<'b> {
        bytes.chunks_exact(self.width).map(|lane| match *lane {
            [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).into(),
            _ => f64::from_bits(read_unsigned(lane)),
        })
    }

    pub fn allows(&self, number: f64) -> bool {
        (self.min..=self.max).contains(&number)
    }
}

/// Reads a little-endian unsigned integer of up to eight bytes.
#[inline]
pub(super) fn read_unsigned(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

/// Writes as many of a number's low bytes as there is space for.
#[inline]
pub(super) fn write_integer(number: i128, bytes: &mut [u8]) {
    match bytes {
        // A copy of a known length is one store.
        [_, _, _, _] => bytes.copy_from_slice(&(number as u32).to_le_bytes()),
        _ => bytes.copy_from_slice(&number.to_le_bytes()[..bytes.len()]),
    }
}

#[inline]
pub(super) fn write_float(number: f64, bytes: &mut [u8]) {
    match bytes {
        [_, _, _, _] => bytes.copy_from_slice(&(number as f32).to_le_bytes()),
        _ => bytes.copy_from_slice(&number.to_le_bytes()),
    }
}

pub(super) fn read_small_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes[1..].get(..bytes[0].into())?).ok()
}

pub(super) fn write_small_text(text: &str, bytes: &mut [u8]) -> Option<()> {
    bytes[1..].get_mut(..text.len())?.copy_from_slice(text.as_bytes());
    bytes[0] = text.len() as u8;
    Some(())
}

pub(crate) fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_spelt_as_saves_have_stored_it() {
        let spell =
            |scalar: Scalar, bytes: &[u8]| scalar.spell_id(bytes, |text| format!("<{text}>"));
        let integer = Scalar::Integer(Integer { signed: true, min: -128, max: 127 });
        assert_eq!(spell(integer, &[0xfe]).unwrap(), "-2");
        assert_eq!(
            spell(Scalar::Uuid, &[0x11; 16]).unwrap(),
            "11111111-1111-1111-1111-111111111111"
        );
        assert_eq!(spell(Scalar::SmallText(TextLimits::default()), b"\x02ab\0").unwrap(), "<ab>");
        assert_eq!(
            spell(Scalar::Enum(EnumShape::new(&vec!["x".into(), "y".into()].into())), &[1])
                .unwrap(),
            "<y>"
        );
        assert_eq!(spell(Scalar::Boolean, &[1]), None);
    }
}
