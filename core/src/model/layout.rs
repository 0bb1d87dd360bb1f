//! Places every byte of every type, by C's rules.
#![warn(clippy::wildcard_enum_match_arm)]

use std::any::TypeId;
use std::collections::{BTreeMap, VecDeque};

use super::reference::Leaf;
use super::scalar::{EnumShape, Floats, Integer, Scalar, TextLimits};
use super::shape::{Field, Form, PoolShape, RecordShape, Shape, Structure, UnionShape};
use crate::schema::id_index::{IdIndex, SchemaIndex};
use crate::schema::plain::{Native, Span, Text};
use crate::schema::{Property, RecordSchema, Schema, Type, TypeSchema, Vector};

const MAX_SIZE: usize = 1 << 20;
const MAX_INLINE_DEPTH: usize = 32;
/// Variants share their bytes, so a small union of unions could make a walk over its type take years.
const MAX_INLINE_FIELDS: usize = 1 << 22;

/// The Rust types of one of a schema's lists, by id.
pub(super) type Natives<'a> = BTreeMap<&'a str, &'a Native>;

pub(super) struct Layouter<'a> {
    schema: &'a Schema,
    index: &'a SchemaIndex,
    /// The named types. `None` unless the schema came straight from Rust types, and can be trusted to match them.
    natives: Option<&'a Natives<'a>>,
    pub records: Vec<RecordShape>,
    /// For each record, its fields and those of every record and variant in its bytes.
    inline_fields: Vec<usize>,
    pub unions: Vec<UnionShape>,
    pub pools: Vec<PoolShape>,
    /// Each finished type, with how many records deep it goes.
    named: BTreeMap<&'a str, (Shape, usize)>,
    /// Pools whose items wait until the type that holds them is finished, since they may be that type.
    waiting: VecDeque<(usize, Item<'a>)>,
    /// How many records and arrays enclose the type in hand.
    depth: usize,
    /// The greatest depth that has been reached inside the named type in hand.
    deepest: usize,
}

enum Item<'a> {
    Property(&'a Property),
    Named(&'a str),
}

/// A shape that is not a record or a union. Those take their leaves from their fields.
fn shape(size: usize, align: usize, form: Form) -> Shape {
    let mut shape = Shape { size, align, form, leaves: Leaf::empty() };
    shape.leaves = match shape.structure() {
        Structure::Scalar(scalar) => scalar.floats().map_or(Leaf::empty(), |_| Leaf::FLOAT),
        Structure::Reference(target) => target.leaf(),
        Structure::Sequence(sequence) => sequence.item.leaves,
        Structure::Optional(inner) => inner.leaves,
        Structure::Record(_) | Structure::Union(_) => Leaf::empty(),
    };
    shape
}

fn scalar(size: usize, align: usize, scalar: Scalar) -> Shape {
    shape(size, align, Form::Scalar(scalar))
}

/// A scalar that is aligned to its own width.
fn number(bits: u32, number: Scalar) -> Shape {
    scalar(bits as usize / 8, bits as usize / 8, number)
}

fn span(form: Form) -> Shape {
    shape(size_of::<Span>(), align_of::<Span>(), form)
}

fn bounded(size: Option<usize>, what: &str) -> Result<usize, String> {
    size.filter(|&size| size <= MAX_SIZE)
        .ok_or_else(|| format!("{what} takes more than {MAX_SIZE} bytes; use a list"))
}

impl<'a> Layouter<'a> {
    pub fn new(
        schema: &'a Schema,
        index: &'a SchemaIndex,
        natives: Option<&'a Natives<'a>>,
    ) -> Self {
        let byte = number(8, Scalar::Integer(Integer { signed: false, min: 0, max: 255 }));
        let text = PoolShape { item: byte, native: None };
        Self {
            schema,
            index,
            natives,
            records: Vec::new(),
            inline_fields: Vec::new(),
            unions: Vec::new(),
            pools: vec![text],
            named: BTreeMap::new(),
            waiting: VecDeque::new(),
            depth: 0,
            deepest: 0,
        }
    }

    /// Lays out a component or a table's record, and all that it holds.
    pub fn root(
        &mut self,
        record: &'a RecordSchema,
        natives: &Natives<'_>,
    ) -> Result<usize, String> {
        let index = self.record(record)?;
        if let Some(native) = natives.get(&*record.name.id) {
            agrees(native, self.records[index].size)?;
            self.records[index].rule = native.rule.clone();
        }
        self.fill_pools()?;
        Ok(index)
    }

    /// Lays out a named type that nothing may have referred to.
    pub fn root_type(&mut self, id: &'a str) -> Result<Shape, String> {
        let shape = self.named(id)?;
        self.fill_pools()?;
        Ok(shape)
    }

    fn fill_pools(&mut self) -> Result<(), String> {
        while let Some((pool, item)) = self.waiting.pop_front() {
            let item = match item {
                Item::Property(property) => self.property(property)?,
                Item::Named(id) => self.named(id)?,
            };
            self.pools[pool].item = require_some_bytes(item)?;
        }
        Ok(())
    }

    fn record(&mut self, record: &'a RecordSchema) -> Result<usize, String> {
        let mut end = 0usize;
        let mut align = 1;
        let mut fields = Vec::new();
        let record_id = &record.name.id;
        for property in &record.properties {
            let id = &property.name.id;
            let shape =
                self.property(property).map_err(|why| format!("in `{record_id}.{id}`: {why}"))?;
            if shape.size == 0 {
                return Err(format!("`{record_id}.{id}` holds nothing; remove it"));
            }
            let offset = end.next_multiple_of(shape.align);
            end = bounded(offset.checked_add(shape.size), &format!("`{record_id}`"))?;
            align = align.max(shape.align);
            let name = property.name.clone();
            fields.push(Field { name, offset, shape, default: property.default.clone() });
        }
        let inline_fields = fields.iter().map(|field| 1 + self.fields_inside(&field.shape));
        let inline_fields = inline_fields.fold(0, usize::saturating_add);
        if inline_fields > MAX_INLINE_FIELDS {
            return Err(format!(
                "with every variant counted, `{}` holds more than {MAX_INLINE_FIELDS} fields; box a union",
                record.name.id
            ));
        }
        self.inline_fields.push(inline_fields);
        let size = end.next_multiple_of(align);
        let mut retired = record.retired.clone();
        retired.sort();
        self.records.push(RecordShape {
            name: record.name.clone(),
            size,
            align,
            leaves: fields.iter().map(|field| field.shape.leaves).collect(),
            fields,
            is_tuple: record.tuple,
            flattened: record.properties.iter().position(|property| property.flatten),
            retired,
            index: IdIndex::new(record.properties.iter().map(|property| &property.name)),
            rule: None,
        });
        Ok(self.records.len() - 1)
    }

    fn fields_inside(&self, shape: &Shape) -> usize {
        match shape.structure() {
            Structure::Scalar(_) | Structure::Reference(_) => 0,
            Structure::Record(record) => self.inline_fields[record],
            Structure::Union(union) => {
                let variants = self.unions[union].variants.iter();
                variants.map(|&variant| 1 + self.inline_fields[variant]).sum()
            }
            Structure::Sequence(sequence) => self.fields_inside(sequence.item),
            Structure::Optional(inner) => self.fields_inside(inner),
        }
    }

    fn named(&mut self, id: &'a str) -> Result<Shape, String> {
        let height = self.named.get(id).map_or(1, |&(_, height)| height);
        if self.depth + height > MAX_INLINE_DEPTH {
            return Err(format!(
                "`{id}` makes records nest more than {MAX_INLINE_DEPTH} deep; box one of them"
            ));
        }
        let deepest_outside = self.deepest.max(self.depth + height);
        if let Some((shape, _)) = self.named.get(id) {
            self.deepest = deepest_outside;
            return Ok(shape.clone());
        }
        let named = self.index.types.find(id).ok_or_else(|| format!("unknown type `{id}`"))?;
        let named = &self.schema.types[named];
        let native = self.native(id);
        self.depth += 1;
        self.deepest = self.depth;
        let shape = if named.variants.is_empty() {
            let index = self.record(&named.record)?;
            let record = &mut self.records[index];
            record.rule = native.and_then(|native| native.rule.clone());
            let RecordShape { size, align, leaves, .. } = *record;
            Shape { size, align, form: Form::Record(index), leaves }
        } else {
            self.union(named)?
        };
        self.depth -= 1;
        native.map_or(Ok(()), |native| agrees(native, shape.size))?;
        self.named.insert(id, (shape.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(deepest_outside);
        Ok(shape)
    }

    fn native(&self, id: &str) -> Option<&'a Native> {
        self.natives?.get(id).copied()
    }

    fn union(&mut self, named: &'a TypeSchema) -> Result<Shape, String> {
        let variants = named.variants.iter().map(|variant| self.record(variant));
        let variants = variants.collect::<Result<Vec<_>, _>>()?;
        let records = variants.iter().map(|&variant| &self.records[variant]);
        let largest = records.clone().map(|record| record.size).max().unwrap_or(0);
        let align = records.clone().map(|record| record.align).max().unwrap_or(1);
        let leaves = records.map(|record| record.leaves).collect();
        let name = named.record.name.clone();
        self.unions.push(UnionShape { name, tag: named.tag.clone(), align, variants });
        let size = align + largest.next_multiple_of(align);
        Ok(Shape { size, align, form: Form::Union(self.unions.len() - 1), leaves })
    }

    fn pool(&mut self, item: Item<'a>, native: Option<TypeId>) -> usize {
        self.waiting.push_back((self.pools.len(), item));
        self.pools.push(PoolShape { item: span(Form::Text(TextLimits::default())), native });
        self.pools.len() - 1
    }

    /// The items of an array or a small list, which lie one level deeper in the same bytes.
    fn inline_items(&mut self, items: &'a Property) -> Result<Box<Shape>, String> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > MAX_INLINE_DEPTH {
            return Err(format!(
                "arrays and records nest more than {MAX_INLINE_DEPTH} deep; use a list"
            ));
        }
        let item = require_some_bytes(self.property(items)?)?;
        self.depth -= 1;
        Ok(Box::new(item))
    }

    fn property(&mut self, property: &'a Property) -> Result<Shape, String> {
        let value = self.value(property)?;
        Ok(if property.optional {
            shape(value.size + value.align, value.align, Form::Optional(value.into()))
        } else {
            value
        })
    }

    fn value(&mut self, property: &'a Property) -> Result<Shape, String> {
        let index = self.index;
        let typed = self.natives.is_some();
        let native = |items: &Property| items.native.filter(|_| typed);
        let components =
            |ids: &[String]| ids.iter().filter_map(|id| index.components.find(id)).collect();
        Ok(match &property.ty {
            Type::Boolean => number(8, Scalar::Boolean),
            Type::Integer { bits, signed, range } => {
                let (min, max) = range.integers(*bits, *signed);
                number(*bits, Scalar::Integer(Integer { signed: *signed, min, max }))
            }
            Type::Number { bits, range } => {
                number(*bits, Scalar::Floats(Floats::new(1, *bits, range)))
            }
            Type::Vector { sort, range } => {
                let (lanes, align) = match sort {
                    Vector::Vec2 => (2, 4),
                    Vector::Vec3 => (3, 4),
                    Vector::Vec4 | Vector::Quat => (4, 16),
                };
                scalar(lanes * 4, align, Scalar::Floats(Floats::new(lanes, 32, range)))
            }
            Type::Uuid => scalar(16, 1, Scalar::Uuid),
            Type::String { length, pattern, capacity } => {
                let limits = TextLimits { length: *length, pattern: pattern.clone() };
                match capacity {
                    Some(capacity) => scalar(1 + *capacity as usize, 1, Scalar::SmallText(limits)),
                    None => span(Form::Text(limits)),
                }
            }
            Type::Enum { choices } => number(
                if choices.len() <= 256 { 8 } else { 16 },
                Scalar::Enum(EnumShape::new(choices)),
            ),
            Type::Entity { requires } => {
                shape(8, 4, Form::Entity { requires: components(requires) })
            }
            Type::FarEntity { requires } => {
                shape(8, 4, Form::FarEntity { requires: components(requires) })
            }
            Type::Asset { kind } => shape(4, 4, Form::Asset { kind: kind.clone() }),
            Type::Level => shape(4, 4, Form::Level),
            Type::Definition { of } => {
                let table = index.tables.find(of).ok_or_else(|| format!("unknown table `{of}`"))?;
                shape(4, 4, Form::Definition { table })
            }
            Type::Record { of, boxed: false } => self.named(of)?,
            Type::Record { of, boxed: true } => span(Form::Boxed {
                pool: self.pool(Item::Named(of), self.native(of).map(|native| native.ty)),
            }),
            Type::List { items, count, unique, capacity: None } => span(Form::List {
                pool: self.pool(Item::Property(items), native(items)),
                count: *count,
                unique: *unique,
            }),
            Type::List { items, count, unique, capacity: Some(capacity) } => {
                let item = self.inline_items(items)?;
                let capacity = *capacity as usize;
                let size = item.align + bounded(item.size.checked_mul(capacity), "it")?;
                let align = item.align;
                let form = Form::SmallList { item, capacity, count: *count, unique: *unique };
                shape(size, align, form)
            }
            Type::Map { items, count } => {
                let pool = self.pool(Item::Property(items), native(items));
                let keys = span(Form::Text(TextLimits::default()));
                self.pools.push(PoolShape { item: keys, native: Some(TypeId::of::<Text>()) });
                span(Form::Map { pool, count: *count })
            }
            Type::Array { items, length } => {
                let item = self.inline_items(items)?;
                let length = *length as usize;
                let size = bounded(item.size.checked_mul(length), "it")?;
                shape(size, item.align, Form::Array { item, length })
            }
        })
    }
}

/// Refuses items that take no bytes, since the size of a pack would not bound their number.
fn require_some_bytes(item: Shape) -> Result<Shape, String> {
    if item.size == 0 {
        Err("the items of a list, map or array must hold at least one value".into())
    } else {
        Ok(item)
    }
}

/// Checks that a Rust type is as large as its shape.
fn agrees(native: &Native, size: usize) -> Result<(), String> {
    let Native { id, size: in_rust, .. } = native;
    if *in_rust == size {
        Ok(())
    } else {
        Err(format!("`{id}` takes {in_rust} bytes in Rust and {size} in a pack"))
    }
}
