use precast::{Component, Pad, Record};

#[derive(Clone, Copy, Component)]
struct NoRepr(u32);

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Gap {
    alive: bool,
    speed: f32,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Tail {
    ticks: u64,
    alive: bool,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct TooMuch {
    speed: f32,
    _pad: Pad<4>,
}

#[derive(Clone, Copy, Record)]
enum Loose {
    A,
}

#[derive(Clone, Copy, Record)]
#[repr(u8)]
enum Numbered {
    A = 3,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Generic<T>(T);

fn main() {}
