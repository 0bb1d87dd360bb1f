//! Lends a system the world, behind a handle that goes stale when the system returns.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use precast::{
    Buffers, Catalog, Commands, Deferred, Edit, Entity, Grids, Missing, Play, Resources, Streams,
    Tick, Timers,
};

use super::columns::Columns;
use super::lent::Lent;
use super::view::{View, view_of};
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{Failed, PRECAST_NOT_ALLOWED, PRECAST_STALE, fail};
use crate::ffi::types::PrecastTick;

/// Where a system is running.
pub enum Access<'s, 'w> {
    Tick(&'s mut Tick<'w>),
    Edit(&'s mut Edit<'w>),
    /// One chunk of a parallel system, with the columns that other threads are writing meanwhile.
    Chunk(&'s View<'s, 'w>, &'s Columns, Deferred<'s>),
    Read(&'s View<'s, 'w>),
}

/// All that a C system can reach.
pub struct Scope<'s, 'w> {
    pub access: Access<'s, 'w>,
    pub layouts: &'s Layouts,
    pub(super) lent: Lent<'s>,
}

/// What a system can change when it has the world to itself.
pub struct Writer<'s, 'w, 'l> {
    pub commands: &'s mut Commands<'w>,
    pub resources: &'s mut Resources,
    pub instance_state: Option<&'s mut Resources>,
    pub buffers: &'s mut Buffers,
    pub grids: &'s mut Grids<'w>,
    pub play: &'s mut Play,
    pub timers: &'s mut Timers,
    pub random: &'s mut Streams,
    pub lent: &'s mut Lent<'l>,
}

impl<'s, 'w> Scope<'s, 'w> {
    #[inline]
    pub fn new(access: Access<'s, 'w>, layouts: &'s Layouts) -> Self {
        Self { access, layouts, lent: Lent::default() }
    }

    /// Clears the padding of all that has been lent, once the system has returned.
    #[inline]
    pub(super) fn clear_padding(&mut self) {
        let layouts = self.layouts;
        let Some((is_suspect, writer)) =
            self.lent.clear().and_then(|it| Some((it, self.writer().ok()?)))
        else {
            return;
        };
        for (component, padding) in
            layouts.components.iter().enumerate().filter(|it| is_suspect(it.0))
        {
            // SAFETY: nothing borrows them. One that changes has been lent, and so is marked.
            writer
                .commands
                .runs_of(component)
                .for_each(|values| padding.clear(unsafe { &mut *values }));
        }
        let Writer { resources, mut instance_state, buffers, .. } = writer;
        for (_, named) in layouts.types.iter().enumerate().filter(|it| is_suspect(it.0)) {
            let outer = instance_state.as_mut().and_then(|values| values.untyped_mut(&named.ty));
            let items = buffers
                .named_mut(named.ty.id)
                .map(|(_, it)| it.untyped_mut(0..it.values().count()));
            let all = [resources.untyped_mut(&named.ty), outer, items];
            all.into_iter().flatten().for_each(|values| named.padding.clear(values));
        }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_, 'w> {
        match &self.access {
            Access::Tick(tick) => view_of!(tick),
            Access::Edit(edit) => view_of!(edit, None, None, None, None),
            Access::Chunk(view, ..) | Access::Read(view) => **view,
        }
    }

    #[inline]
    pub fn catalog(&self) -> &'w Catalog {
        self.view().level.catalog()
    }

    /// The table of an entity that is alive, or that this system can see has just been spawned.
    #[inline]
    pub fn table_of(&self, entity: Entity) -> Result<usize, Failed> {
        let table = match &self.access {
            Access::Tick(tick) => tick.commands.table_of(entity),
            Access::Edit(edit) => edit.commands.table_of(entity),
            Access::Chunk(view, ..) | Access::Read(view) => view.entities.table_of(entity),
        };
        Ok(table.ok_or(Missing::Stale(entity))?)
    }

    #[inline(always)]
    pub fn writer(&mut self) -> Result<Writer<'_, 'w, 's>, Failed> {
        macro_rules! writer_of {
            ($world:ident, $instance_state:expr) => {
                Ok(Writer {
                    commands: &mut $world.commands,
                    resources: $world.resources,
                    instance_state: $instance_state,
                    buffers: $world.buffers,
                    grids: &mut $world.grids,
                    play: $world.play,
                    timers: $world.timers,
                    random: $world.random,
                    lent: &mut self.lent,
                })
            };
        }
        match &mut self.access {
            Access::Tick(tick) => writer_of!(tick, Some(&mut *tick.instance_state)),
            Access::Edit(edit) => writer_of!(edit, None),
            Access::Chunk(..) => Err(fail(
                PRECAST_NOT_ALLOWED,
                "a parallel system can write only its own rows, and despawn, spawn with values, morph and emit",
            )),
            Access::Read(_) => Err(fail(
                PRECAST_NOT_ALLOWED,
                "this system may only read; in C++, ask for a `const` type, and to change the world, use `precast_engine_each`",
            )),
        }
    }
}

thread_local! {
    /// The id and the scope of the innermost system that this thread is running.
    static LENT: Cell<(u64, *mut ())> = const { Cell::new((0, ptr::null_mut())) };
}

/// A number that no system on any thread has had. A thread takes many at once, which spares it an atomic for each.
#[inline]
fn next_tick_id() -> u64 {
    const MANY: u64 = 1 << 16;
    // The high bit keeps them apart from every other handle.
    static UNUSED: AtomicU64 = AtomicU64::new(1 << 63);
    thread_local!(static NEXT: Cell<u64> = const { Cell::new(0) });
    let id = Some(NEXT.get()).filter(|id| !id.is_multiple_of(MANY));
    let id = id.unwrap_or_else(|| UNUSED.fetch_add(MANY, Relaxed));
    NEXT.set(id + 1);
    id
}

impl Scope<'_, '_> {
    /// Gives `work` a handle to this scope, which is stale afterwards.
    #[inline]
    pub fn lend<R>(&mut self, work: impl FnOnce(PrecastTick) -> R) -> R {
        struct Outer((u64, *mut ()));

        impl Drop for Outer {
            fn drop(&mut self) {
                LENT.set(self.0);
            }
        }

        let id = next_tick_id();
        let _outer = Outer(LENT.replace((id, ptr::from_mut(self).cast())));
        work(PrecastTick { id })
    }
}

/// Runs `work` with the scope that a handle names, which must be the innermost one on this thread. The layouts, and what
/// lasts for `'w`, may be kept until the exported function returns.
#[inline(always)]
pub fn with_scope<'s, 'w: 's, R>(
    tick: PrecastTick,
    work: impl FnOnce(&mut Scope<'s, 'w>) -> Result<R, Failed>,
) -> Result<R, Failed> {
    let (id, scope) = LENT.get();
    // SAFETY: `lend` keeps the scope alive and untouched while its id is here, and `work` never calls the host.
    let scope =
        (id == tick.id).then(|| unsafe { scope.cast::<Scope<'s, 'w>>().as_mut() }).flatten();
    work(scope.ok_or_else(|| {
        fail(PRECAST_STALE, "this handle names no system that is running on this thread")
    })?)
}
