use precast::{Component, Definition, Kind};

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Misspelt(#[precast(rnage = 0..9)] u32);

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct NotANumber(#[precast(range = 0..9)] bool);

#[derive(Clone, Copy, Component)]
#[precast(runtime, transform)]
#[repr(C)]
struct NeverAuthored(u32);

#[derive(Clone, Copy, Component)]
#[precast(inherits = bread)]
#[repr(C)]
struct Orphan(u32);

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Keyless(u32);

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct FloatKey(#[precast(key)] f32);

#[derive(Clone, Copy, Component)]
#[precast(sparse)]
struct Stunned;

#[derive(Clone, Copy, Kind)]
struct WithSparse(Stunned);

#[derive(Clone, Copy, Kind)]
struct Twice(NotANumber, NotANumber);

fn main() {}
