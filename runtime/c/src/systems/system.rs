//! Calls a C function over columns.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null;
use std::sync::{Arc, Mutex, PoisonError};

use precast::{Edit, Entities, Fault, Resources, Tick, World};

use super::columns::Columns;
use super::lent::{Lent, MOST_LOANS};
use super::scope::{Access, Scope};
use super::view::{View, view_of};
use crate::ffi::arguments::Callback;
use crate::ffi::errors::EXPLAINED;
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{
    Failed, Message, PRECAST_FAULTED, PrecastStatus, clear_message, fail, outcome,
};
use crate::ffi::types::{PrecastBatch, PrecastSystem, PrecastTick};

/// A C function, and the components whose columns it is given.
#[derive(Clone)]
pub struct System {
    pub columns: Columns,
    callback: Callback<unsafe extern "C" fn(*const PrecastBatch, *mut c_void) -> PrecastStatus>,
    layouts: Arc<Layouts>,
}

/// The length of a tick, and its number.
type Time = (f32, u64);

impl System {
    /// # Safety
    /// As for `c_slice`, and the function may be called with `user`.
    pub unsafe fn new(
        layouts: &Arc<Layouts>,
        (components, count): (*const u32, usize),
        (system, user): (PrecastSystem, *mut c_void),
    ) -> Result<Self, Failed> {
        Ok(Self {
            // SAFETY: the caller's promise.
            columns: unsafe { Columns::new(layouts, components, count) }?,
            callback: Callback::new(system, "system", user)?,
            layouts: layouts.clone(),
        })
    }

    /// Runs as the system `name` of a tick.
    pub fn tick(&self, name: &str, tick: &mut Tick<'_>) -> Result<(), Fault> {
        let time = (tick.dt, tick.number);
        let entities = tick.commands.untyped_entities();
        self.run(Access::Tick(tick), &entities, time).map_err(|failed| blame(name, failed, time))
    }

    /// The same on every thread, in chunks of this many rows. Of several failures, it gives that of the first chunk.
    pub fn tick_in_chunks(
        &self,
        name: &str,
        rows: usize,
        tick: &mut Tick<'_>,
    ) -> Result<(), Fault> {
        let time = (tick.dt, tick.number);
        let view = view_of!(tick);
        let first = Mutex::new(None::<([usize; 2], PrecastStatus, Message)>);
        let chunks = (self.columns.components(), rows);
        let changes = (&mut tick.commands, &mut tick.events);
        let joined = view.entities.each_chunk(chunks, changes, |table, rows, deferred| {
            let place = [table, rows.start];
            let mut scope =
                Scope::new(Access::Chunk(&view, &self.columns, deferred), &self.layouts);
            // SAFETY: each chunk is visited once, and the scope lends nothing of the columns that are written.
            let called =
                scope.lend(|it| unsafe { self.call(it, view.entities, (table, rows), time) });
            if let Err(Failed(status)) = called {
                let mut first = first.lock().unwrap_or_else(PoisonError::into_inner);
                first.take_if(|known| known.0 > place);
                first.get_or_insert_with(|| (place, status, Message::about(status)));
            }
        });
        let failed = first.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, status, why)) = failed {
            return Err(blame(name, fail(status, why), time));
        }
        joined.map_err(|fault| {
            _ = Failed::from(fault);
            let (number, why) = (time.1, Message::last());
            fail(
                PRECAST_FAULTED,
                format_args!("what system `{name}` made in tick {number} could not land: {why}"),
            );
            EXPLAINED
        })
    }

    /// Runs between ticks, or before the first.
    pub fn edit(&self, edit: &mut Edit<'_>, number: u64) -> Result<(), Failed> {
        let entities = edit.commands.untyped_entities();
        self.run(Access::Edit(edit), &entities, (0.0, number))
    }

    /// Runs between ticks, and can change nothing.
    pub fn read(mut self, world: &World, instance_state: &Resources) -> Result<(), Failed> {
        self.columns = self.columns.read_only();
        let entities = world.entities();
        let view = View::of_world(world, &entities, instance_state);
        self.run(Access::Read(&view), &entities, (0.0, world.ticks()))
    }

    /// Calls the function once for each matching table. Fails with the first status that is not `PRECAST_OK`.
    #[inline]
    fn run(
        &self,
        access: Access<'_, '_>,
        entities: &Entities<'_>,
        time: Time,
    ) -> Result<(), Failed> {
        let components = self.columns.components();
        let mut loans = [const { MaybeUninit::uninit() }; MOST_LOANS];
        let mut scope = Scope::new(access, &self.layouts);
        scope.lent = Lent::new(&mut loans);
        let result = scope.lend(|tick| {
            if components.is_empty() {
                return self.call_with(tick, null(), (0, 0..0), time);
            }
            let mut tables = entities.tables_with(components);
            // SAFETY: this thread has the world to itself, or else only reads.
            tables.try_for_each(|(table, len)| unsafe {
                self.call(tick, entities, (table, 0..len), time)
            })
        });
        scope.clear_padding();
        result
    }

    /// # Safety
    /// As for `Columns::lend`.
    #[inline]
    unsafe fn call(
        &self,
        tick: PrecastTick,
        entities: &Entities<'_>,
        rows: (usize, Range<usize>),
        time: Time,
    ) -> Result<(), Failed> {
        let call = |starts: &[_; _]| self.call_with(tick, starts.as_ptr(), rows.clone(), time);
        // SAFETY: the caller's promise.
        unsafe { self.columns.lend((entities, &self.layouts), rows.clone(), call) }
    }

    #[inline]
    fn call_with(
        &self,
        tick: PrecastTick,
        columns: *const *mut c_void,
        (table, rows): (usize, Range<usize>),
        (dt, number): Time,
    ) -> Result<(), Failed> {
        let (kind, first, count) = (table as u32, rows.start, rows.len());
        let (system, user) = self.callback.parts();
        clear_message();
        // SAFETY: the promise made to `new`.
        outcome(unsafe {
            system(&PrecastBatch { tick, columns, count, kind, dt, number, first }, user)
        })
    }
}

#[cold]
fn blame(name: &str, Failed(status): Failed, (_, number): Time) -> Fault {
    let why = Message::about(status);
    fail(
        PRECAST_FAULTED,
        format_args!("system `{name}` returned {status} in tick {number}. {why}"),
    );
    EXPLAINED
}
