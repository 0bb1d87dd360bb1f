use precast::prelude::*;

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Health(u32);

#[derive(Clone, Copy, Component)]
#[precast(sparse)]
struct Stunned;

#[derive(Clone, Copy, Component)]
#[precast(list)]
#[repr(C)]
struct Route(List<Vec2>);

fn main() {
    let _ = Game::new("bad").system(|t| {
        t.entities.query::<(&mut Health, Option<&Health>)>().for_each(|_| {});
        t.entities.read::<&mut Health>().for_each(|_| {});
        t.entities.query::<&Stunned>().slices(|_| {});
        t.entities.query::<&Route>().for_each(|_| {});
        t.entities.query::<(Items<Route>, ItemsMut<Route>)>().for_each(|_| {});
        Ok(())
    });
}
