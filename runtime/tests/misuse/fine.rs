//! The derives need no prelude, and no leave to use `unsafe`.
#![no_implicit_prelude]
#![forbid(unsafe_code)]

#[derive(Clone, Copy, ::precast::Record)]
#[repr(u8)]
enum Mood {
    Calm,
}

#[derive(Clone, Copy, ::precast::Record)]
enum Shape {
    Dot,
    Ring(f32),
}

#[derive(Clone, Copy, ::precast::Definition)]
#[repr(C)]
struct Breed {
    id: ::precast::Text,
    next: ::precast::Maybe<::precast::Nested<Breed>>,
}

#[derive(Clone, Copy, ::precast::Component)]
#[precast(inherits = breed)]
#[repr(C)]
struct Pet {
    breed: ::precast::Def<Breed>,
    shape: ::precast::Tagged<Shape>,
    #[precast(default = Mood::Calm)]
    mood: Mood,
    _pad: ::precast::Pad<1>,
    #[precast(range = 1..=9, default = 3)]
    lives: u16,
}

#[derive(Clone, Copy, ::precast::Kind)]
struct Cat(Pet);

fn main() {
    ::precast::Game::new("pets").kind::<Cat>(1).model().unwrap();
}
