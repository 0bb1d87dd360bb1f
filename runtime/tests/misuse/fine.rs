//! The derives need no prelude and no leave to use `unsafe`, and their own names hide none of ours.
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
    Ring(#[precast(default = record())] f32),
}

#[derive(Clone, Copy, ::precast::Definition)]
#[precast(rule = |breed, _| ::core::assert!(breed.next.get().is_none()))]
#[repr(C)]
struct Breed {
    id: ::precast::Text,
    next: ::precast::Maybe<::precast::Nested<Breed>>,
}

#[derive(Clone, Copy, ::precast::Component)]
#[precast(inherits = breed, rule = declarations)]
#[repr(C)]
struct Pet {
    breed: ::precast::Def<Breed>,
    shape: ::precast::Tagged<Shape>,
    #[precast(default = Mood::Calm)]
    mood: Mood,
    _pad: ::precast::Pad<1>,
    #[precast(range = 1..=9, default = property())]
    lives: u16,
}

#[derive(Clone, Copy, ::precast::Kind)]
struct Cat(Pet);

fn declarations(_: &Pet, _: &mut ::precast::Review) {}

fn record() -> f32 {
    1.0
}

fn property() -> u16 {
    3
}

fn main() {
    ::precast::Game::new("pets").kind::<Cat>(1).model().unwrap();
}
