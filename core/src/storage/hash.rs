//! A hash of simulation state that is the same on every platform.

use std::hash::Hasher;

use twox_hash::XxHash3_64;
use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

use super::nans::NanScreen;
use crate::model::{Leaf, Model, RecordShape, RecordView, View};
use crate::schema::plain::{Entity, bytes_of};
use crate::values::{AnyValue, StateType};

/// Hashes values in fixed widths, with every NaN made the same, since their bits vary by
/// platform. It never allocates.
pub struct StateHasher<'a> {
    model: &'a Model,
    raw: RawHasher<&'static [u8; DEFAULT_SECRET_LENGTH]>,
    is_version1: bool,
}

/// What a hasher gives for these bytes alone.
#[inline]
pub(super) fn digest_of(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// The same for some values of a record, with every NaN made the same.
#[inline(always)]
pub(super) fn digest_of_values(
    model: &Model,
    record: &RecordShape,
    screen: &NanScreen,
    values: &[u8],
) -> u64 {
    if !screen.suspects(values) {
        return digest_of(values);
    }
    let mut hasher = StateHasher::new(model);
    hasher.rows(record, screen, values);
    hasher.finish()
}

impl<'a> StateHasher<'a> {
    /// A hasher for values of this model.
    pub fn new(model: &'a Model) -> Self {
        Self { model, raw: RawHasher::new(SecretBuffer::default()), is_version1: false }
    }

    /// A hasher that gives what replays of format version 1 hold, in which entities were hashed another way.
    pub fn version1(model: &'a Model) -> Self {
        Self { is_version1: true, ..Self::new(model) }
    }

    pub(super) fn is_version1(&self) -> bool {
        self.is_version1
    }

    /// The model whose values it hashes.
    pub fn model(&self) -> &'a Model {
        self.model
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

    /// Writes a value that is kept outside entities.
    pub fn state(&mut self, ty: &StateType, value: AnyValue<&[u8]>) {
        self.value(ty.view(self.model, value));
    }

    pub(crate) fn value(&mut self, value: View<'_, '_>) {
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

    /// Writes rows of one component. Only one that may hold a NaN is read field by field.
    pub(super) fn rows(&mut self, record: &RecordShape, screen: &NanScreen, bytes: &[u8]) {
        let mut written = 0;
        for (index, row) in bytes.chunks_exact(record.size.max(1)).enumerate() {
            if screen.suspects(row) {
                self.raw.write(&bytes[written..index * row.len()]);
                self.record(record, row);
                written = (index + 1) * row.len();
            }
        }
        self.raw.write(&bytes[written..]);
    }
}
