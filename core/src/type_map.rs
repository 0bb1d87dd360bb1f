//! Finds the index that was given to a Rust type, in a few instructions.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

/// An open-addressed map from types to indices. It is never iterated, so the order of
/// `TypeId`s, which differs between builds, reaches no result.
#[derive(Clone, Debug, Default)]
pub struct TypeMap {
    /// A power of two in length, and at most a quarter full.
    buckets: Vec<Option<(TypeId, u32)>>,
}

impl TypeMap {
    /// The index of `T`.
    #[inline(always)]
    pub fn get<T: 'static>(&self) -> Option<usize> {
        let wanted = TypeId::of::<T>();
        let mut at = home(wanted);
        loop {
            at &= self.buckets.len().wrapping_sub(1);
            let (found, index) = (*self.buckets.get(at)?)?;
            if found == wanted {
                return Some(index as usize);
            }
            at += 1;
        }
    }
}

impl FromIterator<(TypeId, usize)> for TypeMap {
    fn from_iter<I: IntoIterator<Item = (TypeId, usize)>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut buckets = vec![None; (entries.len() * 4).next_power_of_two()];
        for (id, index) in entries {
            let mut at = home(id) % buckets.len();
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
fn home(id: TypeId) -> usize {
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
