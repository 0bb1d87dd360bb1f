//! The types of order that a game declares, and why an order can be refused.

use crate::catalog::Catalog;
use crate::fault::Full;
use crate::memory::ItemType;
use crate::model::{Leaf, Model, View, undeclared};
use crate::schema::plain::Record;
use crate::values::{StateType, check};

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
    UnknownPlayer(usize),
}

/// One declared type of order.
#[derive(Clone, Copy)]
pub struct OrderSpec {
    /// The order's type.
    pub ty: StateType,
    /// How many one player can have waiting.
    pub capacity: usize,
}

impl OrderSpec {
    /// What an order cannot hold, since it is sent by value.
    pub const UNSENDABLE: Leaf = Leaf::SPAN.union(Leaf::FAR_ENTITY);

    /// The bytes of one.
    pub fn size(&self) -> usize {
        self.ty.item().size()
    }

    pub(super) fn check(
        &self,
        model: &Model,
        value: &[u8],
        catalog: Option<&Catalog>,
    ) -> Result<(), OrderError> {
        check(View::new(model, self.ty.shape(model), value), catalog)
            .map_err(|cause| OrderError::Invalid(self.ty.id, cause))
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
        let Some(at) = self.specs.iter().position(|spec| spec.ty.item().is::<T>()) else {
            undeclared::<T>("order::<T>(capacity)")
        };
        at
    }

    pub(super) fn find(&self, ty: ItemType) -> Option<usize> {
        self.specs.iter().position(|spec| spec.ty.item() == ty)
    }

    /// The sum of `each` over all the orders that one player can have waiting.
    pub fn total(&self, each: impl Fn(&OrderSpec) -> usize) -> usize {
        let of_types = self.specs.iter().map(|spec| spec.capacity.saturating_mul(each(spec)));
        of_types.fold(0, usize::saturating_add)
    }
}
