use precast::prelude::*;

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Health(u32);

fn write_beside_a_query(t: &mut Tick) {
    for health in t.entities.query::<&Health>() {
        t.entities.get_mut::<Health>(Entity::NONE).unwrap().0 = health.0;
    }
}

fn write_from_a_parallel_loop(t: &mut Tick) {
    let mut total = 0;
    t.entities.query::<&Health>().par_for_each(|health| total += health.0);
}

fn add_a_dense_component(t: &mut Tick) -> Result<(), Fault> {
    t.commands.add(Entity::NONE, Health(1))
}

fn main() {}
