//! Gathers a schema from Rust types.
#![allow(missing_docs, reason = "only the derives and `Game` call these")]

use std::any::{Any, TypeId};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use super::{Component, Definition, Record, Tagged, Union};
use crate::schema::{
    ComponentSchema, HostAsset, KindSchema, Name, Schema, State, TableSchema, TypeSchema,
};

/// A game's check of content. A model only carries it; the catalog makes it and runs it.
#[derive(Clone, Debug)]
pub(crate) struct Rule(Arc<AssertUnwindSafe<Box<dyn Any + Send + Sync>>>);

impl Rule {
    /// `check` must have no state that a panic could spoil.
    pub fn new<F: Any + Send + Sync>(check: F) -> Self {
        Self(Arc::new(AssertUnwindSafe(Box::new(check))))
    }

    pub fn check<F: Any>(&self) -> &F {
        self.0.downcast_ref().expect("a rule is run as the type that it was made from")
    }
}

/// The Rust type behind an id in the schema.
#[derive(Clone, Debug)]
pub(crate) struct Native {
    pub id: &'static str,
    pub ty: TypeId,
    pub size: usize,
    pub rule: Option<Rule>,
}

impl Native {
    fn of<T: 'static>(id: &'static str) -> Self {
        Self { id, ty: TypeId::of::<T>(), size: size_of::<T>(), rule: None }
    }
}

/// A schema under construction. Types are added by type parameter alone, so the schema cannot
/// disagree with them; typed access to columns and packs relies on that.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub(crate) schema: Schema,
    pub(crate) components: Vec<Native>,
    pub(crate) kinds: Vec<Native>,
    pub(crate) tables: Vec<Native>,
    pub(crate) types: Vec<Native>,
    pub(crate) level_rules: Vec<Rule>,
}

/// Notes a type before it is described, so that a recursive one is described once.
fn is_new(natives: &mut Vec<Native>, native: Native) -> bool {
    let new = natives.iter().all(|known| known.ty != native.ty);
    natives.extend(new.then_some(native));
    new
}

impl Declarations {
    pub fn new(id: &str) -> Self {
        Self { schema: Schema { id: id.into(), ..Schema::default() }, ..Self::default() }
    }

    /// Adds a component and all that it refers to, and returns its id.
    pub fn component<T: Component>(&mut self) -> String {
        if is_new(&mut self.components, Native::of::<T>(T::ID)) {
            let component = ComponentSchema { record: T::record(self), ..T::options() };
            self.schema.components.push(component);
        }
        T::ID.into()
    }

    pub fn definition<T: Definition>(&mut self) -> String {
        if is_new(&mut self.tables, Native::of::<T>(T::ID)) {
            let table = TableSchema {
                record: T::record(self),
                key: T::KEY.iter().map(|&id| id.into()).collect(),
                base: T::BASE.map(String::from),
                if_gone: T::if_gone(),
            };
            self.schema.definitions.push(table);
        }
        T::ID.into()
    }

    pub fn record<T: Record>(&mut self) -> String {
        if is_new(&mut self.types, Native::of::<T>(T::ID)) {
            let named = TypeSchema { record: T::record(self), ..TypeSchema::default() };
            self.schema.types.push(named);
        }
        T::ID.into()
    }

    /// Adds a record, and notes that the game keeps values of it in this way.
    pub fn state<T: Record>(&mut self, state: State) {
        self.record::<T>();
        for named in self.schema.types.iter_mut().filter(|named| named.record.name.id == T::ID) {
            if let Err(at) = named.state.binary_search(&state) {
                named.state.insert(at, state);
            }
        }
    }

    pub fn retire(&mut self, id: &str) {
        self.schema.retired.push(id.into());
    }

    pub fn union<T: Union>(&mut self) -> String {
        if is_new(&mut self.types, Native::of::<Tagged<T>>(T::ID)) {
            let named = T::union(self);
            self.schema.types.push(named);
        }
        T::ID.into()
    }

    pub(crate) fn kind_with<T: 'static>(
        &mut self,
        id: &'static str,
        describe: fn(&mut Self) -> KindSchema,
    ) {
        if is_new(&mut self.kinds, Native::of::<T>(id)) {
            let kind = describe(self);
            self.schema.kinds.push(kind);
        }
    }

    pub fn mode(&mut self, id: &str) {
        self.schema.modes.push(id.into());
    }

    pub fn host_asset(&mut self, key: &str, kind: &str) {
        self.schema.assets.push(HostAsset { name: Name::new(key, ""), kind: kind.into() });
    }

    /// Gives `T` a rule, in each use that it has been declared for.
    pub(crate) fn attach<T: Record>(&mut self, rule: &Rule) {
        let natives =
            [&mut self.components, &mut self.tables, &mut self.types].into_iter().flatten();
        for native in natives.filter(|native| native.ty == TypeId::of::<T>()) {
            native.rule = Some(rule.clone());
        }
    }
}
