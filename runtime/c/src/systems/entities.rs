//! Spawns and morphs with the host's values, at once or when a parallel system joins.

use precast::{Catalog, Commands, Deferred, Entity, Missing};
use precast_core::storage::{DeferredCall, Refusal};

use crate::ffi::arguments::c_slice;
use crate::ffi::errors::EXPLAINED;
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{Failed, PRECAST_FULL, PRECAST_NOT_FOUND, fail, invalid};
use crate::ffi::types::PrecastValue;

/// Spawns an entity that has the schema's defaults.
#[inline]
pub fn spawn(commands: &mut Commands<'_>, kind: usize) -> Result<Entity, Failed> {
    let model = commands.model();
    match commands.spawn_untyped(kind) {
        Ok(Some(entity)) => Ok(entity),
        Ok(None) => {
            let id = &model.kinds()[kind].id;
            let why = format_args!(
                "the pool of `{id}` is full; raise it with `precast_game_set_headroom`"
            );
            Err(fail(PRECAST_FULL, why))
        }
        Err(Refusal::Recipe(fault)) => Err(fault.into()),
        Err(Refusal::Unset { component, field, cause }) => {
            let record = &model.components()[component].record;
            let (id, field) = (&record.name.id, &record.fields[field].name.id);
            Err(fail(PRECAST_NOT_FOUND, format_args!("`{id}.{field}` has no value: {cause}")))
        }
    }
}

/// Spawns an entity, or the stand-in for one that morphs.
#[inline]
fn create(commands: &mut Commands<'_>, kind: usize, old: Entity) -> Result<Entity, Failed> {
    if old == Entity::NONE {
        return spawn(commands, kind);
    }
    commands.morph_with(old, kind, |commands| spawn(commands, kind))
}

/// Where a value of a blueprint goes. Commit carries over what an entity that morphs has already.
#[inline]
fn place<'c>(
    commands: &'c mut Commands<'_>,
    [old, new]: [Entity; 2],
    component: usize,
) -> &'c mut [u8] {
    let size = commands.model().components()[component].record.size;
    let start = [old, new].into_iter().find_map(|it| commands.value(it, component, true));
    // SAFETY: no query borrows from a written schema, and the commands are borrowed exclusively.
    unsafe { std::slice::from_raw_parts_mut(start.expect("the kind has it").as_ptr(), size) }
}

/// An entity that is to be made, with the values that replace its defaults.
pub struct Blueprint<'a> {
    layouts: &'a Layouts,
    kind: usize,
    /// The entity that morphs, if one does.
    old: Entity,
    values: &'a [PrecastValue],
}

/// A staged one has its kind and its old entity, and then the number and the bytes of each value.
const WORD: usize = size_of::<u32>();

impl<'a> Blueprint<'a> {
    /// # Safety
    /// As for `c_slice`, and each value is null or one of its component.
    #[inline]
    pub unsafe fn new(
        (layouts, catalog): (&'a Layouts, &Catalog),
        (kind, old): (u32, Option<Entity>),
        (values, count): (*const PrecastValue, usize),
    ) -> Result<Self, Failed> {
        let kind = layouts.kind(kind)?;
        // SAFETY: the caller's promise.
        let values = unsafe { c_slice(values, count, "values") }?;
        for (at, &PrecastValue { component, value }) in values.iter().enumerate() {
            let is_repeat = values[..at].iter().any(|it| it.component == component);
            let component = layouts.component(component)?;
            if !layouts.model.kind_has(kind, component) {
                let (kind, id) = (layouts.model.kind_id(kind), layouts.component_id(component));
                return Err(invalid(format_args!("the kind `{kind}` has no `{id}`")));
            }
            if is_repeat {
                return Err(invalid(format_args!(
                    "`{}` is given twice",
                    layouts.component_id(component)
                )));
            }
            // SAFETY: the caller's promise.
            let bytes =
                unsafe { c_slice(value.cast(), layouts.components[component].size(), "value") }?;
            layouts.check_component(component, bytes, Some(catalog))?;
        }
        if old == Some(Entity::NONE) {
            return Err(Missing::Stale(Entity::NONE).into());
        }
        Ok(Self { layouts, kind, old: old.unwrap_or(Entity::NONE), values })
    }

    #[inline]
    fn write(&self, value: &PrecastValue, to: &mut [u8]) {
        if !to.is_empty() {
            // SAFETY: the promise made to `new`, which has checked the pointer.
            unsafe { to.as_mut_ptr().copy_from(value.value.cast(), to.len()) };
            self.layouts.components[value.component as usize].clear(to);
        }
    }

    #[inline]
    pub fn make(&self, commands: &mut Commands<'_>) -> Result<Entity, Failed> {
        let new = create(commands, self.kind, self.old)?;
        self.values
            .iter()
            .for_each(|it| self.write(it, place(commands, [self.old, new], it.component as usize)));
        Ok(new)
    }

    /// If staging is full, the join reports it.
    pub fn stage(&self, deferred: &mut Deferred<'_>) {
        let size = |it: &PrecastValue| self.layouts.components[it.component as usize].size();
        let len = 3 * WORD + self.values.iter().map(|it| WORD + size(it)).sum::<usize>();
        let Some(mut bytes) = deferred.call(MAKE_STAGED, len) else { return };
        let mut take = |len| bytes.split_off_mut(..len).expect("the length has been counted");
        let [slot, generation] = self.old.parts();
        for word in [self.kind as u32, slot, generation] {
            take(WORD).copy_from_slice(&word.to_le_bytes());
        }
        for value in self.values {
            take(WORD).copy_from_slice(&value.component.to_le_bytes());
            self.write(value, take(size(value)));
        }
    }
}

const MAKE_STAGED: DeferredCall = |mut bytes, commands, _| {
    fn word(bytes: &mut &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(bytes.split_off(..WORD)?.try_into().ok()?))
    }
    let [kind, slot, generation] = [(); 3].map(|()| word(&mut bytes).unwrap_or_default());
    let old = Entity::from_parts([slot, generation]);
    let new = create(commands, kind as usize, old).map_err(|_| EXPLAINED)?;
    while let Some(component) = word(&mut bytes) {
        let to = place(commands, [old, new], component as usize);
        let (value, rest) = bytes.split_at(to.len());
        to.copy_from_slice(value);
        bytes = rest;
    }
    Ok(())
};
