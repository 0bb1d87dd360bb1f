//! A schema with every name resolved to an index and every byte placed.
//!
//! The compiler, the verifier, storage and the hash all interpret one model, so they cannot drift
//! apart. Only this module knows where a tag, a length or a flag lies: everything else reads through a [`View`]
//! and writes through a [`Writer`].
//!
//! Components and tables are indexed in id order, kinds in the order declared.
#![allow(missing_docs)]

mod export;
mod inheritance;
pub(crate) mod lanes;
mod layout;
mod padding;
mod reference;
mod scalar;
mod shape;
mod view;
mod writer;

use std::ops::Range;

pub use inheritance::Inheritance;
use layout::{Layouter, Natives};
pub use padding::Padding;
pub use reference::{Leaf, Reference, SpanSort, SpanType, TEXT_POOL, Target};
pub use scalar::{EnumShape, Floats, Integer, Scalar, TextLimits};
pub(crate) use scalar::{OUT_OF_RANGE, PADDING, is_zero};
pub use shape::{Field, Form, PoolShape, RecordShape, Sequence, Shape, Structure, UnionShape};
pub use view::{Contents, Items, RecordView, View};
pub use writer::{RecordWriter, Writer};

use crate::memory::type_map::TypeMap;
use crate::schema::finding::{Finding, Path, Problem};
use crate::schema::id_index::{IdIndex, SchemaIndex};
use crate::schema::plain::{Component, Declarations, Definition, Native, Record, Rule};
use crate::schema::{ComponentSchema, OnDespawn, Role, Schema, TypeSchema, tokens};

#[derive(Debug)]
pub struct ComponentModel {
    pub record: RecordShape,
    /// Its id, for an error that cannot borrow the model. One with no Rust type is called `any`.
    pub native_id: &'static str,
    /// For a list, a record whose one field is an item.
    pub list_item: Option<RecordShape>,
    pub follows: bool,
    /// The index of the field whose link is indexed, and what becomes of it with its target.
    pub indexed: Option<(usize, OnDespawn)>,
    pub required: bool,
    pub sparse: bool,
    pub runtime: bool,
    pub role: Option<Role>,
    pub inherits: Option<Inheritance>,
    /// Whether a link in content can require it.
    pub link_target: bool,
    /// The kinds that have it, in order.
    pub kinds: Vec<usize>,
}

#[derive(Debug)]
pub struct KindModel {
    pub id: String,
    /// In the order declared, which for a Rust kind is the order of its fields.
    pub components: Vec<usize>,
    native_id: Option<&'static str>,
}

#[derive(Debug)]
pub struct TableModel {
    pub record: RecordShape,
    /// Empty if its rows keep the order that they are written in.
    pub keys: Vec<KeyField>,
    /// Another key by which a record may name its base, besides `$base`.
    pub base_key: Option<String>,
}

/// A schema with each name resolved and each byte placed, which a game hands to the compiler.
// Its fields are private because typed access is sound only while they match the Rust types.
#[derive(Debug)]
pub struct Model {
    schema: Schema,
    fingerprint: u64,
    typed: bool,
    components: Vec<ComponentModel>,
    kinds: Vec<KindModel>,
    tables: Vec<TableModel>,
    types: Vec<Shape>,
    records: Vec<RecordShape>,
    unions: Vec<UnionShape>,
    pools: Vec<PoolShape>,
    stored_pools: usize,
    index: SchemaIndex,
    transform: Option<usize>,
    level_component: Option<usize>,
    required: Vec<usize>,
    sparse: Vec<usize>,
    lists: Vec<usize>,
    has_rules: bool,
    has_nested_rules: bool,
    pub(crate) component_types: TypeMap,
    pub(crate) kind_types: TypeMap,
    pub(crate) table_types: TypeMap,
    record_types: TypeMap,
    pub(crate) level_rules: Vec<Rule>,
}

#[doc(hidden)]
impl Model {
    /// The model of a written schema, which has no Rust types behind it.
    pub fn new(schema: Schema) -> Result<Self, Vec<Finding>> {
        Self::build(Declarations { schema, ..Declarations::default() }, false)
    }

    /// The model of a game's Rust types.
    pub fn declared(declarations: Declarations) -> Result<Self, Vec<Finding>> {
        Self::build(declarations, true)
    }

    fn build(mut declared: Declarations, typed: bool) -> Result<Self, Vec<Finding>> {
        let findings = declared.schema.check();
        if !findings.is_empty() {
            return Err(findings);
        }
        if typed {
            declared.schema.normalise()?;
        }
        declared.schema.sort();
        let mut model = Self::lay_out(declared, typed)
            .map_err(|why| vec![Finding::new(Problem::InvalidSchema, Path::default(), why)])?;
        model.schema.rules |= model.has_rules();
        Ok(model)
    }

    fn lay_out(declared: Declarations, typed: bool) -> Result<Self, String> {
        let schema = &declared.schema;
        // After a caught panic, a Rust type could be taken for another's shape.
        let is_complete = declared.components.len() == schema.components.len()
            && declared.tables.len() == schema.definitions.len()
            && declared.types.len() == schema.types.len()
            && declared.kinds.len() == schema.kinds.len();
        if typed && !is_complete {
            return Err("a declaration was interrupted".into());
        }
        let index = SchemaIndex::new(schema);
        let [native_components, native_kinds, native_tables, native_types] =
            [&declared.components, &declared.kinds, &declared.tables, &declared.types]
                .map(|natives| Natives::from_iter(natives.iter().map(|it| (it.id, it))));
        let mut layouter = Layouter::new(schema, &index, typed.then_some(&native_types));
        let mut tables = Vec::new();
        for table in &schema.definitions {
            let index = layouter.root(&table.record, &native_tables)?;
            let record = layouter.records[index].clone();
            let keys = table.key.iter().filter_map(|id| record.field(id));
            let is_integer = |index: usize| record.fields[index].shape.integer().is_some();
            let keys =
                keys.map(|index| KeyField { index, is_integer: is_integer(index) }).collect();
            tables.push(TableModel { record, keys, base_key: table.base.clone() });
        }
        let has_integer_keys = Vec::from_iter(tables.iter().map(TableModel::has_integer_keys));
        for TableModel { record, keys, .. } in &mut tables {
            for key in keys {
                if let Some(Target::Definition { table }) = record.fields[key.index].shape.target()
                {
                    key.is_integer = has_integer_keys[table];
                }
            }
        }
        let (_, link_targets) = schema.reached_from_content();
        // Authored components sort first, so runtime ones cannot shift the pools that a pack holds.
        let mut components = Vec::new();
        let mut stored_pools = layouter.pools.len();
        for component in &schema.components {
            let index = layouter.root(&component.record, &native_components)?;
            let link_target = link_targets.contains(component.record.name.id.as_str());
            let record = layouter.records[index].clone();
            let inherits =
                component.inherits.as_ref().and_then(|id| Inheritance::new(id, &record, &tables));
            let ComponentSchema { required, sparse, runtime, role, follows, .. } = *component;
            let indexed = component.indexed.as_ref().and_then(|id| record.field(id));
            components.push(ComponentModel {
                native_id: native_components.get(&*record.name.id).map_or("any", |it| it.id),
                list_item: component.list.then(|| record.of_item(&layouter.pools)).flatten(),
                follows,
                indexed: indexed.map(|field| (field, component.on_despawn)),
                record,
                required,
                sparse,
                runtime,
                role,
                inherits,
                link_target,
                kinds: Vec::new(),
            });
            if !component.runtime {
                stored_pools = layouter.pools.len();
            }
        }
        let types = schema.types.iter().map(|named| layouter.root_type(&named.record.name.id));
        let types: Vec<Shape> = types.collect::<Result<_, _>>()?;
        let Layouter { records, unions, pools, .. } = layouter;

        let mut kinds = Vec::new();
        for kind in &schema.kinds {
            let own = kind.components.iter().filter_map(|id| index.components.find(id));
            let own = Vec::from_iter(own);
            own.iter().for_each(|&component| components[component].kinds.push(kinds.len()));
            let native_id = native_kinds.get(&*kind.name.id).map(|native| native.id);
            kinds.push(KindModel { id: kind.name.id.clone(), components: own, native_id });
        }
        let having = |holds: fn(&ComponentSchema) -> bool| {
            (0..components.len()).filter(move |&at| holds(&schema.components[at]))
        };
        let has_rule = |shape: &Shape| matches!(shape.structure(), Structure::Record(at) if records[at].rule.is_some());
        Ok(Self {
            fingerprint: tokens::hash(&schema.stored().to_value()),
            typed,
            kinds,
            transform: having(|it| it.role == Some(Role::Transform)).next(),
            level_component: having(|it| it.level_id.is_some()).next(),
            required: having(|it| it.required).collect(),
            sparse: having(|it| it.sparse).collect(),
            lists: having(|it| it.list).collect(),
            has_rules: !declared.level_rules.is_empty()
                || records.iter().any(|record| record.rule.is_some()),
            has_nested_rules: types.iter().any(has_rule),
            component_types: bind(&index.components, &declared.components),
            kind_types: bind(&index.kinds, &declared.kinds),
            table_types: bind(&index.tables, &declared.tables),
            record_types: bind(&index.types, &declared.types),
            index,
            components,
            tables,
            types,
            records,
            unions,
            pools,
            stored_pools,
            level_rules: declared.level_rules,
            schema: declared.schema,
        })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether it comes from a game's Rust types, and not from a written schema.
    pub fn is_typed(&self) -> bool {
        self.typed
    }

    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn components(&self) -> &[ComponentModel] {
        &self.components
    }

    pub fn kinds(&self) -> &[KindModel] {
        &self.kinds
    }

    /// The id of a kind. In a schema without kinds, every set of components is called `any`.
    pub fn kind_id(&self, group: usize) -> &str {
        self.kinds.get(group).map_or("any", |kind| &kind.id)
    }

    /// As `kind_id`, for an error that cannot borrow the model. A kind with no Rust type is called `any`.
    pub fn native_kind_id(&self, group: usize) -> &'static str {
        self.kinds.get(group).and_then(|kind| kind.native_id).unwrap_or("any")
    }

    pub fn tables(&self) -> &[TableModel] {
        &self.tables
    }

    pub fn records(&self) -> &[RecordShape] {
        &self.records
    }

    pub fn unions(&self) -> &[UnionShape] {
        &self.unions
    }

    /// The fields of a shape that is a record.
    pub fn record_of(&self, shape: &Shape) -> Option<&RecordShape> {
        let Structure::Record(record) = shape.structure() else { return None };
        Some(&self.records[record])
    }

    pub fn union_of(&self, shape: &Shape) -> Option<&UnionShape> {
        let Structure::Union(union) = shape.structure() else { return None };
        Some(&self.unions[union])
    }

    /// The union that gives a table's records their shapes, if they have several.
    pub fn shapes_of(&self, record: &RecordShape) -> Option<&UnionShape> {
        self.union_of(&record.fields[record.flattened?].shape)
    }

    /// A union's variants, in the order of their tags.
    pub fn variants(&self, union: usize) -> impl Iterator<Item = &RecordShape> + Clone {
        self.unions[union].variants.iter().map(|&variant| &self.records[variant])
    }

    /// The tag and fields of the variant that has this id, or had it.
    pub fn variant_successor(&self, union: usize, id: &str) -> Option<(usize, &RecordShape)> {
        self.variants(union).enumerate().find(|(_, variant)| variant.name.answers_to(id))
    }

    /// The shape of the items of a span.
    #[inline]
    pub fn item(&self, span: SpanType) -> &Shape {
        &self.pools[span.pool].item
    }

    /// Visits, in order, the parts of a value that lie at fixed offsets and are not records or arrays.
    pub(crate) fn fixed_parts<'m>(
        &'m self,
        shape: &'m Shape,
        offset: usize,
        visit: &mut impl FnMut(&'m Shape, usize),
    ) {
        match shape.structure() {
            Structure::Record(record) => {
                for field in &self.records[record].fields {
                    self.fixed_parts(&field.shape, offset + field.offset, visit);
                }
            }
            Structure::Sequence(Sequence { item, capacity, is_fixed: true }) => {
                (0..capacity).for_each(|at| self.fixed_parts(item, offset + at * item.size, visit))
            }
            Structure::Scalar(_)
            | Structure::Reference(_)
            | Structure::Union(_)
            | Structure::Sequence(_)
            | Structure::Optional(_) => visit(shape, offset),
        }
    }

    pub fn pools(&self) -> &[PoolShape] {
        &self.pools
    }

    /// How many of the pools a blob holds. The rest belong to runtime-only types.
    pub fn stored_pools(&self) -> usize {
        self.stored_pools
    }

    /// How many low bits of a span's source name the pool; the rest name the blob.
    pub fn pool_bits(&self) -> u32 {
        self.stored_pools.next_power_of_two().trailing_zeros()
    }

    pub fn component(&self, id: &str) -> Option<usize> {
        self.index.components.find(id)
    }

    pub fn kind(&self, id: &str) -> Option<usize> {
        self.index.kinds.find(id)
    }

    pub fn table(&self, id: &str) -> Option<usize> {
        self.index.tables.find(id)
    }

    /// The component that has this id, or had it.
    pub fn component_successor(&self, id: &str) -> Option<usize> {
        self.index.components.successor(id)
    }

    /// The table that has this id, or had it.
    pub fn table_successor(&self, id: &str) -> Option<usize> {
        self.index.tables.successor(id)
    }

    /// The kind that has this id, or had it.
    pub fn kind_successor(&self, id: &str) -> Option<usize> {
        self.index.kinds.successor(id)
    }

    pub fn transform(&self) -> Option<usize> {
        self.transform
    }

    /// The component whose fields make up a whole level file, in a game whose levels have a custom format.
    pub fn level_component(&self) -> Option<usize> {
        self.level_component
    }

    /// The components that every entity has, in order.
    pub fn required_components(&self) -> &[usize] {
        &self.required
    }

    /// The sparse components, in order.
    pub fn sparse_components(&self) -> &[usize] {
        &self.sparse
    }

    /// Those of them that are lists.
    pub fn list_components(&self) -> &[usize] {
        &self.lists
    }

    /// Whether a kind lists a component.
    pub fn kind_has(&self, kind: usize, component: usize) -> bool {
        self.components[component].kinds.binary_search(&kind).is_ok()
    }

    /// The bytes of the transform's X, Y and Z: its vector `position` or `translation`, or else its numbers `x`, `y` and
    /// `z`, or else its first vector of two or three lanes that is no `scale` or `size`, or else its array of 64-bit numbers `position`.
    pub fn position(&self) -> [Option<Range<usize>>; 3] {
        let fields = self.transform().map_or(&[][..], |at| &self.components[at].record.fields);
        let lanes = |field: &Field| field.shape.floats().map_or(0, |floats| floats.lanes);
        let is_named = |field: &&Field| field.name.id == "position";
        // Any array of doubles looks like a `DVec3`, so one counts only by its name.
        let array =
            fields.iter().find(is_named).and_then(|it| Some((it, it.shape.double_lanes()?)));
        let is_extent = |field: &Field| matches!(&*field.name.id, "scale" | "size");
        let mut vectors = fields.iter().filter(|it| (2..=3).contains(&lanes(it)) && !is_extent(it));
        let translation = || vectors.clone().find(|field| field.name.id == "translation");
        let named = vectors.clone().find(is_named).or_else(translation);
        let number = |id| {
            fields.iter().find(|field| field.name.id == id && lanes(field) == 1).map(Field::range)
        };
        let vector = named.or_else(|| vectors.next().filter(|_| number("x").is_none()));
        match vector.map(|it| (it, lanes(it))).or(array.filter(|_| number("x").is_none())) {
            Some((vector, lanes)) => [0, 1, 2].map(|lane| {
                let width = vector.shape.size / lanes;
                let start = vector.offset + width * lane;
                (lane < lanes).then_some(start..start + width)
            }),
            None => ["x", "y", "z"].map(number),
        }
    }

    /// The field of the transform that holds its X: a vector, or a single number.
    pub fn position_field(&self) -> Option<&Field> {
        let [x, ..] = self.position();
        let start = x?.start;
        self.components[self.transform()?].record.fields.iter().find(|field| field.offset == start)
    }

    /// Whether a pack holds a column of this component in each table that has it.
    pub fn is_stored_column(&self, component: usize) -> bool {
        self.components.get(component).is_some_and(|it| !it.runtime && !it.sparse)
    }

    /// Those of some components that a pack holds a column of, in order and each once.
    pub fn stored_columns(&self, components: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let stored = components.into_iter().filter(|&component| self.is_stored_column(component));
        let mut stored = Vec::from_iter(stored);
        stored.sort_unstable();
        stored.dedup();
        stored
    }

    /// Whether any value can be a far link.
    pub fn has_far_links(&self) -> bool {
        let mut items = self.pools.iter().map(|pool| &pool.item);
        let own = self.components.iter().map(|it| &it.record);
        let mut records = own.chain(self.tables.iter().map(|it| &it.record));
        records.any(|it| it.can_hold(Leaf::FAR_ENTITY))
            || items.any(|it| it.can_hold(Leaf::FAR_ENTITY))
    }

    /// Whether the game has any rules of its own.
    pub fn has_rules(&self) -> bool {
        self.has_rules
    }

    /// Whether a rule may apply to a value inside a component or definition.
    pub(crate) fn has_nested_rules(&self) -> bool {
        self.has_nested_rules
    }

    /// # Panics
    /// If the game did not declare `T`, which is a fault in its code and never in content.
    #[inline(always)]
    #[track_caller]
    pub fn component_of<T: Component>(&self) -> usize {
        let Some(index) = self.component_types.get::<T>() else {
            undeclared::<T>("component::<T>()")
        };
        index as usize
    }

    /// # Panics
    /// If the game did not declare `T`.
    #[inline(always)]
    #[track_caller]
    pub fn table_of<T: Definition>(&self) -> usize {
        let Some(index) = self.table_types.get::<T>() else { undeclared::<T>("definition::<T>()") };
        index as usize
    }

    /// The shape of each named type, in id order.
    pub fn types(&self) -> &[Shape] {
        &self.types
    }

    /// The shape of a named type.
    pub fn named(&self, id: &str) -> Option<&Shape> {
        self.index.types.find(id).map(|index| &self.types[index])
    }

    /// The named type that has this id.
    pub fn named_type(&self, id: &str) -> Option<&TypeSchema> {
        self.index.types.find(id).map(|index| &self.schema.types[index])
    }

    /// The named type that has this id, or had it.
    pub(crate) fn type_successor(&self, id: &str) -> Option<&TypeSchema> {
        self.index.types.successor(id).map(|index| &self.schema.types[index])
    }

    /// The shape of a type that was declared as a record.
    pub fn shape_of<T: Record>(&self) -> Option<&Shape> {
        self.record_types.get::<T>().map(|index| &self.types[index as usize])
    }
}

/// Panics with the call that declares `T`.
#[cold]
#[track_caller]
pub fn undeclared<T>(call: &str) -> ! {
    let name = std::any::type_name::<T>();
    panic!("the game does not declare T = `{name}`; add `.{call}` to its `Game`")
}

/// The name of a type without its module, as code that has imported it spells it.
pub fn short_name<T>() -> &'static str {
    let path = std::any::type_name::<T>();
    if path.contains(['<', '(', '[']) { path } else { path.rsplit("::").next().unwrap_or(path) }
}

/// Maps each Rust type to the index of its id.
fn bind(index: &IdIndex, natives: &[Native]) -> TypeMap {
    natives.iter().filter_map(|native| Some((native.ty, index.find(native.id)?))).collect()
}

impl ComponentModel {
    pub fn is_list(&self) -> bool {
        self.list_item.is_some()
    }

    /// The record of each value that a world holds of it: its own, or for a list, an item's.
    pub fn value_record(&self) -> &RecordShape {
        self.list_item.as_ref().unwrap_or(&self.record)
    }

    /// The bytes of the indexed field. They start with the link, and are all zeros when it is none.
    pub(crate) fn indexed_bytes(&self) -> Option<Range<usize>> {
        self.indexed.map(|(field, _)| self.record.fields[field].range())
    }
}

/// A field that is a table's key, or a part of it.
#[derive(Clone, Copy, Debug)]
pub struct KeyField {
    pub index: usize,
    /// Whether it is an integer, or names a definition by one.
    pub is_integer: bool,
}

impl TableModel {
    /// The field that is its key, unless it has none or several.
    pub fn key_field(&self) -> Option<&Field> {
        let [only] = self.keys[..] else { return None };
        Some(&self.record.fields[only.index])
    }

    pub fn is_key(&self, field: usize) -> bool {
        self.keys.iter().any(|key| key.index == field)
    }

    /// Whether its key is one integer.
    pub fn has_integer_keys(&self) -> bool {
        matches!(self.keys[..], [KeyField { is_integer: true, .. }])
    }

    /// Whether its key is a 64-bit integer, which content may write as a string.
    pub fn has_wide_keys(&self) -> bool {
        self.has_integer_keys() && self.key_field().is_some_and(|key| key.shape.size == 8)
    }
}
