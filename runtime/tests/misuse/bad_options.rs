use precast::{Component, Definition, Entity, Kind, List};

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

#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
struct ListAndMore {
    items: List<u32>,
    next: u32,
}

#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
struct NoList(u32);

#[derive(Clone, Copy, Component)]
#[precast(indexed = 0)]
#[repr(C)]
struct NoLink(u32);

#[derive(Clone, Copy, Component)]
#[precast(runtime, on_despawn = clear)]
#[repr(C)]
struct NotIndexed(Entity);

#[derive(Clone, Copy, Component)]
#[precast(runtime, indexed = 0, on_despawn = cascade)]
#[repr(C)]
struct UnknownRule(Entity);

#[derive(Clone, Copy, Component)]
#[precast(follows)]
#[repr(C)]
struct FollowsNothing(u32);

fn main() {}
