//! Finds the index that was given to a Rust type, in a few instructions.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

use super::fallible::try_collect;
use crate::fault::OutOfMemory;

/// An open-addressed map from types to values. It is never iterated, so the order of
/// `TypeId`s, which differs between builds, reaches no result.
#[derive(Clone, Debug)]
pub(crate) struct TypeMap<V = u32> {
    /// A power of two in length, and at most a quarter full.
    buckets: Vec<Option<(TypeId, V)>>,
}

impl<V> Default for TypeMap<V> {
    fn default() -> Self {
        Self { buckets: Vec::new() }
    }
}

impl<V: Copy> TypeMap<V> {
    /// The value for `T`.
    #[inline(always)]
    pub fn get<T: 'static>(&self) -> Option<V> {
        let wanted = TypeId::of::<T>();
        let mut at = first_bucket(wanted);
        loop {
            at &= self.buckets.len().wrapping_sub(1);
            let (found, value) = (*self.buckets.get(at)?)?;
            if found == wanted {
                return Some(value);
            }
            at += 1;
        }
    }

    /// The same types, with other values.
    pub fn map<W>(&self, convert: impl Fn(V) -> W) -> Result<TypeMap<W>, OutOfMemory> {
        let buckets =
            self.buckets.iter().map(|bucket| bucket.map(|(id, value)| (id, convert(value))));
        Ok(TypeMap { buckets: try_collect(buckets)? })
    }
}

impl FromIterator<(TypeId, usize)> for TypeMap {
    fn from_iter<I: IntoIterator<Item = (TypeId, usize)>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut buckets = vec![None; (entries.len() * 4).next_power_of_two()];
        for (id, index) in entries {
            let mut at = first_bucket(id) % buckets.len();
            while buckets[at].is_some() {
                at = (at + 1) % buckets.len();
            }
            buckets[at] = Some((id, index as u32));
        }
        Self { buckets }
    }
}

/// A `TypeId` is a hash already. For a known type this folds to a constant.
#[inline(always)]
fn first_bucket(id: TypeId) -> usize {
    struct Identity(u64);
    impl Hasher for Identity {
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
    hasher.finish() as usize
}
