//! Precast's worlds as a game in C++ has them. The systems are in `from_cpp.cpp`, so each timed step is one call.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::marker::PhantomData;

use precast::Game;
use precast_benches::bodies::{self, Health, Position, Team, Velocity, parts};
use precast_build::Compiler;

use crate::worlds::dungeon::{Creature, Drone, Ghost, Screen, Sentry, Walker};

#[repr(C)]
struct Body(Position, Velocity, Health, Team);

#[repr(C)]
struct Slice<'a, T>(*const T, usize, PhantomData<&'a [T]>);

fn slice<T>(items: &[T]) -> Slice<'_, T> {
    Slice(items.as_ptr(), items.len(), PhantomData)
}

/// Points to a `precast::Engine`. Only its [`World`] frees it.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Raw(*mut c_void);

// SAFETY: the signatures are those of `from_cpp.cpp`. A `Raw` is valid while its `World` lives, and none outlives it.
unsafe extern "C" {
    fn cpp_new_bodies(schema: Slice<u8>, pack: Slice<u8>, bodies: Slice<Body>) -> Raw;
    fn cpp_new_dungeon(
        schema: Slice<u8>,
        pack: Slice<u8>,
        kinds: &[Slice<Creature>; 4],
        screen: *mut Screen,
    ) -> Raw;
    fn cpp_free(engine: Raw);
    safe fn cpp_step(engine: Raw);
    safe fn cpp_sum_positions(engine: Raw) -> u64;
}

/// The schema and the pack that a C++ host would have. Both worlds use them, so that a component has one number.
fn schema_and_pack() -> (String, Vec<u8>) {
    let game = Game::new("cpp").kind::<Walker>(0).kind::<Ghost>(0).kind::<Sentry>(0);
    let game = game.kind::<Drone>(0).kind::<bodies::Body>(0);
    let root = tempfile::tempdir().unwrap();
    precast_benches::write_content(root.path(), &game, "", None);
    let compiler = Compiler::new(root.path());
    let model = compiler.model().unwrap().1.unwrap();
    let ids = model.components().iter().map(|component| &*component.record.name.id);
    let expected = "combat health mind position role sprite team velocity vitals";
    assert_eq!(Vec::from_iter(ids).join(" "), expected, "from_cpp.cpp numbers the components");
    (model.schema().to_compact(), compiler.compile().unwrap().pack.unwrap())
}

pub struct World {
    engine: Raw,
    /// C++ keeps a pointer to its one item. Unlike a `Box`, a `Vec` can be moved meanwhile.
    screen: Vec<Screen>,
}

impl World {
    pub fn of_bodies(n: usize) -> Self {
        let (schema, pack) = schema_and_pack();
        let body = |(at, by, health, team)| Body(at, by, health, team);
        let bodies = Vec::from_iter((0..n as u32).map(parts).map(body));
        // SAFETY: the schema has the components that C++ expects.
        let engine =
            unsafe { cpp_new_bodies(slice(schema.as_bytes()), slice(&pack), slice(&bodies)) };
        Self { engine, screen: Vec::new() }
    }

    /// The world of `seven-systems`.
    pub fn of_creatures(population: &[Vec<Creature>; 4]) -> Self {
        let (schema, pack) = schema_and_pack();
        let kinds = population.each_ref().map(|creatures| slice(creatures));
        let mut screen = vec![Screen::BLANK];
        // SAFETY: the schema has the components that C++ expects, and the screen outlives the engine.
        let engine = unsafe {
            cpp_new_dungeon(slice(schema.as_bytes()), slice(&pack), &kinds, screen.as_mut_ptr())
        };
        Self { engine, screen }
    }

    pub fn step(&mut self) {
        cpp_step(self.engine);
    }

    /// The sum of the bits of every coordinate.
    pub fn sum_positions(&mut self) -> u64 {
        cpp_sum_positions(self.engine)
    }

    /// What a dungeon has drawn.
    pub fn screen(&self) -> &Screen {
        &self.screen[0]
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // SAFETY: the pointer came from C++, and is not used again.
        unsafe { cpp_free(self.engine) }
    }
}
