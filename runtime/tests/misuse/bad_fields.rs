use precast::Component;

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Index(usize);

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Perhaps(Option<u32>);

#[derive(Component)]
#[repr(C)]
struct Name(String);

#[derive(Component)]
#[repr(C)]
struct Route(Vec<u32>);

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Pair(f32, f32);

#[derive(Clone, Copy)]
struct Foreign(u32);

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Holder(Foreign);

fn main() {}
