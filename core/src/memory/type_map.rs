//! Finds the index that was given to a Rust type, in a few instructions.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::fallible::try_collect;
use crate::determinism::simd::rarely;
use crate::fault::OutOfMemory;

/// An open-addressed map from types to values. It is never iterated, so the order of
/// `TypeId`s, which differs between builds, reaches no result.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypeMap<V = u32> {
    /// A power of two in length, and at most a quarter full.
    buckets: Vec<(TypeId, V)>,
    /// Which bits of a type's hash give its first bucket.
    shift: u32,
}

/// A borrowed [`TypeMap`], which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct TypeTable<'a, V>(&'a [(TypeId, V)], u32);

/// The type in a bucket that is empty.
struct Vacant;

impl<V: Copy> TypeTable<'_, V> {
    /// The value for `T`.
    #[inline(always)]
    pub fn get<T: 'static>(self) -> Option<V> {
        let wanted = TypeId::of::<T>();
        let mask = self.0.len().wrapping_sub(1);
        let mut at = first_bucket(wanted, self.1) & mask;
        // The first bucket is tried apart, so that a loop works out its address once.
        let mut bucket = self.0.get(at)?;
        if bucket.0 != wanted {
            rarely();
            while bucket.0 != wanted {
                if bucket.0 == TypeId::of::<Vacant>() {
                    return None;
                }
                at = (at + 1) & mask;
                bucket = &self.0[at];
            }
        }
        Some(bucket.1)
    }
}

impl<V: Copy> TypeMap<V> {
    #[inline(always)]
    pub fn table(&self) -> TypeTable<'_, V> {
        TypeTable(&self.buckets, self.shift)
    }

    /// The value for `T`.
    #[inline(always)]
    pub fn get<T: 'static>(&self) -> Option<V> {
        self.table().get::<T>()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.buckets)
    }

    /// The same types, with other values.
    pub fn map<W: Default>(&self, convert: impl Fn(V) -> W) -> Result<TypeMap<W>, OutOfMemory> {
        let convert = |&(id, value): &(TypeId, V)| {
            (id, if id == TypeId::of::<Vacant>() { W::default() } else { convert(value) })
        };
        Ok(TypeMap { buckets: try_collect(self.buckets.iter().map(convert))?, shift: self.shift })
    }
}

impl FromIterator<(TypeId, usize)> for TypeMap {
    fn from_iter<I: IntoIterator<Item = (TypeId, usize)>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let vacant = TypeId::of::<Vacant>();
        let mut buckets = vec![(vacant, 0); (entries.len() * 4).next_power_of_two()];
        // A type that is not in its first bucket is slower to find, so the shift is the one that leaves fewest such.
        let mut last_trial = vec![u32::MAX; buckets.len()];
        let collisions = |&shift: &u32| {
            let is_taken =
                |at: usize| std::mem::replace(&mut last_trial[at % buckets.len()], shift) == shift;
            entries
                .iter()
                .map(|&(id, _)| first_bucket(id, shift))
                .map(is_taken)
                .filter(|&it| it)
                .count()
        };
        let shift = (0..48).min_by_key(collisions).unwrap_or(0);
        for (id, index) in entries {
            let mut at = first_bucket(id, shift) % buckets.len();
            while buckets[at].0 != vacant {
                at = (at + 1) % buckets.len();
            }
            buckets[at] = (id, index as u32);
        }
        Self { buckets, shift }
    }
}

/// A `TypeId` is a hash already. For a known type that folds to a constant.
#[inline(always)]
fn first_bucket(id: TypeId, shift: u32) -> usize {
    struct Identity(u64);
    impl Hasher for Identity {
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
        }
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
        }
    }
    let mut hasher = Identity(0);
    id.hash(&mut hasher);
    (hasher.finish() >> shift) as usize
}
