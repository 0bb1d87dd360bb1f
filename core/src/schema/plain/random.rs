//! Random numbers that are the same on every platform.

use glam::Vec2;

/// Names one of a world's random streams. Streams are independent, so a new draw from one
/// never shifts another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    name: &'static str,
    key: u64,
}

impl Stream {
    /// The stream with this name. Keep it in a constant.
    pub const fn new(name: &'static str) -> Self {
        // FNV-1a, because it runs at compile time.
        let mut key = 0xcbf2_9ce4_8422_2325_u64;
        let mut index = 0;
        while index < name.len() {
            key = (key ^ name.as_bytes()[index] as u64).wrapping_mul(0x100_0000_01b3);
            index += 1;
        }
        Self { name, key }
    }

    /// Its name.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The stream at its start, in a level with this seed.
    pub fn seeded(self, seed: u64) -> Rng {
        Rng::new(seed).fork(self.key)
    }

    #[doc(hidden)]
    pub const fn key(self) -> u64 {
        self.key
    }
}

/// A random number generator. It is not cryptographic.
///
/// Only fastrand's raw output is used: its floats and ranges differ between versions and platforms.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Rng(u64);

impl Rng {
    /// A generator in this state.
    pub const fn new(state: u64) -> Self {
        Self(state)
    }

    /// All of its state.
    pub const fn state(&self) -> u64 {
        self.0
    }

    /// A separate generator for each `key`, leaving this one as it is. In a parallel loop, fork
    /// by [`Entity::index`](crate::schema::plain::Entity::index) to draw the same on any thread count.
    #[inline]
    pub fn fork(&self, key: u64) -> Self {
        Self(Self(self.0 ^ Self(key).u64()).u64())
    }

    /// 64 random bits.
    #[inline]
    pub fn u64(&mut self) -> u64 {
        let mut raw = fastrand::Rng::with_seed(self.0);
        let bits = raw.u64(..);
        self.0 = raw.get_seed();
        bits
    }

    /// An integer in `0..bound`, or 0 if that is empty. The bias is below one part in 2³².
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u128::from(self.u64()) * u128::from(bound)) >> 64) as u32
    }

    /// An integer from `min` to `max`, both included, or `min` if that is the greater.
    #[inline]
    pub fn range(&mut self, min: i32, max: i32) -> i32 {
        let count = if min < max { u128::from(max.abs_diff(min)) + 1 } else { 1 };
        min.wrapping_add_unsigned(((u128::from(self.u64()) * count) >> 64) as u32)
    }

    /// `true` with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    fn index(&mut self, len: usize) -> usize {
        ((u128::from(self.u64()) * len as u128) >> 64) as usize
    }

    /// One of the items, unless there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.index(items.len()))
    }

    /// As [`pick`](Self::pick), with each as likely as its weight. `None` if all weigh nothing.
    pub fn pick_weighted<'a, T>(
        &mut self,
        items: &'a [T],
        weight: impl Fn(&T) -> u32,
    ) -> Option<&'a T> {
        let total: u64 = items.iter().map(|item| u64::from(weight(item))).sum();
        let mut left = ((u128::from(self.u64()) * u128::from(total)) >> 64) as u64;
        items
            .iter()
            .find(|item| left.checked_sub(weight(item).into()).map(|rest| left = rest).is_none())
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.index(last + 1)));
    }

    /// A vector of length 1, in any direction.
    #[inline]
    pub fn direction(&mut self) -> Vec2 {
        Vec2::from_angle(self.f32() * std::f32::consts::TAU)
    }

    /// A float in `0.0..1.0`.
    #[inline]
    pub fn f32(&mut self) -> f32 {
        (self.u64() >> 40) as f32 / (1 << 24) as f32
    }

    /// A float from `min` to `max`.
    #[inline]
    pub fn between(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.f32()
    }

    /// A point within distance 1 of the origin, evenly spread.
    #[inline]
    pub fn in_disc(&mut self) -> Vec2 {
        loop {
            let point = Vec2::new(self.between(-1.0, 1.0), self.between(-1.0, 1.0));
            if point.length_squared() <= 1.0 {
                return point;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_helpers_reach_all_that_they_may_and_nothing_else() {
        let rng = &mut Rng::new(7);
        let mut seen = |draw: fn(&mut Rng) -> i32| {
            Vec::from_iter(std::collections::BTreeSet::from_iter((0..500).map(|_| draw(rng))))
        };
        assert_eq!(seen(|rng| rng.range(-2, 1)), [-2, -1, 0, 1]);
        assert_eq!(seen(|rng| rng.range(5, 3)), [5]);
        assert_eq!(seen(|rng| rng.range(i32::MIN, i32::MAX).signum()), [-1, 1]);
        assert_eq!(seen(|rng| *rng.pick(&[4, 6]).unwrap()), [4, 6]);
        assert_eq!(seen(|rng| *rng.pick_weighted(&[0, 1, 0, 9], |&n| n as u32).unwrap()), [1, 9]);
        let orders = seen(|rng| {
            let mut digits = [1, 2, 3];
            rng.shuffle(&mut digits);
            digits.iter().fold(0, |number, digit| 10 * number + digit)
        });
        assert_eq!(orders, [123, 132, 213, 231, 312, 321]);
        assert_eq!((rng.pick::<u8>(&[]), rng.pick_weighted(&[1], |_| 0)), (None, None));
    }

    #[test]
    fn golden_vectors() {
        let mut rng = Rng::new(42);
        assert_eq!([rng.u64(), rng.u64()], [0xca71_d87c_7698_3989, 0x7e5b_a615_5208_5fc6]);
        let mut rng = Stream::new("spawn").seeded(42);
        assert_eq!((rng.below(1000), rng.f32().to_bits()), (721, 0x3ee2_6d1e));
    }
}
