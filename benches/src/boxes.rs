//! Moving boxes, for the broad phase.

#![allow(missing_docs)]

use precast::prelude::*;
use precast::{Collider, Collision, Rng};

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Drifting {
    pub center: Vec2,
    pub half_extent: Vec2,
    pub step: Vec2,
}

#[derive(Clone, Copy, Kind)]
pub struct Crate(pub Drifting);

impl Drifting {
    /// Moves the box one step. It goes out for 60 ticks and then back, so that the crowd stays as dense as it began.
    #[inline(always)]
    pub fn advance(&mut self, tick: u64) {
        self.center += if tick % 120 < 60 { self.step } else { -self.step };
    }
}

/// Squares of side 1, spread evenly, so that each touches two others.
pub fn even(count: usize) -> Vec<Drifting> {
    let mut rng = Rng::new(3);
    let reach = (2.0 * count as f32).sqrt() / 2.0;
    let place = |_| Drifting {
        center: Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)),
        half_extent: Vec2::splat(0.5),
        step: rng.in_disc() * 0.05,
    };
    (0..count).map(place).collect()
}

/// Squares in a hundred clusters, with sides from 1 to 100. Small squares are the most common.
pub fn mixed(count: usize) -> Vec<Drifting> {
    let mut rng = Rng::new(4);
    let reach = 1.2 * (count as f32).sqrt();
    let clusters = [(); 100].map(|()| rng.in_disc() * 12.0 * reach);
    let place = |_| Drifting {
        center: clusters[rng.below(100) as usize] + (rng.in_disc() + rng.in_disc()) * 0.3 * reach,
        half_extent: Vec2::splat(0.5 / rng.between(0.01, 1.0)),
        step: rng.in_disc() * 0.05,
    };
    (0..count).map(place).collect()
}

/// An engine whose tick moves the boxes and finds their contacts. Each entity's index is that of its box.
pub fn engine(boxes: Vec<Drifting>, limits: Limits) -> Engine {
    let game = Game::new("boxes")
        .kind::<Crate>(boxes.len())
        .populate(move |world| {
            world.commands.spawn_batch(boxes.iter().copied().map(Crate)).map(drop)
        })
        .system(|t| {
            let tick = t.number;
            t.entities.query::<&mut Drifting>().par_for_each(move |it| it.advance(tick));
            Ok(())
        })
        .collision(
            Collision::default()
                .bodies::<&Drifting>(|it| Collider::rect(it.center, it.half_extent)),
        );
    crate::empty_engine(&game, limits)
}
