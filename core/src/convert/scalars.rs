//! What becomes of a scalar when its type changes. A pair of types that is not listed does not convert.
#![warn(clippy::wildcard_enum_match_arm)]

use super::error::{ConvertError, INVALID, TYPE_CHANGED};
use crate::model::{Floats, Integer, Scalar, Shape, View, Writer};

/// Converts into zeros. If `is_exact`, a number that would be rounded is refused.
pub(super) fn convert(
    (old, from): (&Scalar, View<'_, '_>),
    (new, mut to): (&Scalar, Writer<'_, '_>),
    is_exact: bool,
) -> Result<(), ConvertError> {
    let bytes = from.bytes();
    match (old, new) {
        (Scalar::Boolean, Scalar::Boolean) => to.set_boolean(bytes != [0]),
        (Scalar::Uuid, Scalar::Uuid) => to.set_bytes(bytes),
        (Scalar::Integer(old), Scalar::Integer(new)) => set_integer(old.read(bytes), new, to)?,
        (Scalar::Integer(old), Scalar::Floats(new @ Floats { lanes: 1, .. })) => {
            let number = old.read(bytes);
            to.set_lane(new, 0, number as f64);
            if is_exact && new.read(to.view().bytes()).any(|float| float as i128 != number) {
                return Err(ConvertError::too_large(number));
            }
        }
        (Scalar::Floats(old @ Floats { lanes: 1, .. }), Scalar::Integer(new)) if is_exact => {
            let number = old.read(bytes).next().ok_or(INVALID)?;
            if number.fract() != 0.0 {
                return Err(ConvertError::too_large(number));
            }
            set_integer(number as i128, new, to)?
        }
        (Scalar::Floats(old), Scalar::Floats(new)) if old.lanes == new.lanes => {
            if old.width == new.width {
                to.set_bytes(bytes);
                return Ok(());
            }
            old.read(bytes).enumerate().for_each(|(lane, number)| to.set_lane(new, lane, number));
            let mut pairs = old.read(bytes).zip(new.read(to.view().bytes()));
            let rounded = pairs.find(|(was, now)| is_exact && was != now && !was.is_nan());
            if let Some((number, _)) = rounded {
                return Err(ConvertError::too_large(number));
            }
        }
        (Scalar::Enum(old), Scalar::Enum(new)) => {
            let choice = old.get(from.choice()).ok_or(INVALID)?;
            let index = new.successor(choice);
            let index = index.ok_or_else(|| format!("it no longer has the choice `{choice}`"))?;
            to.set_integer(index as i128);
        }
        (Scalar::SmallText(_), Scalar::SmallText(_)) => {
            let text = from.small_text().ok_or(INVALID)?;
            to.set_small_text(text).map_err(|_| format!("{text:?} no longer fits"))?;
        }
        // Each type is named, so that a new one brings its author here. It needs an arm above for itself, at least.
        (
            Scalar::Boolean
            | Scalar::Uuid
            | Scalar::Integer(_)
            | Scalar::Floats(_)
            | Scalar::Enum(_)
            | Scalar::SmallText(_),
            _,
        ) => return Err(TYPE_CHANGED.into()),
    }
    Ok(())
}

fn set_integer(
    number: i128,
    integer: &Integer,
    mut to: Writer<'_, '_>,
) -> Result<(), ConvertError> {
    to.set_integer(number);
    let fits = integer.read(to.view().bytes()) == number;
    fits.then_some(()).ok_or_else(|| ConvertError::too_large(number))
}

/// How many of an old scalar type's values convert to a new type.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Fit {
    /// They hold different sorts of thing.
    Unrelated,
    /// Both hold the same sort of thing, such as a number, but some values do not convert.
    Partial,
    /// Every old value converts exactly.
    Lossless,
}

/// Says from the types alone what `convert` would do with their values.
pub(crate) fn fit(old: &Shape, new: &Shape) -> Fit {
    let Some((was, now)) = old.scalar().zip(new.scalar()) else { return Fit::Unrelated };
    let all_if = |holds_all| if holds_all { Fit::Lossless } else { Fit::Partial };
    match (was, now) {
        (Scalar::Boolean, Scalar::Boolean) | (Scalar::Uuid, Scalar::Uuid) => Fit::Lossless,
        (Scalar::Integer(was), Scalar::Integer(now)) if was.signed == now.signed => {
            all_if(new.size >= old.size)
        }
        (Scalar::Integer(_), Scalar::Integer(now)) => all_if(now.signed && new.size > old.size),
        // A float holds every integer of half its width.
        (Scalar::Integer(_), Scalar::Floats(Floats { lanes: 1, .. })) => {
            all_if(old.size < new.size)
        }
        (Scalar::Floats(Floats { lanes: 1, .. }), Scalar::Integer(_)) => Fit::Partial,
        (Scalar::Floats(was), Scalar::Floats(now)) if was.lanes == now.lanes => {
            all_if(was.width <= now.width)
        }
        (Scalar::Enum(was), Scalar::Enum(now)) => {
            let kept = was.iter().filter(|choice| now.successor(choice).is_some()).count();
            if kept == 0 { Fit::Unrelated } else { all_if(kept == was.len()) }
        }
        (Scalar::SmallText(_), Scalar::SmallText(_)) => all_if(new.size >= old.size),
        (
            Scalar::Boolean
            | Scalar::Uuid
            | Scalar::Integer(_)
            | Scalar::Floats(_)
            | Scalar::Enum(_)
            | Scalar::SmallText(_),
            _,
        ) => Fit::Unrelated,
    }
}

/// Whether a scalar holds text, as a span of the text pool does.
pub(super) fn is_text(scalar: &Scalar) -> bool {
    matches!(scalar, Scalar::SmallText(_))
}
