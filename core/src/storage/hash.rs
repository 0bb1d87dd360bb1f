//! A hash of simulation state that is the same on every platform.

use std::hash::Hasher;

use twox_hash::xxhash3_64::{DEFAULT_SECRET_LENGTH, RawHasher, SecretBuffer};

use super::store::{Store, rows_in};
use crate::model::{Form, Model, RecordShape, Shape, undeclared};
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

    /// Writes a handle.
    pub fn entity(&mut self, entity: Entity) {
        self.raw.write(bytes_of(&entity));
    }

    /// Writes a value of a type that was declared as a record.
    pub fn declared<T: Record>(&mut self, value: &T) {
        let Some(shape) = self.model.shape_of::<T>() else { undeclared::<T>("resource(value)") };
        self.value(shape, bytes_of(value));
    }

    /// Writes a value of this shape.
    fn value(&mut self, shape: &Shape, bytes: &[u8]) {
        let model = self.model;
        match &shape.form {
            Form::Floats(floats) => {
                for lane in bytes.chunks_exact(floats.width) {
                    self.raw.write(if floats.read(lane).is_nan() {
                        &[0xff; 8][..floats.width]
                    } else {
                        lane
                    });
                }
            }
            Form::Record(record) => self.record(&model.records()[*record], bytes),
            Form::Union(union) => {
                let (variant, at) = model.variant(*union, bytes[0]);
                self.raw.write(&bytes[..at]);
                self.record(variant, &bytes[at..]);
            }
            Form::Optional(inner) => {
                self.value(inner, &bytes[..inner.size]);
                self.raw.write(&bytes[inner.size..]);
            }
            Form::Array { item, length } | Form::SmallList { item, capacity: length, .. } => {
                let (len, items) = bytes.split_at(bytes.len() - length * item.size);
                self.raw.write(len);
                items.chunks_exact(item.size).for_each(|bytes| self.value(item, bytes));
            }
            _ => self.raw.write(bytes),
        }
    }

    fn record(&mut self, record: &RecordShape, bytes: &[u8]) {
        let mut end = 0;
        for field in &record.fields {
            self.raw.write(&bytes[end..field.offset]);
            self.value(&field.shape, &bytes[field.range()]);
            end = field.range().end;
        }
        self.raw.write(&bytes[end..]);
    }

    /// Writes whole blocks of rows at once, unless they might hold a NaN.
    fn rows(&mut self, record: &RecordShape, bytes: &[u8]) {
        // Any NaN has an aligned word with these bits set.
        const EXPONENT: u32 = 0x7f80_0000;
        let suspect = |word: &[u8; 4]| u32::from_le_bytes(*word) & EXPONENT == EXPONENT;
        for block in bytes.chunks(record.size.max(1) * 256) {
            if record.align >= 4
                && block.as_chunks().0.iter().fold(false, |any, word| any | suspect(word))
            {
                block.chunks_exact(record.size).for_each(|row| self.record(record, row));
            } else {
                self.raw.write(block);
            }
        }
    }
}

impl Store {
    /// Writes the binding table, then every living entity's handle and components, in iteration order.
    pub fn hash_into(&self, hasher: &mut StateHasher<'_>) {
        let registry = &self.registry;
        registry.bindings.hash(hasher);
        let record = |component: usize| &registry.model.components()[component].record;
        for (index, (table, pending)) in
            registry.tables.iter().zip(&self.pending.tables).enumerate()
        {
            if pending.spare.is_some() {
                // How many spare tables there are is a capacity.
                if pending.minted == 0 {
                    continue;
                }
                self.pending
                    .set_of(registry, index)
                    .for_each(|component| hasher.number(component as u64));
            }
            hasher.number(table.len as u64);
            for slots in table.slots[..table.len].chunks(256) {
                let mut handles = [[0u32; 2]; 256];
                for (handle, &slot) in handles.iter_mut().zip(slots) {
                    *handle = [slot, registry.slots[slot as usize].generation];
                }
                hasher.raw.write(bytemuck::cast_slice(&handles[..slots.len()]));
            }
            for column in &table.columns {
                hasher.rows(record(column.component), &column.bytes[..table.len * column.size]);
            }
            for sparse in &table.sparse {
                let present = &sparse.present[..table.len.div_ceil(64)];
                let size = sparse.column.size;
                hasher.raw.write(bytemuck::cast_slice(present));
                for row in present.iter().enumerate().flat_map(|(at, &word)| rows_in(at, word)) {
                    hasher.rows(
                        record(sparse.column.component),
                        &sparse.column.bytes[row * size..][..size],
                    );
                }
            }
        }
    }
}
