//! Clears the bytes of a value that belong to no field. Hashes and saves need zeros there, and a C compiler leaves them
//! as they happen to be.

use std::ops::Range;

use super::Model;
use super::shape::{RecordShape, Sequence, Shape, Structure};

/// Where the values of one type can have such bytes.
#[derive(Default)]
pub struct Padding {
    size: usize,
    parts: Vec<Part>,
}

enum Part {
    Gap(Range<usize>),
    /// `count` values from `start`.
    Array {
        start: usize,
        count: usize,
        item: Padding,
    },
    /// Items from `start` to `end`, of which the byte at `length` counts those in use.
    Counted {
        length: usize,
        start: usize,
        end: usize,
        item: Padding,
    },
    /// A variant from `start`, with room up to `end`.
    Union {
        tag: usize,
        start: usize,
        end: usize,
        variants: Vec<Padding>,
    },
}

impl Padding {
    /// Finds the padding of a component or a variant.
    pub fn of_record(model: &Model, record: &RecordShape) -> Self {
        let mut padding = Self { size: record.size, parts: Vec::new() };
        padding.add_record(model, record, 0);
        padding
    }

    /// Finds the padding of a value of this shape.
    pub fn of(model: &Model, shape: &Shape) -> Self {
        let mut padding = Self { size: shape.size, parts: Vec::new() };
        padding.add(model, shape, 0);
        padding
    }

    fn add_record(&mut self, model: &Model, record: &RecordShape, at: usize) {
        for (field, gap) in record.gaps() {
            self.add(model, &field.shape, at + field.offset);
            self.add_gap(at + gap.start..at + gap.end);
        }
    }

    fn add_gap(&mut self, gap: Range<usize>) {
        self.parts.extend((!gap.is_empty()).then_some(Part::Gap(gap)));
    }

    fn add(&mut self, model: &Model, shape: &Shape, at: usize) {
        let end = at + shape.size;
        match shape.structure() {
            Structure::Scalar(scalar) if scalar.is_small_text() => {
                let item = Self { size: 1, parts: Vec::new() };
                self.parts.push(Part::Counted { length: at, start: at + 1, end, item });
            }
            Structure::Scalar(_) | Structure::Reference(_) => {}
            Structure::Record(record) => self.add_record(model, &model.records()[record], at),
            Structure::Union(union) => {
                let start = end.min(at + model.unions()[union].align);
                let variants = model.variants(union).map(|it| Self::of_record(model, it)).collect();
                self.add_gap(at + 1..start);
                self.parts.push(Part::Union { tag: at, start, end, variants });
            }
            Structure::Sequence(Sequence { item, capacity, is_fixed: true }) => {
                let item = Some(Self::of(model, item)).filter(|item| !item.is_empty());
                self.parts.extend(item.map(|item| Part::Array {
                    start: at,
                    count: capacity,
                    item,
                }));
            }
            Structure::Sequence(sequence) => {
                let (start, item) = (at + sequence.start(), Self::of(model, sequence.item));
                self.add_gap(at + 1..start);
                self.parts.push(Part::Counted { length: at, start, end, item });
            }
            Structure::Optional(inner) => {
                let (length, item) = (at + inner.size, Self::of(model, inner));
                self.parts.push(Part::Counted { length, start: at, end: length, item });
                self.add_gap(length + 1..end);
            }
        }
    }

    /// Whether there is never anything to clear.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// The bytes of one value.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// Clears it in some values that lie end to end.
    #[inline]
    pub fn clear(&self, values: &mut [u8]) {
        for part in &self.parts {
            values.chunks_exact_mut(self.size).for_each(|value| part.clear(value));
        }
    }
}

impl Part {
    #[inline]
    fn clear(&self, value: &mut [u8]) {
        let (inner, start, count, end) = match *self {
            Self::Gap(ref gap) => return zero(&mut value[gap.clone()]),
            Self::Array { start, count, ref item } => {
                (item, start, count, start + count * item.size)
            }
            Self::Counted { length, start, end, ref item } => {
                (item, start, value[length].into(), end)
            }
            Self::Union { tag, start, end, ref variants } => {
                let Some(variant) = variants.get(usize::from(value[tag])) else { return };
                (variant, start, 1, end)
            }
        };
        if let Some((used, rest)) = value[start..end].split_at_mut_checked(count * inner.size) {
            inner.clear(used);
            zero(rest);
        }
    }
}

/// Most gaps are a few bytes, which are quicker to store than to call for.
#[inline]
fn zero(bytes: &mut [u8]) {
    match bytes.len() {
        0 => {}
        len @ 1..=3 => [0, len / 2, len - 1].into_iter().for_each(|at| bytes[at] = 0),
        _ => bytes.fill(0),
    }
}
