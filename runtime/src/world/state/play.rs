//! The course of a match: its phase, pause, camera and travel.

use std::collections::BTreeSet;

use precast_core::catalog::Camera;
use precast_core::fault::{Fault, Full, Missing, OutOfMemory, Pool};
use precast_core::memory::{SnapshotCopier, try_vec};
use precast_core::save::format::SavedPlay;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::schema::plain::LevelId;
use precast_core::storage::StateHasher;

use super::part::{SaveContext, Setup, StatePart};
use crate::world::World;

/// How far a match has got. It has nothing to do with pause: a world ticks in every phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Where a world with a [`Mode`](crate::Mode) starts.
    Waiting,
    /// Where a world without one starts, and stays.
    Playing,
    /// The match is decided.
    Ended,
}

impl Phase {
    /// Each phase, and its name in a save.
    pub(crate) const ALL: [(Self, &str); 3] =
        [(Self::Waiting, "waiting"), (Self::Playing, "playing"), (Self::Ended, "ended")];
}

type Probe = (&'static str, fn(&World) -> f64);

/// The course of a world's match.
pub struct Play {
    /// What is shown. It starts as the level's.
    pub camera: Camera,
    /// The camera before the last tick, to interpolate from, unless it has been cut since.
    pub(crate) previous_camera: Option<Camera>,
    phase: Phase,
    paused: bool,
    level: LevelId,
    /// The level that the world has asked to travel to, until the engine takes the request.
    pub(crate) destination: Option<LevelId>,
    /// The levels to keep ready for placing, in order. Its capacity is reserved for every level.
    pub(crate) wanted: Vec<LevelId>,
    /// The levels that the game has every world want from the start.
    prefabs: Vec<LevelId>,
    /// How many levels there are to place: all the catalog's, or none if the game places none.
    placeable: usize,
    /// Whether the code that is running is a game mode's or the host's.
    pub(crate) may_set_phase: bool,
    pub(crate) probes: Vec<Probe>,
    probe_capacity: usize,
}

impl Play {
    pub(super) fn new(&Setup { plan, level, .. }: &Setup<'_>) -> Result<Self, OutOfMemory> {
        let catalog = level.catalog();
        let placeable = if plan.instances() > 0 { catalog.levels().len() } else { 0 };
        let mut wanted = try_vec(placeable + plan.spec.prefabs.len())?;
        let mut prefabs = try_vec(plan.spec.prefabs.len())?;
        prefabs.extend(plan.prefabs(catalog));
        wanted.extend(&prefabs);
        wanted.sort_unstable();
        wanted.dedup();
        Ok(Self {
            camera: level.camera(),
            previous_camera: None,
            phase: if plan.modes.is_empty() { Phase::Playing } else { Phase::Waiting },
            paused: false,
            level: level.id(),
            destination: None,
            wanted,
            prefabs,
            placeable,
            may_set_phase: true,
            probes: try_vec(plan.limits.probes)?,
            probe_capacity: plan.limits.probes,
        })
    }

    /// How far the match has got.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Moves the match on. It is refused in a system that is not the game mode's.
    pub fn set_phase(&mut self, phase: Phase) -> Result<(), Fault> {
        if !self.may_set_phase {
            let why = "only the game mode sets the phase; add this system to a `Mode`";
            return Err(Fault::Game(why));
        }
        self.phase = phase;
        Ok(())
    }

    /// Whether the world is paused, or will be from the next tick.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Pauses or resumes the world, from the next tick on.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Asks for another level. The request is taken when the frame ends, and a later one replaces it.
    pub fn travel(&mut self, level: LevelId) {
        self.destination = Some(level);
    }

    /// Asks for a fresh world of this level, as [`travel`](Self::travel) does.
    pub fn restart(&mut self) {
        self.travel(self.level);
    }

    /// Asks for a level to be made ready for [placing](crate::Commands::place): verified, with its assets
    /// prepared. `maintain` does that, and [`Objects::is_prepared`](crate::Objects::is_prepared) says when.
    pub fn prepare(&mut self, level: LevelId) -> Result<(), Fault> {
        if self.placeable == 0 {
            return Err(Full::new(Pool::Instances, 0).into());
        }
        if level.index() >= self.placeable {
            return Err(Missing::Level.into());
        }
        if let Err(at) = self.wanted.binary_search(&level) {
            self.wanted.insert(at, level);
        }
        Ok(())
    }

    /// Undoes [`prepare`](Self::prepare), once no copy of the level is placed. Its assets are then released.
    pub fn release(&mut self, level: LevelId) {
        self.wanted.retain(|&wanted| wanted != level);
    }

    /// Has the camera drawn where it ends this tick, with no interpolation from where it was.
    pub fn cut(&mut self) {
        self.previous_camera = None;
    }

    /// Adds a number for [`Engine::probes`](crate::Engine::probes) to report while this world lives, or
    /// replaces the one of this name.
    pub fn probe(&mut self, name: &'static str, read: fn(&World) -> f64) -> Result<(), Full> {
        self.probes.retain(|probe| probe.0 != name);
        if self.probes.len() == self.probe_capacity {
            return Err(Full::new(Pool::Probes, self.probe_capacity));
        }
        self.probes.push((name, read));
        Ok(())
    }

    pub(crate) fn camera_at(&self, alpha: f32) -> Camera {
        let Some(from) = self.previous_camera else { return self.camera };
        let extent =
            from.vertical_extent + (self.camera.vertical_extent - from.vertical_extent) * alpha;
        Camera::new(from.center + (self.camera.center - from.center) * alpha, extent)
    }
}

impl StatePart for Play {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self {
            camera,
            previous_camera,
            phase,
            paused,
            destination,
            wanted,
            probes,
            level: _,
            prefabs: _,
            placeable: _,
            may_set_phase: _,
            probe_capacity: _,
        } = self;
        copier.value(camera);
        copier.value(phase);
        copier.value(paused);
        copier.value(destination);
        copier.vec(wanted);
        copier.vec(probes);
        previous_camera.take_if(|_| copier.is_restoring());
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        let Camera { center, vertical_extent, .. } = self.camera;
        [center.x, center.y, vertical_extent].into_iter().for_each(|number| hasher.float(number));
        self.wanted.iter().for_each(|level| hasher.number(level.index() as u64));
        hasher.number((self.phase as u64) << 1 | u64::from(self.paused));
    }

    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
        let &SaveContext { content, level, travel_target, values_only: false } = context else {
            return;
        };
        // A restored record is prepared only for its copies, which name it themselves.
        let prepared = content.prepared_levels.iter().map(|prepared| prepared.level);
        let prepared = prepared.filter(|&level| !content.revision.is_restored(level));
        let [camera, authored] =
            [self.camera, level.camera()].map(|it| it.center.extend(it.vertical_extent).to_array());
        let released = self.prefabs.iter().filter(|level| !self.wanted.contains(level));
        saver.world.play = SavedPlay {
            camera,
            camera_untouched: camera.map(f32::to_bits) == authored.map(f32::to_bits),
            phase: Phase::ALL[self.phase as usize].1.into(),
            paused: self.paused,
            destination: self.destination.or(travel_target).map_or(0, |level| saver.level(level)),
            wanted: self.wanted.iter().map(|&level| saver.level(level)).collect(),
            prepared: prepared.map(|level| saver.level(level)).collect(),
            released: released.map(|&level| saver.level(level)).collect(),
        };
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let saved = &loader.world().play;
        let phase = Phase::ALL.iter().find(|(_, name)| *name == saved.phase);
        self.phase = phase.ok_or(SaveError::Damaged("its phase is unknown"))?.0;
        self.paused = saved.paused;
        if !saved.camera_untouched {
            let [x, y, vertical_extent] = saved.camera;
            self.camera = Camera::new(glam::Vec2::new(x, y), vertical_extent);
        }
        self.destination =
            (saved.destination != 0).then(|| loader.level(saved.destination)).transpose()?;

        // A prefab that the game has gained since the save is wanted, as it would be from the start.
        let levels = |numbers: &[u32]| {
            Vec::from_iter(numbers.iter().filter_map(|&number| loader.level(number).ok()))
        };
        let released = levels(&saved.released);
        let prefabs = self.prefabs.iter().copied().filter(|level| !released.contains(level));
        let asked =
            levels(&saved.wanted).into_iter().filter(|level| level.index() < self.placeable);
        self.wanted.clear();
        self.wanted.extend(BTreeSet::from_iter(prefabs.chain(asked)));
        Ok(())
    }
}
