//! Draws the map and all that is on it, as one player knows it.

use precast::World;
use precast::prelude::*;
use precast_cli::Canvas;

use super::state::{BAD, GOLD, GOOD, INK, Screen};
use crate::buildings::{Stock, has_room};
use crate::fog::Fog;
use crate::map::Map;
use crate::orders::{Plan, Tasks};
use crate::parts::*;

const PLAYER_COLOURS: [u32; PLAYERS] = [0x4cc9f0ff, 0xffd166ff];
const NIGHT: u32 = 0x0d0f14ff;
/// From further out than this many cells, each thing is a point of light.
const FAR: f32 = 110.0;

/// What the player can see.
struct View<'a> {
    world: &'a World,
    map: Map,
    fog: &'a [Fog],
    player: usize,
    bounds: precast::Bounds,
}

impl View<'_> {
    fn shows(&self, at: Vec2) -> bool {
        let is_in_view =
            at.cmpge(self.bounds.min - 2.0).all() && at.cmple(self.bounds.max + 2.0).all();
        is_in_view && self.fog[self.map.cell(at)].is_seen_by(self.player)
    }
}

impl Screen {
    pub(super) fn draw_field(&mut self, world: &World, canvas: &mut Canvas) {
        let (map, fog) = (Map::of(world.level()), world.buffers().get::<Fog>());
        let view = View { world, map, fog, player: canvas.player(), bounds: canvas.view() };
        if view.bounds.max.y - view.bounds.min.y > FAR {
            view.points(canvas);
        } else {
            canvas.editor_layers(world, world.time());
            view.buildings(canvas);
            self.selection(world, canvas);
            view.units(canvas);
            view.arrows_and_fire(canvas);
            view.darken(canvas);
        }
        self.pointer(&view, canvas);
    }

    fn selection(&self, world: &World, canvas: &mut Canvas) {
        let entities = world.entities();
        for unit in self.selected(world) {
            let (Ok(place), Ok(tasks)) =
                (entities.get::<Place>(unit), entities.items::<Tasks>(unit))
            else {
                continue;
            };
            canvas.outline(place.position, Vec2::splat(0.55), GOOD);
            tasks.iter().fold(place.position, |from, task| {
                canvas.line(from, task.at, GOOD - 0xb0);
                task.at
            });
        }
    }

    /// Shows what the mouse is about to do, and what it has just done.
    fn pointer(&mut self, view: &View, canvas: &mut Canvas) {
        let (world, to) = (view.world, canvas.pointer());
        if let Some(design) = self.design(world.revision()) {
            let (plan, design) =
                (Plan { design, from: self.drag.unwrap_or(to), to }, &world.revision()[design]);
            let mut stock = Some(world.resources().get::<Stock>().0);
            let half = Vec2::splat(f32::from(design.size) / 2.0);
            for at in plan.places(view.map, design.size) {
                let fits = has_room(world.buffers(), view.map, at, design.size);
                stock =
                    if fits { stock.and_then(|left| left.less(design.cost.get()?)) } else { stock };
                design.weapon.get().inspect(|weapon| canvas.circle(at, weapon.range, 0xffffff14));
                canvas.sprite(world.prepared(design.sprite), at, half, false);
                canvas.rect(at, half, if fits && stock.is_some() { GOOD } else { BAD } - 0x90);
            }
        } else if let Some(from) = self.drag {
            canvas.rect(from.midpoint(to), (to - from).abs() / 2.0, GOOD - 0xe0);
            canvas.outline(from.midpoint(to), (to - from).abs() / 2.0, GOOD);
        }
        self.mark.take_if(|(_, age)| *age > 0.4);
        if let Some((at, age)) = &mut self.mark {
            canvas.outline(*at, Vec2::splat(0.8 - 1.5 * *age), GOLD);
            *age += canvas.elapsed();
        }
    }
}

impl View<'_> {
    fn buildings(&self, canvas: &mut Canvas) {
        let (world, catalog, entities) = (self.world, self.world.revision(), self.world.entities());
        for (place, site) in
            entities.read::<(&Place, &Site)>().into_iter().filter(|it| self.shows(it.0.position))
        {
            let design = &catalog[site.design];
            let half = Vec2::splat(f32::from(design.size) / 2.0);
            canvas.rect(place.position, half, 0x4cc9f050);
            canvas.outline(place.position, half, 0x4cc9f0ff);
            let whole = design.cost.get().unwrap_or_default().total();
            let done = 1.0 - site.missing as f32 / whole.max(1) as f32;
            canvas.sprite(
                world.prepared(design.sprite),
                place.position,
                half * (0.4 + 0.6 * done),
                false,
            );
        }
        let buildings = entities.read::<(&Place, &Building, &Health)>().into_iter();
        for (place, building, health) in buildings.filter(|it| self.shows(it.0.position)) {
            let design = &catalog[building.design];
            let half = f32::from(design.size) / 2.0;
            canvas.sprite(world.prepared(design.sprite), place.position, Vec2::splat(half), false);
            health_bar(canvas, place.position, half, health, design.health);
        }
    }

    fn units(&self, canvas: &mut Canvas) {
        let (world, entities) = (self.world, self.world.entities());
        let units =
            entities
                .read::<(&Place, &Unit, &Health, &Velocity, &Mind, Option<&Owner>, Option<&Load>)>(
                );
        let mut units = Vec::from_iter(units.into_iter().filter(|it| self.shows(it.0.position)));
        // Those that stand lower are in front.
        units.sort_by_key(|it| (-64.0 * it.0.position.y) as i32);
        for (place, .., owner, _) in &units {
            let colour =
                owner.map_or(0x00000050, |owner| PLAYER_COLOURS[usize::from(owner.player)] - 0x70);
            canvas.rect(place.position - 0.4 * Vec2::Y, Vec2::new(0.32, 0.1), colour);
        }
        for &(place, unit, _, velocity, mind, ..) in &units {
            let (breed, now) = (&world.revision()[unit.breed], world.ticks() as u32);
            let is_striking = mind.ready_at > now + ticks(breed.weapon.reload, 1.0 / 60.0) - 8;
            let is_stepping =
                velocity.0.length() > 0.5 && (2.0 * place.position.element_sum()) as i32 % 2 == 0;
            let hop = 0.12 * f32::from(is_striking) + 0.06 * f32::from(is_stepping);
            canvas.sprite(
                world.prepared(breed.sprite),
                place.position + hop * Vec2::Y,
                Vec2::splat(0.5),
                velocity.0.x < -0.2,
            );
        }
        for (place, unit, health, .., load) in units {
            health_bar(canvas, place.position, 0.4, health, world.revision()[unit.breed].health);
            if let Some(load) = load.filter(|load| load.gathered.total() + load.materials > 0) {
                let colour =
                    if load.gathered.wood > load.gathered.stone { 0xa9743fff } else { 0xb8bcc6ff };
                canvas.block(place.position + Vec2::new(-0.3, 0.1), Vec2::splat(0.14), colour);
            }
        }
    }

    fn arrows_and_fire(&self, canvas: &mut Canvas) {
        let entities = self.world.entities();
        for (place, flight) in
            entities.read::<(&Place, &Flight)>().into_iter().filter(|it| self.shows(it.0.position))
        {
            let tail = place.position - 0.6 * (flight.to - place.position).normalize_or_zero();
            canvas.line(tail, place.position, if flight.ignites { 0xff9f1cff } else { INK });
        }
        let fires = entities.read::<(Entity, &Place, With<Burning>)>().into_iter();
        for (entity, place, ()) in fires.filter(|it| self.shows(it.1.position)) {
            let mut flicker = precast::Rng::new(self.world.ticks() / 5).fork(entity.index() as u64);
            for (size, colour) in [(0.3, 0xe8481cc0), (0.22, 0xff9f1cd0), (0.12, 0xffe66de0)] {
                canvas.rect(
                    place.position + 0.25 * flicker.in_disc(),
                    Vec2::new(size, 1.3 * size),
                    colour,
                );
            }
        }
    }

    /// Covers what the player has not seen, a run of cells at a time, and shades the cells beside that.
    fn darken(&self, canvas: &mut Canvas) {
        let (map, is_seen) =
            (self.map, |at: Vec2| self.fog[self.map.cell(at)].is_seen_by(self.player));
        let [min, max] =
            [self.bounds.min, self.bounds.max].map(|corner| map.center(map.cell(corner)));
        let shade = |at: Vec2| {
            let sides = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
            [0, 0x50, 0x80, 0xb0, 0xe0, 0xff]
                [sides.iter().filter(|&&side| !is_seen(at + side)).count()]
        };
        for y in -1..=(max.y - min.y) as i32 + 1 {
            let cells =
                (-1..=(max.x - min.x) as i32 + 1).map(|x| min + Vec2::new(x as f32, y as f32));
            let row = Vec::from_iter(cells.map(|at| (at, shade(at))));
            for run in row.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 > 0) {
                let half = Vec2::new(run.len() as f32, 1.0) / 2.0;
                canvas.rect(run[0].0 + half - 0.5, half, NIGHT - 0xff + run[0].1);
            }
        }
    }

    fn points(&self, canvas: &mut Canvas) {
        let entities = self.world.entities();
        let things = entities
            .read::<(&Place, Option<&Unit>, Option<&Owner>, Option<&Deposit>)>()
            .into_iter();
        canvas.rect(
            self.bounds.min.midpoint(self.bounds.max),
            (self.bounds.max - self.bounds.min) / 2.0,
            NIGHT,
        );
        canvas.points(things.filter(|it| self.shows(it.0.position)).map(
            |(place, unit, owner, deposit)| {
                let colour = match (unit, owner, deposit) {
                    (_, Some(owner), _) => PLAYER_COLOURS[usize::from(owner.player)],
                    (Some(_), ..) => BAD,
                    (.., Some(Deposit { is_wood: true })) => 0x2d6a3fff,
                    (.., Some(_)) => 0x555b66ff,
                    _ => INK,
                };
                (place.position, colour)
            },
        ));
    }
}

fn health_bar(canvas: &mut Canvas, center: Vec2, half: f32, health: &Health, full: i32) {
    if health.0 < full {
        let (top, left) = (center + Vec2::Y * (half + 0.15), health.0 as f32 / full as f32);
        canvas.rect(top, Vec2::new(half, 0.06), 0x000000b0);
        canvas.rect(
            top - Vec2::X * half * (1.0 - left),
            Vec2::new(half * left, 0.06),
            if left < 0.4 { BAD } else { GOOD },
        );
    }
}
