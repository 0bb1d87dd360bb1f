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
        let (mut key, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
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
    /// by [`Entity::index`](crate::plain::Entity::index) to draw the same on any thread count.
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
    fn golden_vectors() {
        let mut rng = Rng::new(42);
        assert_eq!([rng.u64(), rng.u64()], [0xca71_d87c_7698_3989, 0x7e5b_a615_5208_5fc6]);
        let mut rng = Stream::new("spawn").seeded(42);
        assert_eq!((rng.below(1000), rng.f32().to_bits()), (721, 0x3ee2_6d1e));
    }
}
