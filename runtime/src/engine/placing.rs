//! Brings other levels, and restored records, into the running world.

use std::cell::OnceCell;

use glam::Vec3;
use precast_core::catalog::Catalog;
use precast_core::catalog::restore::{
    Destination, Placed, RestoreError, RestoreStatus, RestoredPack,
};
use precast_core::fault::Fault;
use precast_core::pack::PackError;
use precast_core::save::replay::ReplayEvent;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::LevelId;

use super::Engine;
use crate::content::{Pack, Revision};
use crate::error::{LoadError, PlaceError};
use crate::loading::{Assets, Host};

/// Placing levels. A system does the same with [`Play::prepare`](crate::Play::prepare) and
/// [`Commands::place`](crate::Commands::place), and never waits.
impl Engine {
    /// Prepares a level, waits for that, and places a copy of it. If that fails, the world is as it was.
    /// The level stays prepared while any copy is placed.
    pub fn place(
        &mut self,
        level: &str,
        instance: InstanceId,
        offset: Vec3,
        assets: &mut impl Assets,
    ) -> Result<Placed, PlaceError> {
        let id = self.world.revision().level_named(level)?;
        self.place_level(self.world.revision().clone(), id, instance, offset, assets)
    }

    /// As [`Commands::remove_instance`](crate::Commands::remove_instance), at once. Unlike an
    /// [`edit`](Self::edit), it does not end a recording.
    pub fn remove_instance(&mut self, instance: InstanceId) -> bool {
        self.record(ReplayEvent::Removed { instance: instance.uuid().into_bytes() });
        self.world.edit(|world| Ok(world.commands.remove_instance(instance))).unwrap_or(false)
    }

    /// What `precast_build::restore` puts a World record into.
    pub fn destination<'a, A: Assets>(&'a mut self, assets: &'a mut A) -> impl Destination + 'a {
        RestoreTarget { engine: self, assets, in_use: OnceCell::new() }
    }

    /// Places a level and records that. `revision` is the world's, perhaps with one more restored pack.
    pub(super) fn place_level(
        &mut self,
        revision: Revision,
        level: LevelId,
        instance: InstanceId,
        offset: Vec3,
        assets: &mut dyn Assets,
    ) -> Result<Placed, PlaceError> {
        let is_new = !revision.shares_level(self.world.revision(), level);
        let placed = self.prepare_and_place(revision, level, instance, offset, assets)?;
        let revision = self.world.revision().clone();
        let pack = revision.restored_pack(level).filter(|_| is_new);
        self.record_with(pack.map(|pack| pack.bytes()), |restored| {
            Some(ReplayEvent::Placed {
                level: level.index() as u32,
                restored,
                instance: instance.uuid().into_bytes(),
                offset: offset.to_array(),
            })
        });
        Ok(placed)
    }

    /// Gives the world content in which the level is prepared, and places it. On failure the world gets its old
    /// content back.
    fn prepare_and_place(
        &mut self,
        revision: Revision,
        level: LevelId,
        instance: InstanceId,
        offset: Vec3,
        assets: &mut dyn Assets,
    ) -> Result<Placed, PlaceError> {
        let world_bytes = self.world_bytes();
        let host = &mut Host::waiting(assets, &mut self.game_instance, world_bytes);
        let loader = &mut self.loader;
        let world = &mut self.world;
        let placed = loader
            .extend_now(world, revision, level, host)
            .map_err(PlaceError::from)
            .and_then(|mut extension| {
                // A world with a loop of parents fails every edit, but only after the edit has been committed.
                // An empty edit finds that out before anything is placed.
                if world.fault().is_some() {
                    world.edit(|_| Ok(()))?;
                }
                loader.exchange(world, &mut extension);
                let mut is_committed = false;
                let placed = world.edit(|world| {
                    world.commands.place(level, instance, offset).inspect(|_| is_committed = true)
                });
                if !is_committed {
                    loader.exchange(world, &mut extension);
                }
                Ok(placed?)
            });
        loader.free_unused(host);
        placed
    }
}

/// The engine, as the destination of a restored record.
struct RestoreTarget<'a> {
    engine: &'a mut Engine,
    assets: &'a mut dyn Assets,
    /// The world's revision without the restored packs that it no longer uses. A new pack takes the lowest number
    /// that is free there. That number is hashed, and so must not depend on when `maintain` frees the unused packs.
    in_use: OnceCell<Result<Revision, LoadError>>,
}

impl RestoreTarget<'_> {
    fn place(
        &mut self,
        restored: RestoredPack,
        instance: InstanceId,
    ) -> Result<Placed, PlaceError> {
        let mut revision =
            self.in_use.take().unwrap_or_else(|| self.engine.world.revision_in_use())?;
        let level = match restored {
            RestoredPack::Known(level) => level,
            RestoredPack::New(bytes) => {
                let level = revision.next_restored_id();
                let pack = Pack::from_bytes(bytes).map_err(LoadError::from)?;
                revision = revision.with_restored_pack(level.index(), pack)?;
                level
            }
        };
        self.engine.place_level(revision, level, instance, Vec3::ZERO, self.assets)
    }
}

impl Destination for RestoreTarget<'_> {
    fn catalog(&self) -> &Catalog {
        let world = &self.engine.world;
        self.in_use.get_or_init(|| world.revision_in_use()).as_ref().unwrap_or(world.revision())
    }

    fn receive(
        &mut self,
        restored: RestoredPack,
        instance: InstanceId,
    ) -> Result<Placed, RestoreError> {
        self.place(restored, instance).map_err(|error| {
            let status = match &error {
                PlaceError::Load(LoadError::OutOfMemory(_)) => return RestoreError::OUT_OF_MEMORY,
                PlaceError::Load(LoadError::OverBudget { .. }) => RestoreStatus::OutOfMemory,
                PlaceError::Load(LoadError::Asset { .. }) => RestoreStatus::UnresolvedReference,
                PlaceError::Load(LoadError::Pack(PackError::OtherSchema(_))) => {
                    RestoreStatus::InvalidSchema
                }
                PlaceError::Load(_) => RestoreStatus::Malformed,
                PlaceError::Refused(refusal) => match refusal.fault() {
                    Fault::Full(_) => RestoreStatus::CapacityExceeded,
                    Fault::InstanceInUse(_) => RestoreStatus::InvalidIdentity,
                    Fault::Unplaceable(_) => RestoreStatus::InvalidSchema,
                    _ => RestoreStatus::Malformed,
                },
            };
            RestoreError::new(status, error)
        })
    }
}
