//! Finds the players' units a way round rock and trees. A unit walks straight, and asks for a route when it is blocked.

use precast::ListMut;
use precast::glam::IVec2;
use precast::prelude::*;

use crate::map::{Ground, Map};
use crate::orders::Tasks;
use crate::parts::{Place, Route};

/// The rest of those who are blocked ask again when they next think.
const SEARCHES_A_TICK: usize = 2;
/// How far from the unit a search goes, in cells.
const REACH: i32 = 24;
const SIDE: usize = 2 * REACH as usize + 1;
const MOVES: [IVec2; 8] = [
    IVec2::X,
    IVec2::Y,
    IVec2::NEG_X,
    IVec2::NEG_Y,
    IVec2::ONE,
    IVec2::NEG_ONE,
    IVec2::new(1, -1),
    IVec2::new(-1, 1),
];

/// A unit's request for a route.
#[derive(Clone, Copy)]
pub struct Blocked {
    pub unit: Entity,
    pub goal: Vec2,
}

pub fn declare(game: Game) -> Game {
    game.list::<Route>(1 << 18).event::<Blocked>(1 << 16)
}

/// The way to walk to a goal, or `None` if that is blocked.
#[inline]
pub fn follow(
    route: &mut ListMut<Vec2>,
    at: Vec2,
    goal: Vec2,
    map: Map,
    ground: &[Ground],
) -> Option<Vec2> {
    if route.last().is_some_and(|corner| corner.distance_squared(at) < 0.45 * 0.45) {
        route.pop();
    }
    let way = (route.last().copied().unwrap_or(goal) - at).normalize_or_zero();
    (!ground[map.cell(at + 0.4 * way)].is_solid).then_some(way)
}

pub fn search(t: &mut Tick) -> Result<(), Fault> {
    let (map, ground) = (Map::of(t.level), t.buffers.get::<Ground>());
    let mut search =
        Search { came_by: t.scratch.slice(SIDE * SIDE)?, queue: t.scratch.slice(SIDE * SIDE)? };
    let requests = t.events.read::<Blocked>();
    // Starting somewhere else in each tick gives every unit its turn.
    let first = t.number as usize % requests.len().max(1);
    for &Blocked { unit, goal } in
        requests[first..].iter().chain(&requests[..first]).take(SEARCHES_A_TICK)
    {
        let (place, mut tasks, mut route) =
            t.entities.fetch::<(&Place, ItemsMut<Tasks>, ItemsMut<Route>)>(unit)?;
        let own = map.cell(place.position);
        let start = map.center(own);
        let is_free = |offset: IVec2| !ground[map.cell(start + offset.as_vec2())].is_solid;
        let end = search.nearest((goal - start).round().as_ivec2(), is_free);
        route.clear();
        let is_stuck = end == IVec2::ZERO && start.distance_squared(place.position) < 0.45 * 0.45;
        let found = search
            .corners(end)
            .try_for_each(|corner| route.push(map.clamp(start + corner.as_vec2())));
        if (is_stuck || found.is_err()) && !tasks.is_empty() {
            tasks.remove(0);
            route.clear();
        }
    }
    Ok(())
}

/// A breadth-first search of the cells round a unit, which are known by their offsets from it.
struct Search<'a> {
    /// For each cell that has been reached, 1 more than the index of the move that led to it.
    came_by: &'a mut [u8],
    queue: &'a mut [IVec2],
}

fn index(cell: IVec2) -> usize {
    (cell.y + REACH) as usize * SIDE + (cell.x + REACH) as usize
}

impl Search<'_> {
    /// The cell nearest to the goal that can be reached.
    fn nearest(&mut self, goal: IVec2, is_free: impl Fn(IVec2) -> bool) -> IVec2 {
        self.came_by.fill(0);
        (self.came_by[index(IVec2::ZERO)], self.queue[0]) = (1, IVec2::ZERO);
        // A goal that is solid is reached from beside it.
        let close_enough = if is_free(goal) { 0 } else { 1 };
        let (mut best, mut next, mut len) = (IVec2::ZERO, 0, 1);
        while next < len && best.distance_squared(goal) > close_enough {
            let cell = self.queue[next];
            next += 1;
            if cell.distance_squared(goal) < best.distance_squared(goal) {
                best = cell;
            }
            for (number, step) in (1..).zip(MOVES) {
                let to = cell + step;
                let is_new = to.abs().max_element() <= REACH && self.came_by[index(to)] == 0;
                if is_new && [to, to.with_x(cell.x), to.with_y(cell.y)].into_iter().all(&is_free) {
                    (self.came_by[index(to)], self.queue[len]) = (number, to);
                    len += 1;
                }
            }
        }
        best
    }

    /// The cells at which the way to a cell ends, turns and starts.
    fn corners(&self, end: IVec2) -> impl Iterator<Item = IVec2> {
        std::iter::successors(Some(end), |&corner| {
            let came_by = self.came_by[index(corner)];
            let back = |&cell: &IVec2| Some(cell - MOVES[usize::from(came_by) - 1]);
            let is_corner =
                |&cell: &IVec2| cell == IVec2::ZERO || self.came_by[index(cell)] != came_by;
            std::iter::successors(Some(corner), back)
                .find(is_corner)
                .filter(|_| corner != IVec2::ZERO)
        })
    }
}
