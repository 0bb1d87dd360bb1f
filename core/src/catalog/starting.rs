//! What a component holds when no level has authored it: a runtime one, or any in a spawn from C.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Catalog;
use crate::convert::{Convert, Flaw, INVALID};
use crate::fault::OutOfMemory;
use crate::memory::{Region, try_collect, try_push, try_vec};
use crate::model::{ComponentModel, Field, Form, Model, RecordShape, Shape, TEXT_POOL};
use crate::schema::plain::{Span, bytes_of};
use crate::schema::value::{MAX_DEPTH, Value};

/// The `source` of a span in the first pool of defaults. No blob has a number so high.
const FIRST_SOURCE: u32 = 0xf000_0000;
/// Defaults can make a small schema stand for a great deal.
const MOST_BYTES: usize = 64 << 20;

/// The starting value of each component that a kind has.
#[derive(Default)]
pub(crate) struct StartingValues {
    /// By component. It is empty if every value is zeros, and has no blank.
    values: Vec<StartingValue>,
}

#[derive(Default)]
pub(crate) struct StartingValue {
    /// Empty if it is all zeros, and no field has a default.
    pub bytes: Vec<u8>,
    /// In the order that they lie in.
    pub blanks: Vec<Blank>,
    /// A field whose default cannot be used, and why.
    pub flaw: Option<(usize, &'static str)>,
}

/// A reference that has no default and is not optional. Its zeros would name the first of its sort.
pub(crate) struct Blank {
    /// The component's field that holds it.
    pub field: usize,
    pub bytes: Range<usize>,
    /// Whether it must be set, and the content has nothing that it could name.
    pub is_hopeless: bool,
}

impl StartingValues {
    pub fn of(catalog: &Catalog) -> Result<Self, OutOfMemory> {
        Writer::new(catalog).components()
    }

    pub fn get(&self, component: usize) -> &StartingValue {
        static ZEROS: StartingValue =
            StartingValue { bytes: Vec::new(), blanks: Vec::new(), flaw: None };
        self.values.get(component).unwrap_or(&ZEROS)
    }
}

impl StartingValue {
    /// Writes it to each of some rows.
    pub fn fill(&self, rows: &mut [u8]) {
        match self.bytes.len() {
            0 => rows.fill(0),
            size => rows.chunks_exact_mut(size).for_each(|row| row.copy_from_slice(&self.bytes)),
        }
    }
}

/// The text, lists, maps and boxed records that starting values lead to, which no pack holds.
#[doc(hidden)]
pub struct DefaultItems {
    /// Each pool that has items, by its spans' source, with the size of an item.
    pools: Vec<(u32, Region, usize)>,
}

impl DefaultItems {
    /// The spans in the starting values of this catalog lead here.
    pub fn of(catalog: &Catalog) -> Result<Self, OutOfMemory> {
        let mut writer = Writer::new(catalog);
        writer.components()?;
        let mut pools = try_vec(writer.pools.len())?;
        for (pool, items) in writer.pools {
            let mut aligned = Region::new(items.len())?;
            aligned.copy_from_slice(&items);
            let size = catalog.model.pools()[pool].item.size;
            pools.push((FIRST_SOURCE + pool as u32, aligned, size));
        }
        Ok(Self { pools })
    }

    /// The bytes of a span's items, if it leads here.
    pub fn get(&self, span: Span) -> Option<&[u8]> {
        let (_, items, size) = self.pools.iter().find(|pool| pool.0 == span.source)?;
        items.get(span.bytes(*size)?)
    }
}

struct Writer<'a> {
    catalog: &'a Catalog,
    pools: BTreeMap<usize, Vec<u8>>,
    /// Where each default's items lie, by its address, so that one that is used twice is kept once.
    kept: BTreeMap<*const Value, Span>,
    bytes_left: usize,
    depth: usize,
    /// Why the default in hand has been refused.
    cause: &'static str,
    blanks: Vec<Blank>,
    /// Whether what is being written lies in a union, where choosing another variant does away with it.
    is_in_union: bool,
    failure: Result<(), OutOfMemory>,
}

impl<'a> Writer<'a> {
    const NOT_FOUND: &'static str =
        "its default is not valid, or names what the content does not have";

    fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            pools: BTreeMap::new(),
            kept: BTreeMap::new(),
            bytes_left: MOST_BYTES,
            depth: 0,
            cause: Self::NOT_FOUND,
            blanks: Vec::new(),
            is_in_union: false,
            failure: Ok(()),
        }
    }

    fn components(&mut self) -> Result<StartingValues, OutOfMemory> {
        let model = self.old_model();
        let mut values = Vec::new();
        for (index, component) in model.components().iter().enumerate() {
            if !self.needs_value(component)
                || model.kinds().iter().all(|kind| !kind.components.contains(&index))
            {
                continue;
            }
            if values.is_empty() {
                values = try_collect(model.components().iter().map(|_| StartingValue::default()))?;
            }
            values[index] = self.component(component)?;
        }
        Ok(StartingValues { values })
    }

    /// Rust code gives every field of what it spawns, so its authored components need none.
    fn needs_value(&self, component: &ComponentModel) -> bool {
        let model = self.old_model();
        let record = &component.record;
        let is_more_than_zeros = || {
            record.fields.iter().any(|field| field.default.is_some())
                || model.record_can_hold(record, Form::has_no_empty_value)
        };
        !model.is_typed() || (component.runtime && is_more_than_zeros())
    }

    fn component(&mut self, component: &'a ComponentModel) -> Result<StartingValue, OutOfMemory> {
        let record = &component.record;
        let mut value = StartingValue::default();
        if record.size == 0 || self.spend(record.size).is_err() {
            value.flaw = (record.size > 0).then_some((0, self.cause));
            return Ok(value);
        }
        value.bytes = try_collect(std::iter::repeat_n(0, record.size))?;
        for (index, field) in record.fields.iter().enumerate() {
            self.cause = Self::NOT_FOUND;
            if self.field(field, index, &mut value.bytes, field.offset).is_err() {
                value.flaw.get_or_insert((index, self.cause));
            }
        }
        value.blanks = std::mem::take(&mut self.blanks);
        self.inherit(component, &mut value);
        let has_default = record.fields.iter().any(|field| field.default.is_some());
        if !has_default && value.bytes.iter().all(|&byte| byte == 0) {
            value.bytes = Vec::new();
        }
        self.failure.map(|()| value)
    }

    /// If a component names a definition by default, it takes that one's fields, as an entity of a level would.
    fn inherit(&self, component: &ComponentModel, value: &mut StartingValue) {
        let record = &component.record;
        let Some(inherits) = &component.inherits else { return };
        let row = inherits.definition(record, &value.bytes);
        let row = row.filter(|_| record.fields[inherits.source].default.is_some());
        let table = self.catalog.raw_table(inherits.table);
        let Some(definition) = row.and_then(|row| table.row(row)) else { return };
        for (field, offset) in record.fields.iter().zip(&inherits.offsets) {
            if let Some(offset) = *offset {
                value.bytes[field.range()]
                    .copy_from_slice(&definition[offset..][..field.shape.size]);
            }
        }
        value.blanks.retain(|blank| inherits.offsets[blank.field].is_none());
    }

    /// Writes a field at `at` in a component's bytes. It is, or lies in, that component's field `outer`.
    fn field(
        &mut self,
        field: &'a Field,
        outer: usize,
        bytes: &mut [u8],
        at: usize,
    ) -> Result<(), Flaw> {
        match &field.default {
            Some(default) => {
                self.encode(default, &field.shape, &mut bytes[at..][..field.shape.size])
            }
            None => self.without_default(&field.shape, outer, bytes, at),
        }
    }

    fn without_default(
        &mut self,
        shape: &'a Shape,
        outer: usize,
        bytes: &mut [u8],
        at: usize,
    ) -> Result<(), Flaw> {
        let model = self.old_model();
        match &shape.form {
            Form::Record(record) => self.members(&model.records()[*record], outer, bytes, at),
            Form::Union(union) => {
                let (variant, offset) = model.variant(*union, 0);
                let was_in_union = std::mem::replace(&mut self.is_in_union, true);
                let written = self.members(variant, outer, bytes, at + offset);
                self.is_in_union = was_in_union;
                written
            }
            Form::Array { item, length } => (0..*length).try_for_each(|index| {
                self.without_default(item, outer, bytes, at + index * item.size)
            }),
            form if form.has_no_empty_value() => {
                let has_none = match *form {
                    Form::Definition { table } => self.catalog.raw_table(table).rows().len() == 0,
                    Form::Asset { .. } => self.catalog.assets().len() == 0,
                    _ => false,
                };
                let is_hopeless = has_none && !self.is_in_union;
                let blank = Blank { field: outer, bytes: at..at + shape.size, is_hopeless };
                self.failure = self.failure.and(try_push(&mut self.blanks, blank));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Writes the fields of a record that has no default of its own.
    fn members(
        &mut self,
        record: &'a RecordShape,
        outer: usize,
        bytes: &mut [u8],
        at: usize,
    ) -> Result<(), Flaw> {
        let model = self.old_model();
        record.fields.iter().try_for_each(|field| {
            // A Rust record's defaults are often meant for content, and games rely on its zeros here.
            if model.is_typed() && !model.can_hold(&field.shape, Form::has_no_empty_value) {
                return Ok(());
            }
            self.field(field, outer, bytes, at + field.offset)
        })
    }

    fn refuse<T>(&mut self, cause: &'static str) -> Result<T, Flaw> {
        self.cause = cause;
        Err(cause.into())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Flaw> {
        match self.bytes_left.checked_sub(bytes) {
            Some(left) => self.bytes_left = left,
            None => return self.refuse("the schema's defaults take more than 64 MiB"),
        }
        Ok(())
    }

    fn keep(&mut self, pool: usize, items: &[u8]) -> Span {
        if items.is_empty() {
            return Span::default();
        }
        let size = self.old_model().pools()[pool].item.size;
        let kept = self.pools.entry(pool).or_default();
        let start = (kept.len() / size) as u32;
        kept.extend_from_slice(items);
        Span { source: FIRST_SOURCE + pool as u32, start, len: (items.len() / size) as u32 }
    }

    fn keep_text(&mut self, text: &str) -> Result<Span, Flaw> {
        self.spend(text.len()).map(|()| self.keep(TEXT_POOL, text.as_bytes()))
    }

    fn encode_all(&mut self, pool: usize, values: &[&Value]) -> Result<Vec<u8>, Flaw> {
        let item = &self.old_model().pools()[pool].item;
        self.spend(values.len().saturating_mul(item.size))?;
        let mut items = vec![0; values.len() * item.size];
        for (value, to) in values.iter().zip(items.chunks_exact_mut(item.size)) {
            self.encode(value, item, to)?;
        }
        Ok(items)
    }

    fn span(&mut self, value: &Value, form: &Form) -> Result<Span, Flaw> {
        let (pool, items) = match (form, value) {
            (Form::Text(_), Value::Text(text)) => return self.keep_text(text),
            (&Form::Boxed { pool }, _) => (pool, self.encode_all(pool, &[value])?),
            (&Form::List { pool, .. }, Value::List(items)) => {
                (pool, self.encode_all(pool, &Vec::from_iter(items))?)
            }
            (&Form::Map { pool, .. }, Value::Object(members)) => {
                let sorted = BTreeMap::from_iter(members.iter().map(|(key, value)| (key, value)));
                let items = self.encode_all(pool, &Vec::from_iter(sorted.values().copied()))?;
                let keys = sorted.keys().map(|key| self.keep_text(key));
                let keys = keys.collect::<Result<Vec<_>, _>>()?;
                self.keep(pool + 1, bytemuck::cast_slice(&keys));
                (pool, items)
            }
            _ => return Err(INVALID.into()),
        };
        Ok(self.keep(pool, &items))
    }
}

/// Only for the writing of defaults: no value is converted.
impl<'a> Convert<'a> for Writer<'a> {
    fn old_model(&self) -> &'a Model {
        &self.catalog.model
    }

    fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    fn reference(&mut self, _: &Shape, _: &[u8], _: &Shape, _: &mut [u8]) -> Result<(), Flaw> {
        Err(INVALID.into())
    }

    fn default_span(&mut self, value: &Value, shape: &'a Shape, to: &mut [u8]) -> Result<(), Flaw> {
        match (&shape.form, value) {
            (Form::FarEntity { .. }, Value::Text(text)) => {
                to.copy_from_slice(bytes_of(&self.catalog.far_link(text).ok_or(INVALID)?))
            }
            // A save could not say where it came from.
            _ if self.old_model().is_typed() => {
                return self.refuse(
                    "a runtime `Text`, `List`, `Map` or `Nested` lies in the catalog, so its default must be empty; set it in the recipe",
                );
            }
            _ if self.depth == MAX_DEPTH => return self.refuse("its default has no end"),
            (form, _) => {
                let address = std::ptr::from_ref(value);
                self.depth += 1;
                let span = self.kept.get(&address).copied();
                let span = span.map_or_else(|| self.span(value, form), Ok);
                self.depth -= 1;
                self.kept.entry(address).or_insert(span?).write(to);
            }
        }
        Ok(())
    }
}
