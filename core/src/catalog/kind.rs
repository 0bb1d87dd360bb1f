//! Kinds: the structs of components that entities are spawned from, and the recipes that complete them.
#![allow(unsafe_code)]

use crate::catalog::Catalog;
use crate::fault::Fault;
use crate::model::{Model, undeclared};
use crate::schema::plain::{Component, Declarations};
use crate::schema::{KindSchema, Name};

/// The components that one sort of entity has. Each kind is one table of columns.
///
/// # Safety
/// The fields are dense components, and `visit` visits them all, in the order of `components`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind",
    note = "add `#[derive(Kind)]` to a struct of components"
)]
pub unsafe trait Kind: Copy + Send + 'static {
    /// Its id in the schema.
    const ID: &'static str;
    #[doc(hidden)]
    const HELP: &'static str;
    #[doc(hidden)]
    const WAS: &'static [&'static str];
    #[doc(hidden)]
    const RECIPE: Option<Recipe<Self>>;
    #[doc(hidden)]
    fn components(declarations: &mut Declarations) -> Vec<String>;
    #[doc(hidden)]
    fn visit(&mut self, visitor: &mut impl FieldVisitor);
}

type Recipe<K> = fn(&mut K, &Catalog) -> Result<(), Fault>;

/// Reads or writes the fields of a kind.
pub trait FieldVisitor {
    /// Visits the field at `position`.
    fn field<T: Component>(&mut self, position: usize, value: &mut T);
}

impl Declarations {
    /// Adds a kind and its components.
    pub fn kind<K: Kind>(&mut self) {
        self.kind_with::<K>(K::ID, |declarations| KindSchema {
            name: Name {
                was: K::WAS.iter().map(|&id| id.into()).collect(),
                ..Name::new(K::ID, K::HELP)
            },
            components: K::components(declarations),
        });
    }
}

#[doc(hidden)]
impl Model {
    /// # Panics
    /// If the game did not declare `K`.
    #[inline(always)]
    #[track_caller]
    pub fn kind_of<K: Kind>(&self) -> usize {
        let Some(index) = self.kind_types.get::<K>() else {
            undeclared::<K>("kind::<T>(headroom)")
        };
        index as usize
    }
}
