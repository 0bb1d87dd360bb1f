//! Calls a C function over columns.

use std::ffi::c_void;
use std::ptr;

use precast::{Fault, Tick};
use precast_core::model::Model;

use super::scope::Scope;
use crate::ffi::arguments::{index_below, non_null};
use crate::ffi::status::{
    Failed, Message, PRECAST_FAULTED, PRECAST_INVALID_ARGUMENT, PRECAST_OK, PrecastStatus,
    clear_message, fail,
};
use crate::ffi::types::{PrecastBatch, PrecastSystem};

const MOST_COLUMNS: usize = 16;

/// A C function, and the components whose columns it is given.
pub struct System {
    components: [usize; MOST_COLUMNS],
    count: usize,
    call: unsafe extern "C" fn(*const PrecastBatch, *mut c_void) -> PrecastStatus,
    user: *mut c_void,
}

// SAFETY: `user` is only handed back to the host, on whichever thread the host itself runs the engine.
unsafe impl Send for System {}
// SAFETY: as above.
unsafe impl Sync for System {}

impl System {
    pub fn new(
        model: &Model,
        asked: &[u32],
        call: PrecastSystem,
        user: *mut c_void,
    ) -> Result<Self, Failed> {
        let mut components = [0; MOST_COLUMNS];
        if asked.len() > MOST_COLUMNS {
            return Err(fail(
                PRECAST_INVALID_ARGUMENT,
                format_args!("a system has at most {MOST_COLUMNS} components"),
            ));
        }
        for (kept, &component) in components.iter_mut().zip(asked) {
            *kept = index_below(component, model.components().len(), "component")?;
            let component = &model.components()[*kept];
            if component.sparse {
                let id = &component.record.name.id;
                let why = match component.is_list() {
                    true => "is a list, which C cannot reach",
                    false => "is sparse, and has no column; use `precast_tick_get`",
                };
                return Err(fail(PRECAST_INVALID_ARGUMENT, format_args!("`{id}` {why}")));
            }
        }
        Ok(Self { components, count: asked.len(), call: non_null(call, "system")?, user })
    }

    /// Runs as the system `name` of a tick.
    pub fn tick(&self, name: &str, tick: &mut Tick<'_>) -> Result<(), Fault> {
        let Tick { entities, commands, play, input, level, dt, number, .. } = tick;
        let scope = Scope { entities, commands, play, input: Some(input), level: *level };
        self.run(scope, *dt, *number).map_err(|Failed(status)| {
            fail(
                PRECAST_FAULTED,
                format_args!(
                    "system `{name}` returned {status} in tick {number}. {}",
                    Message::last()
                ),
            );
            Fault::Game("a system failed")
        })
    }

    /// Calls the function once for each matching table. Fails with the first status that is not `PRECAST_OK`.
    pub fn run(&self, scope: Scope<'_, '_>, dt: f32, number: u64) -> Result<(), Failed> {
        let entities = scope.entities;
        scope.lend(|tick| {
            let call = |kind: usize, count, columns: &[*mut c_void]| {
                let batch = PrecastBatch {
                    tick,
                    columns: columns.as_ptr(),
                    count,
                    kind: kind as u32,
                    dt,
                    number,
                };
                clear_message();
                // SAFETY: the host gave this function for this. Nothing else borrows the columns meanwhile.
                match unsafe { (self.call)(&batch, self.user) } {
                    PRECAST_OK => Ok(()),
                    status => Err(Failed(status)),
                }
            };
            if self.count == 0 {
                return call(0, 0, &[]);
            }
            for (table, count) in
                entities.table_lengths().enumerate().filter(|&(_, count)| count > 0)
            {
                let components = &self.components[..self.count];
                // Taking a column marks it as written, so none is taken from a table that lacks another.
                if components.iter().all(|&component| entities.has_column(table, component)) {
                    let columns: [_; MOST_COLUMNS] = std::array::from_fn(|at| {
                        let column = components.get(at).and_then(|&it| entities.column(table, it));
                        column.map_or(ptr::null_mut(), |start| start.as_ptr().cast())
                    });
                    call(table, count, &columns)?;
                }
            }
            Ok(())
        })
    }
}
