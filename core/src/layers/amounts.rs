//! Applies `$times` and `$add` to a number.

use crate::convert::{ConvertError, INVALID};
use crate::model::{Floats, Integer, Writer};
use crate::pack::changes::ArchivedAmount as Amount;
use crate::schema::value::Value;

/// Multiplies the number in `to`, and then adds to it. The result must fit its type and its range.
pub(super) fn scale(
    mut to: Writer<'_, '_>,
    times: &Amount,
    add: &Amount,
) -> Result<(), ConvertError> {
    let [times, add] = [times, add].map(|amount| match *amount {
        Amount::Integer { is_negative: true, size } => {
            Value::Integer(-i128::from(size.to_native()))
        }
        Amount::Integer { size, .. } => size.to_native().into(),
        Amount::Number(number) => Value::Number(number.into()),
    });
    let bytes = to.view().bytes();
    if let Some(range) = to.shape.integer() {
        to.set_integer(integer(range.read(bytes), &times, &add, range)?);
        return Ok(());
    }
    let floats = to.shape.floats().filter(|it| it.lanes == 1).ok_or("it is not a number")?;
    let before = floats.read(bytes).next().ok_or(INVALID)?;
    to.set_lane(floats, 0, float(before, &times, &add, floats)?);
    Ok(())
}

fn as_f64(number: &Value) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}

fn integer(before: i128, times: &Value, add: &Value, range: &Integer) -> Result<i128, String> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let result = match (times, add) {
        (&Value::Integer(times), &Value::Integer(add)) => {
            before.saturating_mul(times).saturating_add(add)
        }
        _ => {
            let product = before as f64 * as_f64(times);
            let result = product + as_f64(add);
            // 10 times 1.1 is 11, though not in binary.
            let slack = product.abs().max(as_f64(add).abs()) * 4.0 * f64::EPSILON;
            let is_whole = (result - result.round()).abs() <= slack && result.abs() < EXACT;
            if !is_whole {
                return Err(format!(
                    "it turns {before} into {result}, which is not a whole number"
                ));
            }
            result.round() as i128
        }
    };
    let Integer { min, max, .. } = *range;
    match (min..=max).contains(&result) {
        true => Ok(result),
        false => {
            Err(format!("it turns {before} into {result}, and it must be from {min} to {max}"))
        }
    }
}

fn float(before: f64, times: &Value, add: &Value, floats: &Floats) -> Result<f64, String> {
    // Starting from the number as it was written makes 3 times 1.1 the same as 3.3.
    let before = Value::float(before, floats.width);
    let exact = as_f64(&before) * as_f64(times) + as_f64(add);
    let result = if floats.width == size_of::<f32>() { f64::from(exact as f32) } else { exact };
    match floats.allows(result) {
        true => Ok(result),
        false => Err(format!("it turns {before} into {exact}, which is out of range")),
    }
}
