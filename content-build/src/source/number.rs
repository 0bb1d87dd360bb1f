//! Exact integers from JSON numbers, however they are spelt.

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum NotInteger {
    Fraction,
    TooLarge,
}

/// Reads a JSON number. `4.0` and `40e-1` are 4, with no float in between to round a 64-bit value.
#[inline]
pub(crate) fn parse_integer(number: &str) -> Result<i128, NotInteger> {
    number.parse::<i64>().map(i128::from).or_else(|_| parse_decimal(number))
}

fn parse_decimal(number: &str) -> Result<i128, NotInteger> {
    let (sign, number) = number.strip_prefix('-').map_or((1, number), |rest| (-1, rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if significant.is_empty() {
        return Ok(0);
    }
    let exponent =
        exponent.parse().unwrap_or(if exponent.starts_with('-') { i64::MIN } else { i64::MAX });
    let zeros = exponent.saturating_add(whole.len() as i64 - significant.len() as i64);
    if zeros < 0 {
        return Err(NotInteger::Fraction);
    }
    let scale = u32::try_from(zeros).ok().and_then(|zeros| 10i128.checked_pow(zeros));
    let value = significant
        .parse::<i128>()
        .ok()
        .zip(scale)
        .and_then(|(digits, scale)| digits.checked_mul(scale));
    value.map(|value| sign * value).ok_or(NotInteger::TooLarge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_exact() {
        for (text, value) in [
            ("4.0", 4),
            ("40e-1", 4),
            ("0.04E+2", 4),
            ("-0.0", 0),
            ("0e999999999999999999999", 0),
            ("-1e3", -1000),
        ] {
            assert_eq!(parse_integer(text), Ok(value), "{text}");
        }
        assert_eq!(parse_integer("18446744073709551615.000"), Ok(u64::MAX.into()));
        for text in ["3.5", "1e-1", "9007199254740993.0000001", "1e-999999999999999999999"] {
            assert_eq!(parse_integer(text), Err(NotInteger::Fraction), "{text}");
        }
        for text in ["1e39", "1e999999999999999999999", &"9".repeat(40)] {
            assert_eq!(parse_integer(text), Err(NotInteger::TooLarge), "{text}");
        }
    }
}
