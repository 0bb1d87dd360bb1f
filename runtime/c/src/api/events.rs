//! Events, timers, and the reactions that tell a tick of the one before.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null;

use precast_core::schema::State;
use precast_core::storage::{EventQueues, Outcome, Subject};

use crate::ffi::arguments::{Visit, guard_out};
use crate::ffi::layouts::{Layouts, NamedType, PRECAST_MOST_BYTES, ValueBuffer};
use crate::ffi::status::{Failed, PRECAST_NOT_ALLOWED, PrecastStatus, fail, guard, invalid};
use crate::ffi::types::{
    PrecastEngine, PrecastEvent, PrecastEventVisitor, PrecastGame, PrecastItems, PrecastReaction,
    PrecastReactionVisitor, PrecastTick,
};
use crate::host::declared::GAMES;
use crate::host::running::ENGINES;
use crate::systems::{Access, Scope, View, with_scope};

/// An entity has gained the component, or become one of the kind.
pub const PRECAST_ADDED: u32 = 0;
/// It has lost the component, or is no longer of the kind. A despawn and a morph both count.
pub const PRECAST_REMOVED: u32 = 1;
/// Its component has other bytes.
pub const PRECAST_CHANGED: u32 = 2;

fn event_queues<'s>(scope: &'s Scope<'_, '_>) -> Result<&'s EventQueues, Failed> {
    match &scope.access {
        Access::Tick(tick) => Ok(tick.events.queues()),
        Access::Chunk(.., deferred) => Ok(deferred.queues()),
        Access::Edit(_) | Access::Read(_) => Err(fail(
            PRECAST_NOT_ALLOWED,
            "only a tick has events of its own; between ticks, use `precast_engine_each_event`",
        )),
    }
}

fn timer_queue(scope: &Scope<'_, '_>, named: &NamedType) -> Result<usize, Failed> {
    scope.view().timers.queue_of(named.ty.item()).ok_or_else(|| named.is_not(State::Timer))
}

/// # Safety
/// As for `Visit::new`.
unsafe fn each_reaction(
    (tick, change): (PrecastTick, u32),
    subject: impl FnOnce(&Layouts) -> Result<Subject, Failed>,
    (visitor, user): (PrecastReactionVisitor, *mut c_void),
) -> Result<(), Failed> {
    // SAFETY: the caller's promise.
    let visit = unsafe { Visit::new(visitor, user) }?;
    let outcome = match change {
        PRECAST_ADDED => Outcome::Added,
        PRECAST_REMOVED => Outcome::Removed,
        PRECAST_CHANGED => Outcome::Changed,
        _ => return Err(invalid(format_args!("there is no change {change}"))),
    };
    let (reactions, layouts) =
        with_scope(tick, |scope| Ok((scope.view().reactions, scope.layouts)))?;
    let reactions =
        reactions.ok_or_else(|| fail(PRECAST_NOT_ALLOWED, "an edit sees no reactions"))?;
    let subject = subject(layouts)?;
    let entries = reactions.untyped().untyped(subject, outcome).ok_or_else(|| match subject {
        Subject::Component(it) => invalid(format_args!(
            "`{}` is not tracked; call `precast_game_track`",
            layouts.component_id(it)
        )),
        Subject::Kind(it) => invalid(format_args!(
            "`{}` is not tracked; call `precast_game_track_kind`",
            layouts.model.kind_id(it)
        )),
    })?;
    visit.all(entries.map(|(entity, bytes)| {
        let (before, after) = bytes.split_at(bytes.len() / 2);
        let has_values = matches!(subject, Subject::Component(_));
        let given = |bytes: &[u8], is_given| if is_given { bytes.as_ptr().cast() } else { null() };
        let before = given(before, has_values && outcome != Outcome::Added);
        PrecastReaction { entity: entity.into(), before, after: given(after, has_values) }
    }))
}

/// Makes a type that has no `state` an event that may be lost, such as a sound. A full queue drops it, and the next tick
/// cannot read it.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_add_cosmetic_event(
    game: PrecastGame,
    r#type: u32,
    capacity: usize,
) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let named = declared.layouts.named(r#type)?;
            if !named.state.is_empty() || named.padding.size() > PRECAST_MOST_BYTES {
                let id = named.ty.id;
                return Err(invalid(format_args!(
                    "`{id}` has a `state`, or takes more than {PRECAST_MOST_BYTES} bytes"
                )));
            }
            declared.cosmetic.insert(r#type as usize, capacity);
            Ok(())
        })
    })
}

/// Emits a copy of an event, for later systems, the next tick and the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_emit(
    tick: PrecastTick,
    r#type: u32,
    value: *const c_void,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let (named, room) = (scope.layouts.named(r#type)?, &mut ValueBuffer::new());
            let queues = event_queues(scope)?;
            queues.find(named.ty.item()).ok_or_else(|| named.is_not(State::Event))?;
            // SAFETY: the caller's promise.
            let value = unsafe { scope.layouts.read(named, (value, Some(scope.catalog())), room) }?;
            match &mut scope.access {
                Access::Tick(tick) => tick.events.emit_value(value)?,
                Access::Chunk(.., deferred) => deferred.emit_untyped(value),
                Access::Edit(_) | Access::Read(_) => {}
            }
            Ok(())
        })
    })
}

/// The events of a type so far in this tick, or the timers of a type that are due in it. They last until the system returns.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_events(
    tick: PrecastTick,
    r#type: u32,
    out: Option<&mut MaybeUninit<PrecastItems>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let named = scope.layouts.named(r#type)?;
            let queues = event_queues(scope)?;
            queues.tick_values(&named.ty).map(Into::into).ok_or_else(|| named.is_not(State::Event))
        })
    })
}

/// The events of a type that the tick before emitted.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_last_events(
    tick: PrecastTick,
    r#type: u32,
    out: Option<&mut MaybeUninit<PrecastItems>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let named = scope.layouts.named(r#type)?;
            let reactions = scope
                .view()
                .reactions
                .ok_or_else(|| fail(PRECAST_NOT_ALLOWED, "an edit sees no events"))?;
            reactions
                .untyped_events(&named.ty)
                .map(Into::into)
                .ok_or_else(|| named.is_not(State::Event))
        })
    })
}

/// Visits the last frame's events or due timers of a type, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_each_event(
    engine: PrecastEngine,
    r#type: u32,
    visitor: PrecastEventVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let mut visit = unsafe { Visit::new(visitor, user) }?;
        ENGINES.with(engine.id, |running| {
            let (named, engine) = (running.layouts.named(r#type)?, running.driver.engine());
            for world in engine.worlds() {
                let events = world.event_queues().frame_values(&named.ty);
                let (events, repeats) = events.ok_or_else(|| named.is_not(State::Event))?;
                let entities = world.entities();
                let view = View::of_world(world, &entities, engine.instance_state());
                Scope::new(Access::Read(&view), &running.layouts).lend(|tick| {
                    events.iter().enumerate().all(|(at, event)| {
                        let value = event.bytes().as_ptr().cast();
                        visit.item(PrecastEvent { value, tick, is_repeat: at < repeats })
                    })
                });
            }
            visit.finish()
        })
    })
}

/// Has a copy of a value come as an event `ticks` ticks from now, and at the soonest in the next. Unless `period` is 0, it
/// comes again every so many ticks until it is cancelled. Unless `out` is null it gives an id, which is never 0 and never reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_set_timer(
    tick: PrecastTick,
    r#type: u32,
    value: *const c_void,
    ticks: u32,
    period: u32,
    out: Option<&mut MaybeUninit<u64>>,
) -> PrecastStatus {
    guard_out(out.or(Some(&mut MaybeUninit::uninit())), || {
        with_scope(tick, |scope| {
            let (named, room) = (scope.layouts.named(r#type)?, &mut ValueBuffer::new());
            let queue = timer_queue(scope, named)?;
            // SAFETY: the caller's promise.
            let value = unsafe { scope.layouts.read(named, (value, Some(scope.catalog())), room) }?;
            Ok(scope.writer()?.timers.set_in(queue, ticks, period, value)?)
        })
    })
}

/// Stops a timer, if it is waiting.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_cancel_timer(
    tick: PrecastTick,
    r#type: u32,
    timer: u64,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let queue = timer_queue(scope, scope.layouts.named(r#type)?)?;
            scope.writer()?.timers.cancel_in(queue, timer);
            Ok(())
        })
    })
}

/// In how many ticks a timer comes, or 0 if it is not waiting.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_timer_remaining(
    tick: PrecastTick,
    r#type: u32,
    timer: u64,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let queue = timer_queue(scope, scope.layouts.named(r#type)?)?;
            Ok(scope.view().timers.remaining_in(queue, timer).unwrap_or(0))
        })
    })
}

/// Visits the entities whose tracked component was `PRECAST_ADDED`, `PRECAST_REMOVED` or `PRECAST_CHANGED` since the last
/// tick began. Each list gives the net result, and is the same for every system of a tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_reaction(
    tick: PrecastTick,
    component: u32,
    change: u32,
    visitor: PrecastReactionVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    let subject = |layouts: &Layouts| layouts.value(component).map(Subject::Component);
    // SAFETY: the caller's promise.
    guard(|| unsafe { each_reaction((tick, change), subject, (visitor, user)) })
}

/// The same for a tracked kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_kind_reaction(
    tick: PrecastTick,
    kind: u32,
    change: u32,
    visitor: PrecastReactionVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    let subject = |layouts: &Layouts| layouts.kind(kind).map(Subject::Kind);
    // SAFETY: the caller's promise.
    guard(|| unsafe { each_reaction((tick, change), subject, (visitor, user)) })
}
