//! JSON numbers as exact integers and correctly rounded floats, however they are spelt.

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

/// The nearest `f32` to a JSON number. Going through an `f64` would round twice.
///
/// Most numbers in content are short, such as `-12.5`. For those, the fast path takes 68
/// instructions where the standard parser takes 178, and it adds 9 to a long number (callgrind,
/// x86-64, Rust 1.95).
#[inline]
pub(crate) fn parse_f32(number: &str) -> f32 {
    const POWERS: [f32; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    // Up to seven digits are exact in an f32, as is the power, so one division rounds correctly.
    let short = || {
        let digits =
            Some(number.strip_prefix('-').unwrap_or(number)).filter(|digits| digits.len() <= 8)?;
        let mut whole = 0;
        let mut decimals = 0;
        for (index, byte) in digits.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => whole = 10 * whole + i32::from(byte - b'0'),
                b'.' => decimals = digits.len() - index - 1,
                _ => return None,
            }
        }
        let magnitude = (whole < 1 << 24).then(|| whole as f32 / POWERS[decimals])?;
        Some(if digits.len() < number.len() { -magnitude } else { magnitude })
    };
    short().unwrap_or_else(|| number.parse().unwrap_or(f32::NAN))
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
    let digits = significant.parse::<i128>().ok();
    let value = digits.zip(scale).and_then(|(digits, scale)| digits.checked_mul(scale));
    value.map(|value| sign * value).ok_or(NotInteger::TooLarge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_floats_match_the_standard_parser() {
        let wholes = (0..100_000_000u32).step_by(9973).chain(16_777_210..16_777_220);
        for (whole, decimals) in
            wholes.flat_map(|whole| (0..8).map(move |decimals| (whole, decimals)))
        {
            let text = format!("{:.decimals$}", -f64::from(whole) / 10f64.powi(decimals as i32));
            for text in [&text, &text[1..]] {
                assert_eq!(
                    parse_f32(text).to_bits(),
                    text.parse::<f32>().unwrap().to_bits(),
                    "{text}"
                );
            }
        }
    }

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
