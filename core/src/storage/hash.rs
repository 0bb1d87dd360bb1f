//! A hash of simulation state that is the same on every platform.

use std::hash::Hasher;

use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

use crate::model::{Leaf, Model, RecordShape, RecordView, View, undeclared};
use crate::schema::plain::{Entity, Record, bytes_of};

/// Hashes values in fixed widths, with every NaN made the same, since their bits vary by
/// platform. It never allocates.
pub struct StateHasher<'a> {
    model: &'a Model,
    raw: RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>,
}

impl<'a> StateHasher<'a> {
    /// A hasher for values of this model.
    pub fn new(model: &'a Model) -> Self {
        Self { model, raw: RawHasher::new(SecretBuffer::default()) }
    }

    /// The hash of all that was written.
    pub fn finish(&self) -> u64 {
        self.raw.finish()
    }

    /// Writes a number.
    pub fn number(&mut self, number: u64) {
        self.raw.write(&number.to_le_bytes());
    }

    /// Writes a float.
    pub fn float(&mut self, number: f32) {
        self.number(if number.is_nan() { u64::MAX } else { number.to_bits().into() });
    }

    /// Writes bytes that hold no float.
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.raw.write(bytes);
    }

    /// Writes a handle.
    pub fn entity(&mut self, entity: Entity) {
        self.raw.write(bytes_of(&entity));
    }

    /// Writes a value of a type that was declared as a record.
    pub fn declared<T: Record>(&mut self, value: &T) {
        let Some(shape) = self.model.shape_of::<T>() else { undeclared::<T>("resource(value)") };
        let value = View::new(self.model, shape, bytes_of(value));
        self.canonical(value.bytes(), |visit| value.leaves(Leaf::FLOAT, &mut |it| visit(it)));
    }

    fn record(&mut self, record: &RecordShape, bytes: &[u8]) {
        let fields = RecordView::new(self.model, record, bytes);
        self.canonical(bytes, |visit| fields.leaves(Leaf::FLOAT, &mut |it| visit(it)));
    }

    /// Writes a value's bytes, with all bits set in place of each NaN among the floats that `find` visits.
    fn canonical(&mut self, bytes: &[u8], find: impl FnOnce(&mut dyn FnMut(View<'_, '_>))) {
        let mut written = 0;
        find(&mut |value| {
            for nan in value.nans() {
                self.raw.write(&bytes[written..nan.start]);
                self.raw.write(&[0xff; 8][..nan.len()]);
                written = nan.end;
            }
        });
        self.raw.write(&bytes[written..]);
    }

    /// Writes whole blocks of rows at once, unless they might hold a NaN.
    pub(super) fn rows(&mut self, record: &RecordShape, bytes: &[u8]) {
        // Any NaN has an aligned word with these bits set.
        const EXPONENT: u32 = 0x7f80_0000;
        let suspect = |word: &[u8; 4]| u32::from_le_bytes(*word) & EXPONENT == EXPONENT;
        for block in bytes.chunks(record.size.max(1) * 256) {
            if record.can_hold(Leaf::FLOAT)
                && block.as_chunks().0.iter().fold(false, |any, word| any | suspect(word))
            {
                block.chunks_exact(record.size).for_each(|row| self.record(record, row));
            } else {
                self.raw.write(block);
            }
        }
    }
}
