//! What any system can read, wherever it runs.

use precast::{
    Buffers, Entities, Grid, Grids, Indexes, Inputs, Level, LevelId, Links, Missing, Objects,
    Reactions, Resources, Space, Streams, Timers, World,
};

/// What lasts for `'w` does not change during a system, so it can be held while the host's visitor runs.
#[derive(Clone, Copy)]
pub struct View<'s, 'w> {
    pub entities: &'s Entities<'w>,
    pub objects: Objects<'w>,
    pub links: Links<'w>,
    pub space: Space<'w>,
    pub level: Level<'w>,
    pub resources: &'s Resources,
    pub buffers: &'s Buffers,
    pub timers: &'s Timers,
    pub random: &'s Streams,
    /// `None` in an edit, which reaches nothing outside its world.
    pub instance_state: Option<&'s Resources>,
    /// `None` between ticks.
    pub input: Option<&'w Inputs>,
    /// `None` in an edit.
    pub reactions: Option<Reactions<'w>>,
    pub map: Map<'s, 'w>,
}

/// Where the grids and the neighbours are.
#[derive(Clone, Copy)]
pub enum Map<'s, 'w> {
    /// An edit has no neighbours.
    Parts(&'s Grids<'w>, Option<&'w Indexes>),
    /// It builds its neighbours when they are first asked for.
    World(&'w World),
}

/// The view of a `Tick` or an `Edit`. It borrows only the fields that it needs.
macro_rules! view_of {
    ($world:expr, $instance_state:expr, $input:expr, $reactions:expr, $neighbours:expr) => {
        $crate::systems::view::View {
            entities: &$world.entities,
            objects: $world.objects,
            links: $world.links,
            space: $world.space,
            level: $world.level,
            resources: $world.resources,
            buffers: $world.buffers,
            timers: $world.timers,
            random: $world.random,
            instance_state: $instance_state,
            input: $input,
            reactions: $reactions,
            map: $crate::systems::view::Map::Parts(&$world.grids, $neighbours),
        }
    };
    ($tick:expr) => {
        $crate::systems::view::view_of!(
            $tick,
            Some(&*$tick.instance_state),
            Some($tick.input),
            Some($tick.reactions),
            Some($tick.neighbours)
        )
    };
}

pub(super) use view_of;

impl<'s, 'w> View<'s, 'w> {
    /// What the host can read between frames.
    pub fn of_world(
        world: &'w World,
        entities: &'s Entities<'w>,
        instance_state: &'s Resources,
    ) -> Self {
        Self {
            entities,
            objects: world.objects(),
            links: world.links(),
            space: world.space(),
            level: world.level(),
            resources: world.resources(),
            buffers: world.buffers(),
            timers: world.timers(),
            random: world.streams(),
            instance_state: Some(instance_state),
            input: None,
            reactions: Some(world.reactions()),
            map: Map::World(world),
        }
    }

    pub fn level_at(&self, number: u32) -> Result<LevelId, Missing> {
        self.level.catalog().level_at(number as usize).ok_or(Missing::Level)
    }

    #[inline]
    pub fn grid(&self, id: &str) -> Option<Grid<'s>> {
        match self.map {
            Map::Parts(grids, _) => grids.get(id),
            Map::World(world) => world.grid(id),
        }
    }

    #[inline]
    pub fn neighbours(&self) -> Option<&'w Indexes> {
        match self.map {
            Map::Parts(_, neighbours) => neighbours,
            Map::World(world) => Some(world.indexes()),
        }
    }
}
