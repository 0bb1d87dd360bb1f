//! Collision against brute force. Coordinates are eighths, so that both sides are exact and shapes often touch.

use std::collections::BTreeSet;

use precast::glam::DVec2;
use precast::prelude::*;
use precast::{Collider, Collision, Contact, InstanceId, LevelBuilder, Obstacle, Rng, Surface};

#[derive(Clone, Copy, Debug, Component)]
#[precast(runtime)]
#[repr(C)]
struct Form {
    center: Vec2,
    /// Zero for a circle.
    half: Vec2,
    radius: f32,
    channels: u32,
    mask: u32,
}

#[derive(Clone, Copy, Kind)]
struct Thing(Form);

const PLATFORM: u32 = 3;

fn rect(center: Vec2, half: Vec2) -> Form {
    Form { center, half, radius: 0.0, channels: 1, mask: u32::MAX }
}

impl Form {
    fn collider(self) -> Collider {
        let shape = if self.radius > 0.0 {
            Collider::circle(self.center, self.radius)
        } else {
            Collider::rect(self.center, self.half)
        };
        shape.on(self.channels).meets(self.mask)
    }

    fn overlaps(self, other: Self) -> bool {
        let (apart, nearest) = ((self.center - other.center).abs(), |of: Self, to: Self| {
            to.center.clamp(of.center - of.half, of.center + of.half)
        });
        let within = |a: Vec2, b: Vec2, reach: f32| {
            a.as_dvec2().distance_squared(b.as_dvec2()) < f64::from(reach).powi(2)
        };
        match (self.radius > 0.0, other.radius > 0.0) {
            (false, false) => apart.cmplt(self.half + other.half).all(),
            (false, true) => within(nearest(self, other), other.center, other.radius),
            (true, false) => other.overlaps(self),
            (true, true) => within(self.center, other.center, self.radius + other.radius),
        }
    }

    /// Negative inside.
    fn distance(self, point: DVec2) -> f64 {
        let outside = (point - self.center.as_dvec2()).abs() - self.half.as_dvec2();
        outside.max(DVec2::ZERO).length() + outside.max_element().min(0.0) - f64::from(self.radius)
    }
}

fn eighths(rng: &mut Rng, reach: f32) -> Vec2 {
    (Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)) * 8.0).round() / 8.0
}

/// Sizes over 1 to 100 or all alike, spread evenly or in clusters with a stray far away.
fn form(rng: &mut Rng, mixed: bool, clustered: bool) -> Form {
    let cluster =
        if clustered { eighths(&mut Rng::new(rng.below(4).into()), 200.0) } else { Vec2::ZERO };
    let stray = if clustered && rng.below(200) == 0 { 1e5 } else { 0.0 };
    let center = cluster + eighths(rng, if clustered { 12.0 } else { 40.0 }) + stray;
    let most = if mixed {
        [0.25, 0.25, 0.5, 0.5, 1.0, 1.0, 3.0, 25.0][rng.below(8) as usize]
    } else {
        0.0
    };
    let half = eighths(rng, most).abs() + if mixed { 0.125 } else { 0.5 };
    let channels = 1 << rng.below(3);
    let mask = rng.below(8);
    if rng.below(3) == 0 {
        Form { radius: half.x, channels, mask, ..rect(center, Vec2::ZERO) }
    } else {
        Form { channels, mask, ..rect(center, half) }
    }
}

fn engine(level: LevelBuilder, bodies: &[Form], limits: Limits) -> Engine {
    let collision = Collision::default()
        .bodies::<&Form>(|form| form.collider())
        .tiles(
            "walls",
            |cell| if cell == PLATFORM { Surface::SOLID.one_way() } else { Surface::on(cell) },
        )
        .contacts_per_body(400);
    let game = Game::new("collision").kind::<Thing>(bodies.len() + 8).collision(collision);
    let mut pack = game.pack_builder("collision").unwrap();
    pack.add_level(level);
    let mut engine =
        Engine::new(&game, Pack::from_bytes(pack.finish().unwrap()).unwrap(), limits.threads(1))
            .unwrap();
    engine
        .edit(|world| world.commands.spawn_batch(bodies.iter().map(|&form| Thing(form))).map(drop))
        .unwrap();
    engine
}

fn bodies(engine: &Engine) -> Vec<(Entity, Form)> {
    engine
        .world()
        .entities()
        .read::<(Entity, &Form)>()
        .into_iter()
        .map(|(entity, &form)| (entity, form))
        .collect()
}

/// Bodies, boxes and tiles, and every one of them in order.
fn cluttered(
    rng: &mut Rng,
    count: usize,
    mixed: bool,
    clustered: bool,
) -> (Engine, Vec<(Obstacle, Form)>) {
    let mut level = LevelBuilder::new("clutter");
    let mut fixed = Vec::new();
    for index in 0..count {
        let Form { center, half, radius, .. } = form(rng, mixed, clustered);
        level.static_box(&format!("{index:04}"), center, half + radius);
        fixed.push((
            Obstacle::Box { instance: InstanceId::ROOT, index },
            rect(center, half + radius),
        ));
    }
    let rows: [[u32; 30]; 20] = [(); _].map(|()| [(); _].map(|()| rng.below(12).saturating_sub(9)));
    let origin = Vec2::new(-20.0, -7.5);
    let size = Vec2::new(1.5, 1.0);
    level.grid("decor", origin, size, &[[1; 30]; 20]);
    level.grid("walls", origin, size, &rows);
    for (y, x) in (0..20).flat_map(|y| (0..30).map(move |x| (y, x))) {
        let tile = rect(origin + (Vec2::new(x as f32, y as f32) + 0.5) * size, size / 2.0);
        fixed.push((
            Obstacle::Tile { instance: InstanceId::ROOT, grid: 1, y, x },
            Form { channels: rows[19 - y as usize][x as usize], ..tile },
        ));
    }
    let mut engine = engine(
        level,
        &Vec::from_iter((0..count).map(|_| form(rng, mixed, clustered))),
        Limits::default(),
    );
    engine.step(&[]).unwrap();
    let all = bodies(&engine)
        .into_iter()
        .map(|(entity, form)| (Obstacle::Body(entity), form))
        .chain(fixed)
        .collect();
    (engine, all)
}

fn scenes() -> impl Iterator<Item = (Rng, usize, bool, bool)> {
    let counts = [0, 1, 9, 120, 600].into_iter().enumerate();
    counts.flat_map(|(seed, count)| {
        (0..4).map(move |sort| {
            (Rng::new(4 * seed as u64 + sort), count, sort & 1 == 1, sort & 2 == 2)
        })
    })
}

#[test]
fn contacts_begin_and_end_in_order_as_bodies_move_spawn_and_despawn() {
    let mut total = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let forms = Vec::from_iter((0..count).map(|_| form(&mut rng, mixed, clustered)));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        let mut before = BTreeSet::new();
        for _ in 0..4 {
            engine.step(&[]).unwrap();
            let all = bodies(&engine);
            let pairs = all.iter().flat_map(|a| all.iter().map(move |b| (a, b)));
            let meeting = pairs.filter(|(a, b)| {
                a.0 < b.0
                    && (a.1.mask & b.1.channels | b.1.mask & a.1.channels) != 0
                    && a.1.overlaps(b.1)
            });
            let now = BTreeSet::from_iter(meeting.map(|(a, b)| Contact(a.0, b.0)));
            let space = engine.world().space();
            assert!(
                space.contacts().iter().eq(&now)
                    && space.began().iter().eq(now.difference(&before))
            );
            assert!(space.ended().iter().eq(before.difference(&now)));
            (total, before) = (total + now.len(), now);
            let stir = |world: &mut precast::Edit| {
                world
                    .entities
                    .query::<&mut Form>()
                    .for_each(|form| form.center += eighths(&mut rng, 0.5));
                world.commands.despawn_batch(all.iter().take(2).map(|body| body.0));
                world.commands.spawn_batch(all.iter().take(2).map(|body| Thing(body.1))).map(drop)
            };
            engine.edit(stir).unwrap();
        }
    }
    assert!(total > 20_000, "{total}");
}

#[test]
fn thousands_of_plain_boxes_meet_as_brute_force_says_whatever_their_proportions() {
    // Long ones reach past their near neighbours, and tall ones through many strips.
    for (seed, most) in (0..).zip([[0.5, 0.5], [40.0, 0.25], [0.25, 40.0], [2.0, 0.0]]) {
        let mut rng = Rng::new(seed);
        let forms = Vec::from_iter((0..2000).map(|_| {
            let scale = if rng.below(8) == 0 { Vec2::from(most) } else { Vec2::splat(0.5) };
            let half = (eighths(&mut rng, 1.0).abs() * scale * 8.0).round() / 8.0;
            rect(eighths(&mut rng, 30.0), half)
        }));
        let mut engine = engine(LevelBuilder::new("empty"), &forms, Limits::default());
        engine.step(&[]).unwrap();
        let all = bodies(&engine);
        let mut expected = Vec::new();
        for (at, a) in all.iter().enumerate() {
            let meeting = all[at + 1..].iter().filter(|b| a.1.overlaps(b.1));
            expected.extend(meeting.map(|b| Contact(a.0, b.0)));
        }
        assert!(expected.len() > 300 && engine.world().space().contacts() == expected, "{most:?}");
    }
}

#[test]
fn entities_with_two_bodies_each_meet_once_and_never_themselves() {
    let collision = Collision::default()
        .bodies::<&Form>(|form| form.collider())
        .bodies::<&Form>(|form| Collider::rect(form.center, form.half * 0.9));
    let game = Game::new("twins").kind::<Thing>(300).collision(collision);
    let mut engine = precast_tests::things::engine(&game, Limits::default());
    let row = (0..300).map(|at| Thing(rect(Vec2::X * at as f32, Vec2::splat(0.75))));
    engine.edit(|world| world.commands.spawn_batch(row).map(drop)).unwrap();
    engine.step(&[]).unwrap();
    let neighbours = Vec::from_iter(bodies(&engine).windows(2).map(|it| Contact(it[0].0, it[1].0)));
    assert_eq!(engine.world().space().contacts(), neighbours);
}

#[test]
fn point_box_and_circle_queries_give_the_first_obstacles_in_order() {
    let mut total = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..60 {
            let near_tiles = rng.below(2) == 0;
            let probe = form(&mut rng, true, clustered && !near_tiles);
            let space = engine.world().space();
            let met = |meets: &dyn Fn(Form) -> bool| {
                Vec::from_iter(
                    all.iter()
                        .filter(|other| other.1.channels & probe.mask != 0 && meets(other.1))
                        .map(|other| other.0),
                )
            };
            let overlapping = met(&|other| other.overlaps(probe));
            let containing = met(&|other| other.distance(probe.center.as_dvec2()) <= 0.0);
            let few = space.overlapping::<5>(probe.collider());
            let at_point = space.at_point::<999>(probe.center, probe.mask);
            assert_eq!(
                (&*few, few.total()),
                (&overlapping[..overlapping.len().min(5)], overlapping.len())
            );
            assert_eq!(*at_point, containing);
            total += overlapping.len().min(containing.len());
        }
    }
    assert!(total > 500, "{total}");
}

#[test]
fn a_ray_stops_at_the_first_surface_that_it_enters() {
    let mut hits = 0;
    for (mut rng, count, mixed, clustered) in scenes() {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..40 {
            // Off the eighths, so that no ray starts on an edge or runs along one.
            let from = form(&mut rng, false, clustered).center + 0.03;
            let mask = 1 + rng.below(7);
            let to =
                [Vec2::new(from.x, -30.0), Vec2::new(30.0, from.y), eighths(&mut rng, 60.0) + 0.07]
                    [rng.below(3) as usize];
            let at = |fraction: f64| from.as_dvec2().lerp(to.as_dvec2(), fraction);
            // The distance to a convex shape has one minimum along a line.
            let enters = |form: Form| {
                let narrow = |(low, high): (f64, f64), _| {
                    let a = low + (high - low) / 3.0;
                    let b = high - (high - low) / 3.0;
                    if form.distance(at(a)) <= form.distance(at(b)) { (low, b) } else { (a, high) }
                };
                let deepest = (0..45).fold((0.0, 1.0), narrow).1;
                let halve = |(low, high): (f64, f64), _| {
                    if form.distance(at(low.midpoint(high))) > 0.0 {
                        (low.midpoint(high), high)
                    } else {
                        (low, low.midpoint(high))
                    }
                };
                (form.distance(at(0.0)) > 0.0 && form.distance(at(deepest)) <= 0.0)
                    .then(|| (0..40).fold((0.0, deepest), halve).1)
            };
            let reach = rect(from.midpoint(to), (to - from).abs() / 2.0 + 0.1);
            let near =
                all.iter().filter(|other| other.1.channels & mask != 0 && other.1.overlaps(reach));
            let expected = near.filter_map(|other| enters(other.1)).reduce(f64::min);
            let hit = engine.world().space().ray(from, to, mask);
            assert_eq!(hit.is_some(), expected.is_some(), "{from} to {to}");
            let Some((hit, expected)) = hit.zip(expected) else { continue };
            let form = all.iter().find(|other| other.0 == hit.obstacle).unwrap().1;
            let point = at(expected);
            assert!(
                (f64::from(hit.fraction) - expected).abs() < 1e-5
                    && form.distance(point).abs() < 1e-4
            );
            assert!(
                (form.distance(point + hit.normal.as_dvec2() * 0.01) - 0.01).abs() < 1e-4
                    && hit.point.distance(point.as_vec2()) < 0.02
            );
            hits += 1;
        }
    }
    assert!(hits > 300, "{hits}");
}

#[test]
fn a_slide_goes_along_x_then_y_as_far_as_small_steps_would() {
    let mut blocked = 0;
    for (mut rng, count, mixed, clustered) in scenes().filter(|scene| scene.1 <= 120) {
        let (engine, all) = cluttered(&mut rng, count, mixed, clustered);
        for _ in 0..120 {
            let mover = form(&mut rng, false, clustered);
            let motion = eighths(&mut rng, 6.0);
            let solid = Vec::from_iter(all.iter().filter(|other| {
                other.1.channels & mover.mask != 0
                    && other.1.overlaps(rect(mover.center, Vec2::splat(8.0)))
            }));
            let is_free =
                |center| !solid.iter().any(|other| other.1.overlaps(Form { center, ..mover }));
            if !is_free(mover.center) {
                continue;
            }
            let slide = engine.world().space().slide(mover.collider(), motion, Entity::NONE);
            let corner = Vec2::new(slide.center.x, mover.center.y);
            for (axis, from, to, blocker) in [
                (0, mover.center, corner, slide.blocked_x),
                (1, corner, slide.center, slide.blocked_y),
            ] {
                // A stop against a curve is rounded, so the second leg is tried from a hair before it.
                let from = if axis == 1 && from.x % 0.125 != 0.0 {
                    from - Vec2::X * 1e-4 * motion.x.signum()
                } else {
                    from
                };
                let step = Vec2::AXES[axis] * motion[axis].signum() / 64.0;
                let steps = (1..=(motion[axis].abs() * 64.0) as u32)
                    .take_while(|&n| is_free(from + step * n as f32))
                    .count();
                let stepped = from[axis] + step[axis] * steps as f32;
                assert!(
                    (stepped - to[axis]).abs() <= 1.1 / 64.0,
                    "{mover:?} by {motion}: {stepped} and {slide:?}"
                );
                assert!(blocker.is_some() || to[axis] == mover.center[axis] + motion[axis]);
                blocked += usize::from(blocker.is_some());
            }
        }
    }
    assert!(blocked > 60, "{blocked}");
}

#[test]
fn a_body_at_rest_neither_sinks_nor_catches_on_seams_at_awkward_sizes() {
    for (origin, cell) in [(Vec2::new(0.1, -0.7), 0.3), (Vec2::new(-5000.3, 9000.7), 1.1)] {
        let mut level = LevelBuilder::new("floor");
        level.grid("walls", origin, Vec2::splat(cell), &[[1; 400]]);
        let engine = engine(level, &[], Limits::default());
        for shape in
            [|at| Collider::rect(at, Vec2::new(0.37, 0.41)), |at| Collider::circle(at, 0.41)]
        {
            let mut at = origin + Vec2::new(1.0, 700.0);
            for _ in 0..1000 {
                let slide =
                    engine.world().space().slide(shape(at), Vec2::new(0.07, -1e6), Entity::NONE);
                assert!(slide.blocked_x.is_none() && slide.blocked_y.is_some());
                at = slide.center;
            }
            assert!((at.y - origin.y - cell - 0.41).abs() < 0.01 && at.x - origin.x > 70.0, "{at}");
        }
    }
}

#[test]
fn a_platform_stops_only_what_comes_down_on_it_and_a_body_passes_over_itself() {
    let mut level = LevelBuilder::new("ledge");
    level.grid("walls", Vec2::ZERO, Vec2::ONE, &[[PLATFORM; 3]]);
    let mut engine = engine(level, &[rect(Vec2::new(20.0, 0.0), Vec2::ONE)], Limits::default());
    engine.step(&[]).unwrap();
    let space = engine.world().space();
    let body = bodies(&engine)[0].0;
    let slide = |from: [f32; 2], by: [f32; 2], own| {
        space.slide(Collider::rect(from.into(), Vec2::splat(0.5)), by.into(), own).center.to_array()
    };
    assert_eq!(slide([1.0, 5.0], [0.0, -9.0], body), [1.0, 1.5]);
    assert_eq!(slide([1.0, -4.0], [0.0, 9.0], body), [1.0, 5.0]);
    assert_eq!(slide([1.0, 1.25], [0.0, -9.0], body), [1.0, -7.75]);
    assert_eq!(
        [body, Entity::NONE].map(|own| slide([-2.0, 0.5], [30.0, 0.0], own)[0]),
        [28.0, 18.5]
    );
    let ray = |from: f32, to: f32| {
        space
            .ray(Vec2::new(1.5, from), Vec2::new(1.5, to), 1)
            .map(|hit| (hit.obstacle, hit.point.y))
    };
    assert_eq!(
        (ray(1e9, -1e9), ray(-5.0, 5.0)),
        (Some((Obstacle::Tile { instance: InstanceId::ROOT, grid: 0, y: 0, x: 1 }, 1.0)), None)
    );
}

#[test]
fn by_default_there_is_room_for_a_pile_on_one_spot_beside_a_crowd() {
    let pile = rect(Vec2::splat(-9.0), Vec2::ONE);
    // Each overlaps the next three.
    let queuing = |place: usize| rect(Vec2::new(place as f32, 0.0), Vec2::splat(1.75));
    for (piled, queued) in [(1, 0), (2, 0), (10, 0), (256, 0), (256, 3000)] {
        let collision = Collision::default().bodies::<&Form>(|form| form.collider());
        let game = Game::new("pile").kind::<Thing>(piled + queued).collision(collision);
        let mut engine = precast_tests::things::engine(&game, Limits::default());
        let forms = Vec::from_iter(vec![pile; piled].into_iter().chain((0..queued).map(queuing)));
        engine
            .edit(|world| world.commands.spawn_batch(forms.into_iter().map(Thing)).map(drop))
            .unwrap();
        engine.step(&[]).unwrap();
        let pairs = piled * (piled - 1) / 2 + (3 * queued).saturating_sub(6);
        assert_eq!(engine.world().space().contacts().len(), pairs);
    }
}

#[test]
fn circles_meet_alike_at_any_scale() {
    for unit in [1e-36, 1e-25, 1e-18, 1.0, 1e18, 1e25, 1e36] {
        let at = |x: f32, y: f32| Vec2::new(x, y) * unit;
        let circle = |center| Form { radius: unit, ..rect(center, Vec2::ZERO) };
        // The areas of all three overlap, and only the first two circles do.
        let circles = [at(0.0, 0.0), at(-1.2, 1.2), at(1.6, 1.6)].map(circle);
        let mut engine = engine(LevelBuilder::new("circles"), &circles, Limits::default());
        engine.step(&[]).unwrap();
        let space = engine.world().space();
        assert_eq!(space.contacts().len(), 1, "{unit}");
        assert_eq!(space.at_point::<1>(at(0.6, -0.6), 1).total(), 1, "{unit}");
        assert_eq!(space.at_point::<1>(at(0.8, -0.8), 1).total(), 0, "{unit}");
        let slide = space.slide(circle(at(1.2, -5.0)).collider(), at(0.0, 5.0), Entity::NONE);
        assert!((slide.center / unit).abs_diff_eq(Vec2::new(1.2, -1.6), 1e-4), "{unit}: {slide:?}");
    }
}

#[test]
fn too_many_contacts_name_their_setting_and_wild_numbers_meet_nothing() {
    let heap = [rect(Vec2::ZERO, Vec2::ONE); 4];
    let error = engine(LevelBuilder::new("heap"), &heap, Limits::default().contacts(5))
        .step(&[])
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "system `collision` failed in tick 0: the pool of contacts is full at 5; raise it with `Limits::contacts`"
    );

    let wild = [f32::NAN, f32::INFINITY, f32::MAX, -f32::MAX, 1e-40, 0.0, 1e30];
    let forms = Vec::from_iter(
        wild.iter().flat_map(|&a| wild.map(|b| rect(Vec2::new(a, b), Vec2::splat(b)))).chain(heap),
    );
    let mut level = LevelBuilder::new("wild");
    level.static_box("vast", Vec2::MAX, Vec2::MAX);
    level.grid("walls", Vec2::ZERO, Vec2::splat(1e-30), &[[1; 3]]);
    let mut engine = engine(level, &forms, Limits::default());
    engine.step(&[]).unwrap();
    let space = engine.world().space();
    for form in &forms {
        let met = space.overlapping::<1>(form.collider()).total()
            + space.at_point::<0>(form.center, 1).total();
        let slid = space.slide(Collider::circle(-Vec2::ONE, 0.5), form.center, Entity::NONE).center;
        let hit = space.ray(form.center, -Vec2::ONE, 1);
        assert!(slid.is_finite() && (form.center.is_finite() || (met == 0 && hit.is_none())));
    }
    assert!(space.contacts().len() >= 6);
}
