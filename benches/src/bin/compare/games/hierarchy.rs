//! Moves every root, and places each child by its parent. Half of the children hang straight from a root, a hundred
//! to each, and half are in chains a hundred deep.

use precast::Attachment;
use precast::prelude::*;
use precast_benches::bodies::{DT, Velocity, parts};

use crate::race::{Race, Row, step, sum_in_order};

const CHILDREN: usize = 100;

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Pose {
    position: Vec2,
    /// The cosine and the sine of its rotation.
    facing: Vec2,
}

impl Pose {
    const IDENTITY: Self = Self { position: Vec2::ZERO, facing: Vec2::X };

    #[inline(always)]
    fn then(&self, local: &Self) -> Self {
        Self {
            position: self.position + self.facing.rotate(local.position),
            facing: self.facing.rotate(local.facing),
        }
    }
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Joint {
    parent: Link<Pose>,
    position: Vec2,
    facing: Vec2,
}

impl Attachment for Joint {
    type Transform = Pose;

    fn parent(&self) -> Option<Entity> {
        Some(self.parent.entity())
    }

    fn transform(&self, parent: &Pose) -> Pose {
        parent.then(&Pose { position: self.position, facing: self.facing })
    }
}

#[derive(Clone, Copy, Kind)]
struct Root(Pose, Velocity);

#[derive(Clone, Copy, Kind)]
struct Child(Pose, Joint);

struct HecsJoint {
    parent: hecs::Entity,
    local: Pose,
}

enum Spawn<E> {
    Root(Velocity),
    Child { parent: E, local: Pose },
}

/// Spawns trees with `n` children in all, a tree at a time. It returns each child with its depth, parents first.
fn populate<E: Copy>(n: usize, mut spawn: impl FnMut(Spawn<E>) -> E) -> Vec<(E, usize)> {
    let mut children = Vec::new();
    for tree in 0..n / CHILDREN {
        let is_chain = tree % 2 == 1;
        let mut parent = (spawn(Spawn::Root(parts(tree as u32).1)), 0);
        for limb in 0..CHILDREN {
            let local =
                Pose { position: Vec2::new(1.0, limb as f32), facing: Vec2::from_angle(0.01) };
            let child = (spawn(Spawn::Child { parent: parent.0, local }), parent.1 + 1);
            children.push(child);
            if is_chain {
                parent = child;
            }
        }
    }
    children
}

fn digest<E: Copy>(children: &[(E, usize)], pose: impl Fn(E) -> Pose) -> u64 {
    let vectors =
        children.iter().map(|child| pose(child.0)).flat_map(|it| [it.position, it.facing]);
    sum_in_order(vectors.flat_map(|vector| vector.to_array()).map(f32::to_bits))
}

fn drift(t: &mut Tick) -> Result<(), Fault> {
    for (pose, by) in t.entities.query::<(&mut Pose, &Velocity)>() {
        pose.position += by.0 * DT;
    }
    Ok(())
}

fn add_precast(race: &mut Race<'_>, n: usize) {
    let game = Game::new("trees").kind::<Root>(n / CHILDREN).kind::<Child>(n);
    let game = game.system(drift).hierarchy::<Joint>();
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    let children = engine.edit(|world| {
        Ok(populate(n, |spawn| match spawn {
            Spawn::Root(by) => world.commands.spawn(Root(Pose::IDENTITY, by)).unwrap(),
            Spawn::Child { parent, local: Pose { position, facing } } => {
                let joint = Joint { parent: Link::to(parent), position, facing };
                world.commands.spawn(Child(Pose::IDENTITY, joint)).unwrap()
            }
        }))
    });
    let children = children.unwrap();
    race.add("precast", engine, step, move |engine| {
        digest(&children, |child| *engine.world().entities().get(child).unwrap())
    });
}

/// Adds hecs, with a list of the children that the game keeps: tree by tree, or else by depth.
fn add_hecs(race: &mut Race<'_>, name: &'static str, n: usize, by_depth: bool) {
    let mut world = hecs::World::new();
    let children = populate(n, |spawn| match spawn {
        Spawn::Root(by) => world.spawn((Pose::IDENTITY, by)),
        Spawn::Child { parent, local } => {
            world.spawn((Pose::IDENTITY, HecsJoint { parent, local }))
        }
    });
    let mut order = children.clone();
    if by_depth {
        order.sort_by_key(|&(_, depth)| depth);
    }
    let order = Vec::from_iter(order.into_iter().map(|(child, _)| child));
    let mut roots = hecs::PreparedQuery::<(&mut Pose, &Velocity)>::new();
    let mut poses = hecs::PreparedQuery::<&mut Pose>::new();
    let mut joints = hecs::PreparedQuery::<&HecsJoint>::new();
    let tick = move |world: &mut hecs::World| {
        for (pose, by) in roots.query_mut(world) {
            pose.position += by.0 * DT;
        }
        let mut poses = poses.query(world);
        let mut poses = poses.view();
        let mut joints = joints.query(world);
        let joints = joints.view();
        for &child in &order {
            let joint = joints.get(child).unwrap();
            let pose = poses.get_mut(joint.parent).unwrap().then(&joint.local);
            *poses.get_mut(child).unwrap() = pose;
        }
    };
    race.add(name, world, tick, move |world| {
        digest(&children, |child| *world.get::<&Pose>(child).unwrap())
    });
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    add_precast(&mut race, n);
    add_hecs(&mut race, "hecs", n, false);
    add_hecs(&mut race, "hecs-by-depth", n, true);
    race.run("hierarchy", n, n, 4, 31)
}
