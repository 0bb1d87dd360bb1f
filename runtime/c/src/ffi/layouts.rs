//! A game's components and named types, by the numbers that its header gives them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use precast::Catalog;
use precast_core::model::{Model, Padding, RecordShape, RecordView};
use precast_core::schema::State;
use precast_core::values::{AnyValue, StateType, can_have_flaws, first_flaw};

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
    /// Which components can be given bytes that are no value.
    can_have_flaws: Vec<bool>,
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
        let (types, components) = (types.collect(), components.collect());
        let can_have_flaws =
            model.components().iter().map(|it| can_have_flaws(&model, it.value_record())).collect();
        Self { types, components, can_have_flaws, model, kept }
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
        let refuse = || {
            invalid(format_args!(
                "`{}` is a list; use `precast_tick_list`",
                self.component_id(component)
            ))
        };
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

    /// Refuses values of a component, or items of a list, that a save could not keep.
    #[inline]
    pub fn check_component(
        &self,
        component: usize,
        values: &[u8],
        catalog: Option<&Catalog>,
    ) -> Result<(), Failed> {
        let record = self.model.components()[component].value_record();
        if self.can_have_flaws[component] { self.check(record, values, catalog) } else { Ok(()) }
    }

    /// The same for a named type.
    pub fn check_named(
        &self,
        ty: &StateType,
        values: &[u8],
        catalog: Option<&Catalog>,
    ) -> Result<(), Failed> {
        self.model
            .record_of(ty.shape(&self.model))
            .map_or(Ok(()), |it| self.check(it, values, catalog))
    }

    fn check(
        &self,
        record: &RecordShape,
        values: &[u8],
        catalog: Option<&Catalog>,
    ) -> Result<(), Failed> {
        let mut values = values.chunks_exact(record.size.max(1));
        let flaw =
            values.find_map(|it| first_flaw(RecordView::new(&self.model, record, it), catalog));
        flaw.map_or(Ok(()), |(field, why)| {
            Err(invalid(format_args!("`{}.{field}` holds no value: {why}", record.name.id)))
        })
    }

    /// A copy of the host's value of a named type, without whatever its padding held.
    ///
    /// # Safety
    /// The pointer is null, or leads to as many bytes as the type has.
    #[inline]
    pub unsafe fn read<'r>(
        &self,
        named: &NamedType,
        (value, catalog): (*const c_void, Option<&Catalog>),
        room: &'r mut ValueBuffer,
    ) -> Result<AnyValue<&'r [u8]>, Failed> {
        // SAFETY: the caller's promise.
        let copy = room.copy(unsafe { c_slice(value.cast(), named.padding.size(), "value") }?);
        named.padding.clear(copy);
        self.check_named(&named.ty, copy, catalog)?;
        Ok(named.ty.value(&*copy))
    }

    /// A type that the schema keeps in this way.
    #[inline]
    pub fn state(&self, number: u32, state: State) -> Result<&NamedType, Failed> {
        let named = self.named(number)?;
        named.state.contains(&state).then_some(named).ok_or_else(|| named.is_not(state))
    }
}

/// ValueBuffer on the stack for an event, a timer or an order, aligned as any may be.
#[repr(C, align(16))]
pub struct ValueBuffer(MaybeUninit<[u8; PRECAST_MOST_BYTES]>);

impl ValueBuffer {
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
        if self.state == [State::Player] {
            return invalid(format_args!("`{id}` is a player's state, which C cannot reach"));
        }
        invalid(format_args!("`{id}` is no {state}; add \"{state}\" to its `state` in the schema"))
    }
}
