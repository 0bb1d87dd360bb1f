//! What a component holds when no level has authored it: a runtime one, one that is spawned from a definition, or any
//! in a spawn from C.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Catalog;
use super::copies::FIRST_DEFAULT;
use crate::convert::{ConvertError, Encoder, encode_items};
use crate::fault::OutOfMemory;
use crate::memory::{try_collect, try_push};
use crate::model::{
    ComponentModel, Field, Model, RecordView, RecordWriter, Shape, SpanType, Structure, Target,
    Writer,
};
use crate::pack::Pools;
use crate::schema::plain::Span;
use crate::schema::value::{MAX_DEPTH, Value};

/// Caps what defaults expand to, since nested ones can grow exponentially.
const MAX_BYTES: usize = 64 << 20;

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
    pub has_no_target: bool,
}

impl StartingValues {
    pub fn of(catalog: &Catalog) -> Result<Self, OutOfMemory> {
        let mut encoder = StartEncoder::new(catalog);
        let values = encoder.components()?;
        encoder.pools.map_or(Ok(()), |pools| catalog.keep_defaults(pools))?;
        Ok(values)
    }

    pub fn get(&self, component: usize) -> &StartingValue {
        static ZEROS: StartingValue =
            StartingValue { bytes: Vec::new(), blanks: Vec::new(), flaw: None };
        self.values.get(component).unwrap_or(&ZEROS)
    }
}

impl StartingValue {
    /// Writes the bytes of one of its fields.
    pub fn fill_part(&self, field: Range<usize>, to: &mut [u8]) {
        match self.bytes.get(field) {
            Some(bytes) => to.copy_from_slice(bytes),
            None => to.fill(0),
        }
    }

    /// Writes it to each of some rows.
    pub fn fill(&self, rows: &mut [u8]) {
        match self.bytes.len() {
            0 => rows.fill(0),
            size => rows.chunks_exact_mut(size).for_each(|row| row.copy_from_slice(&self.bytes)),
        }
    }
}

impl Catalog {
    /// Makes the spans in starting values readable, as building a world does.
    #[doc(hidden)]
    pub fn keep_default_items(&self) -> Result<(), OutOfMemory> {
        StartingValues::of(self).map(drop)
    }
}

struct StartEncoder<'a> {
    catalog: &'a Catalog,
    /// Made when first needed, so that a game in Rust, which has no use for it, loads without allocating it.
    pools: Option<Pools<'a>>,
    /// Where each default's items lie, by its address, so that one that is used twice is stored once.
    stored: BTreeMap<*const Value, Span>,
    bytes_left: usize,
    depth: usize,
    /// Why the default in hand has been refused.
    cause: &'static str,
    blanks: Vec<Blank>,
    /// Whether what is being written lies in a union, where choosing another variant does away with it.
    is_in_union: bool,
    failure: Result<(), OutOfMemory>,
}

const NOT_FOUND: &str = "its default is not valid, or names what the content does not have";
const TOO_LARGE: &str = "the schema's defaults take more than 64 MiB";

impl<'a> StartEncoder<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            pools: None,
            stored: BTreeMap::new(),
            bytes_left: MAX_BYTES,
            depth: 0,
            cause: NOT_FOUND,
            blanks: Vec::new(),
            is_in_union: false,
            failure: Ok(()),
        }
    }

    fn components(&mut self) -> Result<StartingValues, OutOfMemory> {
        let model = self.model();
        let mut values = Vec::new();
        for (index, component) in model.components().iter().enumerate() {
            if !component.follows && (component.kinds.is_empty() || !self.needs_value(component)) {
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
        let is_more_than_zeros =
            |field: &Field| field.default.is_some() || self.must_name(&field.shape);
        !self.model().is_typed()
            || (component.runtime && component.record.fields.iter().any(is_more_than_zeros))
    }

    /// Whether a value can hold, in its own bytes, a reference that cannot be empty.
    fn must_name(&self, shape: &Shape) -> bool {
        let model = self.model();
        let any = |fields: &[Field]| fields.iter().any(|field| self.must_name(&field.shape));
        match shape.structure() {
            Structure::Scalar(_) => false,
            Structure::Reference(target) => !target.can_be_empty(),
            Structure::Record(record) => any(&model.records()[record].fields),
            Structure::Union(union) => model.variants(union).any(|variant| any(&variant.fields)),
            Structure::Sequence(sequence) => self.must_name(sequence.item),
            Structure::Optional(inner) => self.must_name(inner),
        }
    }

    fn component(&mut self, component: &'a ComponentModel) -> Result<StartingValue, OutOfMemory> {
        let record = &component.record;
        let mut value = StartingValue::default();
        if record.size == 0 || self.spend(record.size).is_err() {
            value.flaw = (record.size > 0).then_some((0, self.cause));
            return Ok(value);
        }
        value.bytes = try_collect(std::iter::repeat_n(0, record.size))?;
        let mut to = RecordWriter::new(self.model(), record, &mut value.bytes);
        // `Commands::inherit` gives these their values.
        let inherits = component.inherits.as_ref().filter(|_| self.model().is_typed());
        let is_given = |index| inherits.is_some_and(|it| it.covers(index) || it.source == index);
        for (index, field) in record.fields.iter().enumerate().filter(|&(at, _)| !is_given(at)) {
            self.cause = NOT_FOUND;
            if self.field(field, index, to.field(field)).is_err() {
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
        let row = inherits.definition(RecordView::new(self.model(), record, &value.bytes));
        let row = row.filter(|_| record.fields[inherits.source].default.is_some());
        let table = self.catalog.raw_table(inherits.table);
        let Some(definition) = row.and_then(|row| table.row(row)) else { return };
        inherits.copy(record, definition, &mut value.bytes, |_| true);
        value.blanks.retain(|blank| !inherits.covers(blank.field));
    }

    /// Writes a field that is, or lies in, the component's field with the index `outer`.
    fn field(
        &mut self,
        field: &'a Field,
        outer: usize,
        to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        match &field.default {
            Some(default) => self.encode(default, to),
            None => self.without_default(outer, to),
        }
    }

    fn without_default(
        &mut self,
        outer: usize,
        mut to: Writer<'a, '_>,
    ) -> Result<(), ConvertError> {
        match to.shape.structure() {
            Structure::Record(_) => self.members(outer, to.fields()),
            Structure::Union(_) => {
                let was_in_union = std::mem::replace(&mut self.is_in_union, true);
                let written = self.members(outer, to.fields());
                self.is_in_union = was_in_union;
                written
            }
            Structure::Sequence(sequence) if sequence.is_fixed => {
                to.items().try_for_each(|item| self.without_default(outer, item))
            }
            Structure::Reference(target) if !target.can_be_empty() => {
                let has_no_target = self.has_none(target) && !self.is_in_union;
                let blank = Blank { field: outer, bytes: to.view().range(), has_no_target };
                self.failure = self.failure.and(try_push(&mut self.blanks, blank));
                Ok(())
            }
            Structure::Scalar(_)
            | Structure::Reference(_)
            | Structure::Sequence(_)
            | Structure::Optional(_) => Ok(()),
        }
    }

    /// Whether the content has nothing that a reference could name.
    fn has_none(&self, target: Target) -> bool {
        match target {
            Target::Definition { table } => self.catalog.raw_table(table).rows().len() == 0,
            Target::Asset => self.catalog.assets().len() == 0,
            Target::Entity | Target::FarEntity | Target::Level | Target::Span(_) => false,
        }
    }

    /// Writes the fields of a record that has no default of its own.
    fn members(&mut self, outer: usize, mut to: RecordWriter<'a, '_>) -> Result<(), ConvertError> {
        to.record.fields.iter().try_for_each(|field| {
            // A Rust record's defaults are often meant for content, and games rely on its zeros here.
            if self.model().is_typed() && !self.must_name(&field.shape) {
                return Ok(());
            }
            self.field(field, outer, to.field(field))
        })
    }

    fn refuse(&mut self, cause: &'static str) -> ConvertError {
        self.cause = cause;
        cause.into()
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ConvertError> {
        self.bytes_left =
            self.bytes_left.checked_sub(bytes).ok_or_else(|| self.refuse(TOO_LARGE))?;
        Ok(())
    }

    fn store(&mut self, value: &Value, ty: SpanType) -> Result<Span, ConvertError> {
        let items =
            encode_items(self, value, ty, |this, len| this.spend(len).map(|()| vec![0; len]))?;
        items.keys.iter().try_for_each(|key| self.spend(key.len()))?;
        let model = self.model();
        let pools =
            self.pools.get_or_insert_with(|| Pools::with_first_source(model, FIRST_DEFAULT.into()));
        pools.push_with_keys(ty, &items.bytes, &items.keys).ok_or_else(|| self.refuse(TOO_LARGE))
    }
}

impl<'a> Encoder<'a> for StartEncoder<'a> {
    fn model(&self) -> &'a Model {
        &self.catalog.model
    }

    fn write_key(&self, key: &str, to: Writer<'_, '_>) -> Option<()> {
        self.catalog.write_key(key, to)
    }

    fn store_default(&mut self, value: &Value, ty: SpanType) -> Result<Span, ConvertError> {
        if self.model().is_typed() {
            // A save could not say where it came from.
            return Err(self.refuse(
                "a `Text`, `List`, `Map` or `Nested` lies in the catalog, so unless a level gives it, its default must be empty; set it in the recipe or the definition",
            ));
        } else if self.depth == MAX_DEPTH {
            return Err(self.refuse("its default has no end"));
        } else if let Some(&span) = self.stored.get(&std::ptr::from_ref(value)) {
            return Ok(span);
        }
        self.depth += 1;
        let span = self.store(value, ty);
        self.depth -= 1;
        span.inspect(|&span| _ = self.stored.insert(value, span))
    }
}
