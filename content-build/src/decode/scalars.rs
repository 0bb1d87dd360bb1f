//! Numbers, UUIDs and choices.

use precast_core::model::{Floats, Integer, Writer};
use uuid::Uuid;

use super::describe;
use crate::diagnostics::{Code, Fault, quoted, schema_help};
use crate::source::{JsonType, Node, Reader, parse_f32};

fn out_of_range<T>(
    reader: &mut Reader<'_>,
    node: Node<'_>,
    range: impl FnOnce() -> String,
) -> Option<T> {
    reader.refuse(node.span(), |place| {
        Fault::new(Code::OutOfRange, place, format!("{} is out of range", quoted(node.raw())))
            .help(format!("it must be {}", range()))
    })
}

#[inline]
pub(crate) fn integer(
    reader: &mut Reader<'_>,
    integer: &Integer,
    size: usize,
    node: Node<'_>,
) -> Option<i128> {
    let value = reader.integer(node, size == 8)?;
    if (integer.min..=integer.max).contains(&value) {
        Some(value)
    } else {
        out_of_range(reader, node, || describe::integers(integer, size, value > integer.max))
    }
}

/// Reads a number or a vector into the first lanes of an array.
pub(crate) fn floats(reader: &mut Reader<'_>, floats: &Floats, node: Node<'_>) -> Option<[f64; 4]> {
    let mut numbers = [0.0; 4];
    each_lane(reader, floats, node, |lane, number| numbers[lane] = number)?;
    Some(numbers)
}

/// Decodes a number or a vector. Unless every lane is valid, `out` is left zero.
pub(super) fn write_floats(
    reader: &mut Reader<'_>,
    floats: &Floats,
    node: Node<'_>,
    mut out: Writer<'_, '_>,
) -> Option<()> {
    let written = each_lane(reader, floats, node, |lane, it| out.set_lane(floats, lane, it));
    if written.is_none() {
        out.clear();
    }
    written
}

/// Calls `set` with each valid lane, and reports each faulty one.
#[inline]
fn each_lane(
    reader: &mut Reader<'_>,
    floats: &Floats,
    node: Node<'_>,
    mut set: impl FnMut(usize, f64),
) -> Option<()> {
    if floats.lanes == 1 {
        return float(reader, floats, node).map(|number| set(0, number));
    }
    let expected = ["an array of 2 numbers", "an array of 3 numbers", "an array of 4 numbers"]
        [floats.lanes - 2];
    let lanes = reader.expect(node, JsonType::Array, expected)?.items();
    if lanes.len() != floats.lanes {
        return reader.refuse(node.span(), |place| {
            let message = format!("expected {expected}, found {}", lanes.len());
            Fault::new(Code::WrongType, place, message)
        });
    }
    let mut is_valid = true;
    for (lane, node) in lanes.enumerate() {
        is_valid &= float(reader, floats, node).map(|number| set(lane, number)).is_some();
    }
    is_valid.then_some(())
}

#[inline(always)]
fn float(reader: &mut Reader<'_>, floats: &Floats, node: Node<'_>) -> Option<f64> {
    let text = reader.expect(node, JsonType::Number, "a number")?.raw();
    let number =
        if floats.width == 4 { parse_f32(text).into() } else { text.parse().unwrap_or(f64::NAN) };
    if !floats.allows(number) {
        let finite = || format!("small enough for a {}-bit number", floats.width * 8);
        return out_of_range(reader, node, || {
            describe::floats(floats).filter(|_| number.is_finite()).unwrap_or_else(finite)
        });
    }
    Some(number)
}

pub(super) fn as_uuid(text: &str) -> Option<Uuid> {
    Uuid::try_parse(text).ok().filter(|_| text.len() == uuid::fmt::Hyphenated::LENGTH)
}

pub(super) fn uuid(reader: &mut Reader<'_>, node: Node<'_>) -> Option<Uuid> {
    let text = reader.string(node, "a UUID, as a string")?;
    as_uuid(&text).or_else(|| {
        let help = "write 32 hexadecimal digits, as in `0859160a-82e5-4ecd-a582-c200cc4fce36`";
        let message = format!("{} is not a UUID", quoted(&text));
        reader.fail(node.span(), Code::InvalidId, &message, help)
    })
}

/// Reads the UUID of a level or an object, which must be of version 4 unless it was imported.
pub(crate) fn uuid_v4(reader: &mut Reader<'_>, node: Node<'_>) -> Option<Uuid> {
    let found = uuid(reader, node)?;
    // An editor's own ids may be of any version.
    let is_an_editors = reader.source.origins.is_some() && !found.is_nil();
    if is_an_editors
        || (found.get_version_num() == 4 && found.get_variant() == uuid::Variant::RFC4122)
    {
        return Some(found);
    }
    let help = "its third group must start with `4`, and its fourth with `8`, `9`, `a` or `b`";
    reader.fail(node.span(), Code::InvalidId, &format!("`{found}` is not a version 4 UUID"), help)
}

pub(crate) fn choice<'c, T: AsRef<str> + ?Sized + 'c>(
    reader: &mut Reader<'_>,
    choices: impl Iterator<Item = &'c T> + Clone,
    node: Node<'_>,
) -> Option<usize> {
    let name = reader.string(node, "a string")?;
    choices.clone().position(|choice| choice.as_ref() == name).or_else(|| {
        reader.refuse(node.span(), |place| {
            let help = schema_help(&name, choices.map(AsRef::as_ref));
            let message = format!("{} is not one of the choices", quoted(&name));
            Fault::new(Code::UnknownChoice, place, message).help(help)
        })
    })
}
