//! One component, spread over 26 kinds.

#![allow(missing_docs)]

use precast::prelude::*;

#[derive(Clone, Copy, Component)]
#[cfg_attr(
    feature = "peers",
    derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component)
)]
#[precast(runtime)]
#[repr(C)]
pub struct Charge(pub f32);

/// Calls a macro with each kind's number, name and own component.
#[macro_export]
macro_rules! each_fragment {
    ($then:ident) => {
        $then!(0 Ka A 1 Kb B 2 Kc C 3 Kd D 4 Ke E 5 Kf F 6 Kg G 7 Kh H 8 Ki I 9 Kj J 10 Kk K 11 Kl L 12 Km M 13 Kn N 14 Ko O 15 Kp P 16 Kq Q 17 Kr R
            18 Ks S 19 Kt T 20 Ku U 21 Kv V 22 Kw W 23 Kx X 24 Ky Y 25 Kz Z);
    };
}

/// The charges of one kind's share of `count` entities.
pub fn charges(kind: usize, count: usize) -> impl ExactSizeIterator<Item = Charge> {
    (kind..count).step_by(26).map(|n| Charge(n as f32))
}

macro_rules! declare {
    ($($number:literal $kind:ident $own:ident)*) => {
        $(
            #[derive(Clone, Copy, Component)]
            #[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component))]
            #[precast(runtime)]
            #[repr(C)]
            pub struct $own(pub f32);

            #[derive(Clone, Copy, Kind)]
            pub struct $kind(Charge, $own);
        )*

        /// An engine with `count` entities, whose tick adds 1 to every charge.
        pub fn engine(count: usize) -> Engine {
            let game = Game::new("fragments")$(.kind::<$kind>(count / 26 + 1))*.system(charge).populate(move |world| {
                $(world.commands.spawn_batch(charges($number, count).map(|charge| $kind(charge, $own(0.0))))?;)*
                Ok(())
            });
            crate::empty_engine(&game, Limits::default().threads(1))
        }
    };
}

each_fragment!(declare);

fn charge(t: &mut Tick) -> Result<(), Fault> {
    t.entities.query::<&mut Charge>().for_each(|charge| charge.0 += 1.0);
    Ok(())
}
