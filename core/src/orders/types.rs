//! The types of order that a game declares, and why an order can be refused.

use std::any::TypeId;

use crate::catalog::Catalog;
use crate::fault::Full;
use crate::model::{Leaf, Model, Shape, View, undeclared};
use crate::schema::plain::Record;
use crate::storage::short_name;
use crate::values::check;

/// Why an order or a packet was refused. Nothing of it has been kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// The player has too many orders waiting, or they name too many entities.
    #[error(transparent)]
    Full(#[from] Full),
    /// The order with this id holds a value that its type or the content does not allow, for this reason.
    #[error("a `{0}` order holds a value that is not allowed: {1}")]
    Invalid(&'static str, &'static str),
    /// The bytes are not a packet of this game.
    #[error("the packet is damaged, or is of another game: {0}")]
    Damaged(&'static str),
    /// The world stands still until the next one is published, and no tick would see the order before then.
    #[error("the world is being replaced; give the order again once the next one is published")]
    Held,
    /// The engine has no player with this number.
    #[error("there is no player {0}; raise `Limits::players`")]
    NoSuchPlayer(usize),
}

/// One declared type of order.
#[derive(Clone, Copy)]
pub struct OrderSpec {
    /// The order's Rust type.
    pub ty: TypeId,
    /// Its id in the schema.
    pub id: &'static str,
    /// How many one player can have waiting.
    pub capacity: usize,
    /// The name of its Rust type.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: usize,
    shape: fn(&Model) -> Option<&Shape>,
}

impl OrderSpec {
    /// What an order cannot hold, since it is sent by value.
    pub const UNSENDABLE: Leaf = Leaf::SPAN.union(Leaf::FAR_ENTITY);

    /// The orders of type `T`.
    pub fn new<T: Record>(capacity: usize) -> Self {
        let shape = Model::shape_of::<T>;
        Self {
            ty: TypeId::of::<T>(),
            id: T::ID,
            capacity,
            name: short_name::<T>(),
            size: size_of::<T>(),
            shape,
        }
    }

    pub(super) fn check(
        &self,
        model: &Model,
        value: &[u8],
        catalog: Option<&Catalog>,
    ) -> Result<(), OrderError> {
        check(View::new(model, self.shape(model), value), catalog)
            .map_err(|cause| OrderError::Invalid(self.id, cause))
    }

    /// The shape of the Rust type itself, so that bytes which pass for it are a value of that type.
    pub(super) fn shape<'m>(&self, model: &'m Model) -> &'m Shape {
        (self.shape)(model).expect("the model is of the game that declares the order")
    }
}

/// A game's types of order. A packet names one by its position.
#[derive(Clone, Default)]
pub struct OrderTypes {
    /// In the order declared.
    pub specs: Vec<OrderSpec>,
    /// How many entities one player's waiting orders can list between them.
    pub entities: usize,
}

impl OrderTypes {
    #[inline]
    #[track_caller]
    pub(super) fn position<T: Record>(&self) -> usize {
        let Some(at) = self.specs.iter().position(|spec| spec.ty == TypeId::of::<T>()) else {
            undeclared::<T>("order::<T>(capacity)")
        };
        at
    }

    /// The sum of `each` over all the orders that one player can have waiting.
    pub fn total(&self, each: impl Fn(&OrderSpec) -> usize) -> usize {
        let of_types = self.specs.iter().map(|spec| spec.capacity.saturating_mul(each(spec)));
        of_types.fold(0, usize::saturating_add)
    }
}
