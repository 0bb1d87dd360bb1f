//! The questions that an index of neighbours answers.

use glam::Vec2;
use precast_core::schema::plain::Entity;

use super::flat::{FlatSearch, Glance};
use super::grid::PointGrid;
use super::point::{Entry, Point};
use super::search::{Rank, Search, each_in_box};

/// An entity that was found near a place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Neighbour<P> {
    /// Who it is.
    pub entity: Entity,
    /// From the place that was asked about to the entity's point.
    pub offset: P,
    squared_distance: f64,
}

impl<P: Point> Neighbour<P> {
    #[inline(always)]
    fn new(entry: &Entry, rank: Rank, from: P) -> Self {
        Self {
            entity: entry.entity,
            offset: P::at(entry.at) - from,
            squared_distance: rank.distance,
        }
    }

    #[inline(always)]
    fn rank(&self) -> Rank {
        Rank { distance: self.squared_distance, entity: self.entity }
    }

    /// The length of the offset.
    #[inline]
    pub fn distance(&self) -> f32 {
        self.squared_distance.sqrt() as f32
    }
}

/// One of a game's indexes of [`neighbours`](crate::Game::neighbours), as of the start of the tick. No query
/// allocates, and any number can run at once.
///
/// A range or a radius includes its edge, and may be infinite. A place that is not finite has nothing near it. Each
/// query panics if it is given a [`Vec2`] for an index of [`Vec3`](glam::Vec3), or the reverse.
#[derive(Clone, Copy)]
pub struct Near<'a> {
    pub(super) grid: &'a PointGrid,
    pub(super) axes: usize,
}

impl<'a> Near<'a> {
    #[inline]
    #[track_caller]
    fn grid<P: Point>(self) -> &'a PointGrid {
        let axes = self.axes;
        assert!(axes == P::AXES, "these neighbours are in {axes}D; ask with a `Vec{axes}`");
        self.grid
    }

    /// The nearest entity within `range` that `accepts` lets through. Of several as near, it is the lowest [`Entity`].
    ///
    /// `accepts` is asked only about those that would be the nearest so far, and may be asked twice.
    #[inline(always)]
    #[track_caller]
    pub fn nearest<P: Point>(
        self,
        at: P,
        range: f32,
        mut accepts: impl FnMut(Entity) -> bool,
    ) -> Option<Neighbour<P>> {
        let grid = self.grid::<P>();
        let bound = Rank::at_range(range)?;
        if let Some(flat) = flat(grid, at) {
            // The second look serves an entity that finds itself.
            let mut skipped = None;
            for _ in 0..2 {
                let number = match flat.glance(range, skipped) {
                    Glance::Nearest(number) => number,
                    Glance::Nothing => return None,
                    Glance::Unsure => break,
                };
                let (entry, rank) = flat.entry(number);
                // The entity is seldom in this core's cache, so no branch waits for it.
                if rank.distance > bound.distance {
                    return None;
                } else if accepts(entry.entity) {
                    return Some(Neighbour::new(&entry, rank, at));
                }
                skipped = Some(number as u32);
            }
        }
        let mut nearest = None;
        Search::run(grid, at, bound, |entry, rank, bound| {
            if accepts(entry.entity) {
                nearest = Some(Neighbour::new(entry, rank, at));
                *bound = rank;
            }
        });
        nearest
    }

    /// As [`nearest`](Self::nearest), for as many as `room` holds. It returns those that it found, nearest first.
    #[inline]
    #[track_caller]
    pub fn k_nearest<P: Point>(
        self,
        at: P,
        range: f32,
        room: &mut [Neighbour<P>],
        mut accepts: impl FnMut(Entity) -> bool,
    ) -> &[Neighbour<P>] {
        let grid = self.grid::<P>();
        let Some(bound) = Rank::at_range(range).filter(|_| !room.is_empty()) else { return &[] };
        let mut len = 0;
        Search::run(grid, at, bound, |entry, rank, bound| {
            if accepts(entry.entity) {
                let place = room[..len].partition_point(|known| known.rank().is_before(rank));
                len = room.len().min(len + 1);
                room.copy_within(place..len - 1, place + 1);
                room[place] = Neighbour::new(entry, rank, at);
                if len == room.len() {
                    *bound = room[len - 1].rank();
                }
            }
        });
        &room[..len]
    }

    /// Visits every entity within `radius`. The order is the same in every run, but is not by distance.
    #[inline(always)]
    #[track_caller]
    pub fn each_within<P: Point>(self, at: P, radius: f32, mut visit: impl FnMut(Neighbour<P>)) {
        let grid = self.grid::<P>();
        let Some(bound) = Rank::at_range(radius) else { return };
        let mut visit = |entry: &Entry, rank| visit(Neighbour::new(entry, rank, at));
        match flat(grid, at) {
            Some(flat) => flat.each_in_disc(radius, bound, visit),
            None => Search::run(grid, at, bound, |entry, rank, _| visit(entry, rank)),
        }
    }

    /// Visits every entity in the box between two opposite corners, with its point. The order is the same in every run.
    #[inline]
    #[track_caller]
    pub fn each_in_box<P: Point>(self, corner: P, opposite: P, mut visit: impl FnMut(Entity, P)) {
        let [mut min, mut max] = [corner, opposite].map(P::coordinates);
        for (min, max) in min.iter_mut().zip(&mut max).filter(|(min, max)| min > max) {
            std::mem::swap(min, max);
        }
        each_in_box(self.grid::<P>(), [min, max], &mut |it| visit(it.entity, P::at(it.at)));
    }
}

/// The quick search of 2D, if it can start from this place.
#[inline(always)]
fn flat<P: Point>(grid: &PointGrid, at: P) -> Option<FlatSearch<'_>> {
    let [x, y, _] = at.coordinates();
    FlatSearch::new(grid, Vec2::new(x, y)).filter(|_| P::AXES == 2)
}
