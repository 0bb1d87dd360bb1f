//! A game's components and named types, by the numbers that its header gives them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use precast_core::model::{Model, Padding};
use precast_core::schema::State;
use precast_core::values::{AnyValue, StateType};

use super::arguments::{c_slice, index_below};
use super::kept::Kept;
use super::status::{Failed, invalid};

/// The most bytes in an event, a timer or an order.
pub const PRECAST_MOST_BYTES: usize = 4096;

/// Every game, system and engine that is made from a schema holds this, and lets go of it last.
pub struct Layouts {
    pub model: Arc<Model>,
    pub types: Vec<NamedType>,
    /// For a list, that of an item.
    pub components: Vec<Padding>,
    pub kept: Kept,
}

pub struct NamedType {
    pub ty: StateType,
    pub state: Vec<State>,
    pub padding: Padding,
}

impl Layouts {
    pub fn new(model: Arc<Model>) -> Self {
        let kept = Kept::default();
        let types = model.schema().types.iter().zip(model.types()).enumerate();
        let types = types.map(|(number, (named, shape))| NamedType {
            // SAFETY: whatever has the type holds the layouts too.
            ty: StateType::untyped(&model, number, unsafe { kept.text(&named.record.name.id) }),
            state: named.state.clone(),
            padding: Padding::of(&model, shape),
        });
        let components = model.components().iter();
        let components = components.map(|it| Padding::of_record(&model, it.value_record()));
        Self { types: types.collect(), components: components.collect(), model, kept }
    }

    #[inline]
    pub fn component(&self, number: u32) -> Result<usize, Failed> {
        index_below(number, self.components.len(), "component")
    }

    #[inline]
    pub fn list(&self, number: u32) -> Result<usize, Failed> {
        let component = self.component(number)?;
        let is_list = self.model.components()[component].is_list();
        let refuse = || invalid(format_args!("`{}` is not a list", self.component_id(component)));
        is_list.then_some(component).ok_or_else(refuse)
    }

    /// A component that is not a list, and so has one value.
    #[inline]
    pub fn value(&self, number: u32) -> Result<usize, Failed> {
        let component = self.component(number)?;
        let is_list = self.model.components()[component].is_list();
        let refuse = || invalid(format_args!("`{}` is a list", self.component_id(component)));
        (!is_list).then_some(component).ok_or_else(refuse)
    }

    pub fn component_id(&self, component: usize) -> &str {
        &self.model.components()[component].record.name.id
    }

    #[inline]
    pub fn kind(&self, number: u32) -> Result<usize, Failed> {
        index_below(number, self.model.kinds().len(), "kind")
    }

    #[inline]
    pub fn named(&self, number: u32) -> Result<&NamedType, Failed> {
        Ok(&self.types[index_below(number, self.types.len(), "type")?])
    }

    /// A type that the schema keeps in this way.
    #[inline]
    pub fn state(&self, number: u32, state: State) -> Result<&NamedType, Failed> {
        let named = self.named(number)?;
        named.state.contains(&state).then_some(named).ok_or_else(|| named.is_not(state))
    }
}

/// Room on the stack for an event, a timer or an order, aligned as any may be.
#[repr(C, align(16))]
pub struct Room(MaybeUninit<[u8; PRECAST_MOST_BYTES]>);

impl Room {
    #[inline]
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline]
    pub fn copy(&mut self, bytes: &[u8]) -> &mut [u8] {
        assert!(bytes.len() <= PRECAST_MOST_BYTES);
        let start = self.0.as_mut_ptr().cast::<u8>();
        // SAFETY: there is room, and only what has been written is lent.
        unsafe {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            std::slice::from_raw_parts_mut(start, bytes.len())
        }
    }
}

impl NamedType {
    pub fn is_not(&self, state: State) -> Failed {
        let (id, state) = (self.ty.id, state.id());
        invalid(format_args!("`{id}` is no {state}; add \"{state}\" to its `state` in the schema"))
    }

    /// A copy of the host's value, without whatever its padding held.
    ///
    /// # Safety
    /// The pointer is null, or leads to a value of this type.
    #[inline]
    pub unsafe fn read<'r>(
        &self,
        value: *const c_void,
        room: &'r mut Room,
    ) -> Result<AnyValue<&'r [u8]>, Failed> {
        // SAFETY: the caller's promise.
        let copy = room.copy(unsafe { c_slice(value.cast(), self.padding.size(), "value") }?);
        self.padding.clear(copy);
        Ok(self.ty.value(&*copy))
    }
}
