//! The bounds that a schema may put on a number or a length.
#![allow(missing_docs)]

use super::value::Value;

/// Bounds on a number: `min` and `max` are inclusive, `above` and `below` strict.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Range {
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub above: Option<Value>,
    pub below: Option<Value>,
}

impl Range {
    /// The least and greatest integers in range that the type holds.
    pub fn integers(&self, bits: u32, signed: bool) -> (i128, i128) {
        let bound = |bound: &Option<Value>, round: fn(f64) -> f64| match bound {
            Some(Value::Integer(integer)) => Some(*integer),
            Some(Value::Number(number)) => Some(round(*number) as i128),
            _ => None,
        };
        let least = if signed { -(1i128 << (bits - 1)) } else { 0 };
        let most = least + (1 << bits) - 1;
        let above = bound(&self.above, f64::floor).map(|n| n.saturating_add(1));
        let below = bound(&self.below, f64::ceil).map(|n| n.saturating_sub(1));
        let min = [bound(&self.min, f64::ceil), above].into_iter().flatten().fold(least, i128::max);
        let max = [bound(&self.max, f64::floor), below].into_iter().flatten().fold(most, i128::min);
        (min, max)
    }

    /// The least and greatest finite floats in range. Bounds round as content does, so that
    /// a 32-bit `1.1` passes `max: 1.1`.
    pub fn floats(&self, bits: u32) -> (f64, f64) {
        let single = bits == 32;
        let bound = |bound: &Option<Value>, step: fn(f64) -> f64, step_single: fn(f32) -> f32| {
            let number = bound.as_ref()?.as_f64()?;
            Some(if single { f64::from(step_single(number as f32)) } else { step(number) })
        };
        let most = if single { f64::from(f32::MAX) } else { f64::MAX };
        let lows = [bound(&self.min, |n| n, |n| n), bound(&self.above, f64::next_up, f32::next_up)];
        let highs =
            [bound(&self.max, |n| n, |n| n), bound(&self.below, f64::next_down, f32::next_down)];
        let min = lows.into_iter().flatten().fold(-most, f64::max);
        let max = highs.into_iter().flatten().fold(most, f64::min);
        (min, max)
    }
}

/// Inclusive bounds on a number of items or characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub min: Option<u32>,
    pub max: Option<u32>,
}

impl Count {
    pub fn exactly(count: usize) -> Self {
        Self { min: Some(count as u32), max: Some(count as u32) }
    }

    /// The same, with its maximum lowered to `most` if it is higher or absent.
    pub fn at_most(self, most: usize) -> Self {
        Self { max: Some(self.max.unwrap_or(u32::MAX).min(most as u32)), ..self }
    }

    pub fn allows(self, count: usize) -> bool {
        self.min.is_none_or(|min| count >= min as usize)
            && self.max.is_none_or(|max| count <= max as usize)
    }
}
