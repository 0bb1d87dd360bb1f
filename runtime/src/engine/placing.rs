//! Brings other levels, and restored records, into the running world.

use std::cell::OnceCell;

use glam::Vec3;
use precast_core::catalog::Catalog;
use precast_core::catalog::restore::{Annex, Destination, Placed, RestoreError, RestoreStatus};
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
        Receiver { engine: self, assets, in_use: OnceCell::new() }
    }

    /// Places a level of `revision`, which is the world's with any annexes, and records that.
    pub(super) fn place_level(
        &mut self,
        revision: Revision,
        level: LevelId,
        instance: InstanceId,
        offset: Vec3,
        assets: &mut dyn Assets,
    ) -> Result<Placed, PlaceError> {
        let pack = |revision: &Revision| revision.annex(level).map(std::ptr::from_ref);
        let is_new = pack(&revision) != pack(self.world.revision());
        let placed = self.place_from(revision, level, instance, offset, assets)?;
        let pack = self.world.revision().annex(level).filter(|_| is_new && self.recorder.is_on());
        let annex = pack.map(|pack| self.recorder.attach(pack.bytes().to_vec()));
        self.record(ReplayEvent::Placed {
            level: level.index() as u32,
            annex,
            instance: instance.uuid().into_bytes(),
            offset: offset.to_array(),
        });
        Ok(placed)
    }

    fn place_from(
        &mut self,
        revision: Revision,
        level: LevelId,
        instance: InstanceId,
        offset: Vec3,
        assets: &mut dyn Assets,
    ) -> Result<Placed, PlaceError> {
        let world_bytes = self.world_bytes();
        let host = &mut Host { assets, instance: &mut self.instance, world_bytes, waits: true };
        let loader = &mut self.loader;
        let world = &mut self.world;
        let placed = loader
            .extend_now(world, revision, level, host)
            .map_err(PlaceError::from)
            .and_then(|mut other| {
                // A world whose own parents are in a loop fails any edit, even one that has landed.
                if world.fault().is_some() {
                    world.edit(|_| Ok(()))?;
                }
                loader.exchange(world, &mut other);
                let mut landed = false;
                let placed = world.edit(|world| {
                    world.commands.place(level, instance, offset).inspect(|_| landed = true)
                });
                if !landed {
                    loader.exchange(world, &mut other);
                }
                Ok(placed?)
            });
        loader.tidy(host);
        placed
    }
}

struct Receiver<'a> {
    engine: &'a mut Engine,
    assets: &'a mut dyn Assets,
    /// The world's revision without the records that it no longer uses. A new one takes the lowest number that is
    /// free there, so its number, which is hashed, does not depend on when `maintain` lets the others go.
    in_use: OnceCell<Result<Revision, LoadError>>,
}

impl Receiver<'_> {
    fn place(&mut self, annex: Annex, instance: InstanceId) -> Result<Placed, PlaceError> {
        let mut revision =
            self.in_use.take().unwrap_or_else(|| self.engine.world.revision_in_use())?;
        let level = match annex {
            Annex::Known(level) => level,
            Annex::New(bytes) => {
                let level = revision.next_annex();
                let pack = Pack::from_bytes(bytes);
                revision = revision.with_annex(level.index(), pack.map_err(LoadError::from)?)?;
                level
            }
        };
        self.engine.place_level(revision, level, instance, Vec3::ZERO, self.assets)
    }
}

impl Destination for Receiver<'_> {
    fn catalog(&self) -> &Catalog {
        let world = &self.engine.world;
        self.in_use.get_or_init(|| world.revision_in_use()).as_ref().unwrap_or(world.revision())
    }

    fn receive(&mut self, annex: Annex, instance: InstanceId) -> Result<Placed, RestoreError> {
        self.place(annex, instance).map_err(|error| {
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
