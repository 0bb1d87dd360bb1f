//! Placing copies of compiled levels in a running world, and finding their entities by id, UUID or link.

use precast::prelude::*;
use precast::{Binding, InstanceId, Obstacle, PlaceError};
use precast_tests::rooms::{self, Chain, Lever, Place, Wear, object, state};
use precast_tests::{Content, voyage};
use serde_json::{Value, json};

const A: InstanceId = InstanceId::numbered(1);
const B: InstanceId = InstanceId::numbered(2);

fn remove(engine: &mut Engine, instance: InstanceId) -> bool {
    engine.edit(|world| Ok(world.commands.remove_instance(instance))).unwrap()
}

#[test]
fn each_copy_stands_at_its_offset_and_is_linked_to_itself() {
    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    for (instance, y) in [(A, 10.0), (B, -4.0)] {
        let placed = engine.place("vault", instance, Vec3::new(1.0, y, 0.0), &mut ()).unwrap();
        assert_eq!((placed.created, placed.published, placed.resolved), (3, 3, 4));
    }
    let objects = engine.world().objects();
    let entities = engine.world().entities();
    for (instance, y) in [(A, 10.0), (B, -4.0)] {
        let ring = [0, 1, 2].map(|n| objects.find(instance, object(200 + n)).entity().unwrap());
        for (n, &lever) in ring.iter().enumerate() {
            assert_eq!(
                entities.get::<Place>(lever).unwrap().position,
                Vec2::new(n as f32 + 1.0, y)
            );
            assert_eq!(entities.get::<Lever>(lever).unwrap().next.get(), Some(ring[(n + 1) % 3]));
            assert_eq!(entities.get::<Wear>(lever), Ok(&Wear(n as u32 * 2)));
            assert_eq!(
                entities.get::<Chain>(lever).ok(),
                (n == 0).then_some(&Chain { to: ring[2] })
            );
            let origin = objects.origin(lever).unwrap();
            assert_eq!((origin.instance.id, origin.object), (instance, Some(object(200 + n))));
            assert_eq!(objects.find_id(instance, origin.id), Binding::Resolved(lever));
        }
    }
}

#[test]
fn a_lookup_tells_resolved_from_not_resident_and_from_missing() {
    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    let find = |engine: &Engine, instance, n| engine.world().objects().find(instance, object(n));
    assert_eq!(find(&engine, InstanceId::ROOT, 101).entity(), engine.world().find("lever-1").ok());
    assert_eq!(find(&engine, A, 200), Binding::NotResident);
    for instance in [A, B] {
        engine.place("vault", instance, Vec3::ZERO, &mut ()).unwrap();
    }
    assert_eq!(find(&engine, A, 100), Binding::Missing);

    let doomed = find(&engine, A, 200).entity().unwrap();
    let kept = find(&engine, B, 200);
    engine.edit(|world| Ok(_ = world.commands.despawn(doomed))).unwrap();
    // This placement reuses the despawned entity's slot.
    engine.place("main", InstanceId::numbered(3), Vec3::ZERO, &mut ()).unwrap();
    assert_eq!(find(&engine, A, 200), Binding::Missing);
    assert_eq!(engine.world().objects().origin(doomed), None);

    assert_eq!([A, A, InstanceId::ROOT].map(|id| remove(&mut engine, id)), [true, false, false]);
    assert_eq!((find(&engine, A, 201), find(&engine, B, 200)), (Binding::NotResident, kept));
    assert_eq!(engine.world().living(), 7);
}

#[test]
fn a_far_link_resolves_while_its_level_is_placed() {
    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    let lever = engine.world().find("lever-0").unwrap();
    let link = engine.world().entities().get::<Lever>(lever).unwrap().beyond.get().unwrap();
    assert_eq!(engine.world().objects().follow(link), Binding::NotResident);
    engine.place("vault", A, Vec3::ZERO, &mut ()).unwrap();
    let objects = engine.world().objects();
    assert_eq!(
        objects.follow(link),
        Binding::Resolved(objects.find(A, object(201)).entity().unwrap())
    );
    assert_eq!(objects.follow_in(InstanceId::ROOT, link), Binding::Missing);
    remove(&mut engine, A);
    assert_eq!(engine.world().objects().follow(link), Binding::NotResident);
}

#[test]
fn a_far_link_is_checked_when_it_is_compiled() {
    for (target, is_sound) in [
        (&*format!("vault/{}", rooms::uuid(201)), true),
        ("vault/lever-7", false),
        ("cellar/lever-1", false),
        ("lever-1", false),
    ] {
        let content = rooms::content(&rooms::game());
        let faults = content.edit("levels/main.json", "vault/lever-1", target).faults();
        assert_eq!(faults.len(), usize::from(!is_sound), "{target}: {faults:?}");
        assert!(faults.iter().all(|fault| fault.ends_with("entities[0].components.lever.beyond")));
    }
}

#[test]
fn a_refused_copy_changes_nothing_and_says_why() {
    let [mut engine, mut twin] = [(); 2].map(|()| rooms::engine(&rooms::game(), Limits::default()));
    let mut said = String::new();
    let mut refuse = |engine: &mut Engine, level, instance, offset| {
        let before = state(engine);
        let error: PlaceError = engine.place(level, instance, offset, &mut ()).unwrap_err();
        assert_eq!(state(engine), before, "{error}");
        said += &format!("{error}\n");
    };
    refuse(&mut engine, "cellar", A, Vec3::ZERO);
    refuse(&mut engine, "jammed", A, Vec3::ZERO);
    refuse(&mut engine, "vault", InstanceId::ROOT, Vec3::ZERO);
    refuse(&mut engine, "vault", A, Vec3::NAN);
    refuse(&mut engine, "vault", A, Vec3::Z);
    for engine in [&mut engine, &mut twin] {
        for n in 1..=4 {
            engine.place("vault", InstanceId::numbered(n), Vec3::ZERO, &mut ()).unwrap();
        }
    }
    refuse(&mut engine, "vault", InstanceId::numbered(5), Vec3::ZERO);
    assert_eq!(state(&engine), state(&twin));
    insta::assert_snapshot!("refusals", said);
}

#[test]
fn a_system_streams_a_room_in_and_out_with_its_assets_and_its_walls() {
    let game = voyage::game().instances(1).system(|t| {
        let reef = t.catalog.find_level("reef").unwrap();
        match t.number {
            0 => t.play.prepare(reef)?,
            8 => t.play.release(reef),
            9 => assert!(t.commands.remove_instance(A)),
            ..8 if t.objects.is_prepared(reef) && t.objects.instance(A).is_none() => {
                t.commands.place(reef, A, Vec3::new(100.0, 0.0, 0.0))?;
                assert_eq!(t.objects.find_id(A, "dinghy"), Binding::NotResident);
            }
            _ => {}
        }
        Ok(())
    });
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let keys = dock.keys();
    let memory = engine.memory();
    dock.delay = 2;
    let mut play = |engine: &mut Engine, frames| {
        for _ in 0..frames {
            engine.maintain(&mut dock).unwrap();
            engine.step(&[]).unwrap();
        }
        let ray = engine.world().space().ray(Vec2::new(100.0, -5.0), Vec2::new(100.0, -20.0), !0);
        (engine.world().living(), dock.keys(), ray.map(|hit| (hit.obstacle, hit.point.y)))
    };
    assert_eq!(play(&mut engine, 1).0, 4);
    let (living, with_reef, wall) = play(&mut engine, 7);
    assert_eq!((living, wall), (8, Some((Obstacle::Box { instance: A, index: 0 }, -8.0))));
    assert!(with_reef.contains(&"reef-sail".into()) && with_reef.len() == keys.len() + 2);
    assert_eq!(play(&mut engine, 4), (4, keys, None));
    assert_eq!(engine.memory(), memory);
}

#[test]
fn a_level_must_be_prepared_before_a_system_places_it_unless_it_is_a_prefab() {
    let stamp = |t: &mut Tick| {
        t.commands.place(t.catalog.find_level("vault").unwrap(), A, Vec3::ZERO).map(drop)
    };
    let game = rooms::game().begin_play(stamp);
    let mut engine = Engine::new(&game, rooms::content(&game).pack(), Limits::default()).unwrap();
    assert!(engine.step(&[]).unwrap_err().to_string().contains("prepared"));
    assert_eq!(rooms::engine(&game.prefab("vault"), Limits::default()).world().living(), 5);
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Patrol {
    stops: List<Entity>,
    leader: Maybe<Entity>,
    /// The entity that the recipe puts in `leader`, if there is one.
    usurper: Maybe<Entity>,
}

impl precast::Attachment for Patrol {
    type Transform = Place;

    fn parent(&self) -> Option<Entity> {
        self.leader.get()
    }

    fn transform(&self, parent: &Place) -> Place {
        *parent
    }
}

#[derive(Clone, Copy, Kind)]
#[precast(name = "patrol", recipe = usurp)]
struct Guard(Place, Patrol);

fn usurp(Guard(_, patrol): &mut Guard, _: &Catalog) -> Result<(), Fault> {
    Ok(patrol.leader = patrol.usurper.get().or(patrol.leader.get()).into())
}

/// An empty world, whose level `camp` has guards `a` and `b` with these properties.
fn with_camp(game: Game, properties: [Value; 2]) -> Engine {
    let game = game.kind::<Guard>(4).hierarchy::<Patrol>().instances(2);
    let guard = |(id, properties)| json!({ "id": id, "kind": "patrol", "transform": { "position": [0, 0] }, "properties": properties });
    let camp =
        precast_tests::level("camp", ["a", "b"].into_iter().zip(properties).map(guard).collect());
    let pack = Content::of(&game, json!([])).write("levels/camp.json", camp.to_string()).pack();
    Engine::new(&game, pack, Limits::default()).unwrap()
}

#[test]
fn links_in_a_list_lead_to_each_copy_s_own_entities_once_the_game_relinks() {
    let stops = || [json!({ "stops": ["b", "a"] }), json!({ "stops": [] })];
    let refusal =
        with_camp(Game::new("camps"), stops()).place("camp", A, Vec3::ZERO, &mut ()).unwrap_err();
    assert!(refusal.to_string().contains("`Game::relinks`"), "{refusal}");

    let mut engine = with_camp(Game::new("camps").relinks(), stops());
    for instance in [A, B] {
        assert_eq!(engine.place("camp", instance, Vec3::ZERO, &mut ()).unwrap().resolved, 2);
        let world = engine.world();
        let objects = engine.world().objects();
        let [a, b] = ["a", "b"].map(|id| objects.find_id(instance, id));
        let stops = world.entities().get::<Patrol>(a.entity().unwrap()).unwrap().stops;
        let stops = world.revision()[stops].iter().map(|&stop| objects.relink(instance, stop));
        assert_eq!(Vec::from_iter(stops), [b, a]);
    }
}

#[test]
fn a_loop_of_parents_that_a_recipe_makes_is_refused_before_anything_lands() {
    let follower = json!({ "stops": [], "leader": "a" });
    let mut engine =
        with_camp(Game::new("camps"), [json!({ "stops": [], "usurper": "b" }), follower.clone()]);
    let before = state(&engine);
    let refusal = engine.place("camp", A, Vec3::ZERO, &mut ()).unwrap_err();
    assert!(refusal.to_string().contains("its own ancestor"), "{refusal}");
    assert!(state(&engine) == before && engine.step(&[]).is_ok());

    let mut engine = with_camp(Game::new("camps"), [json!({ "stops": [] }), follower]);
    assert_eq!(engine.place("camp", A, Vec3::ZERO, &mut ()).unwrap().created, 2);
}

#[test]
fn nothing_lands_in_a_world_that_a_loop_of_parents_has_faulted() {
    let game = Game::new("camps").system(|t| {
        let guards = t.entities.query::<(Entity, &mut Patrol)>();
        Ok(guards.for_each(|(guard, patrol)| patrol.leader = Some(guard).into()))
    });
    let mut engine = with_camp(game, [json!({ "stops": [] }), json!({ "stops": [] })]);
    engine.place("camp", A, Vec3::ZERO, &mut ()).unwrap();
    assert!(engine.step(&[]).unwrap_err().to_string().contains("its own ancestor"));
    let before = state(&engine);
    assert!(engine.place("camp", B, Vec3::ZERO, &mut ()).is_err());
    assert_eq!(state(&engine), before);
}

#[test]
fn with_no_kinds_a_querys_capacity_covers_sets_of_components_yet_to_be_placed() {
    let game = Game::new("rooms").component::<Place>().component::<Lever>().instances(1);
    let content = Content::of(&game, json!([]));
    let mut attic = rooms::ring(3, 700);
    attic["entities"][0]["components"].as_object_mut().unwrap().remove("chain");
    let pack = content.write("levels/attic.json", attic.to_string()).pack();
    let mut engine = Engine::new(&game, pack, Limits::default().kindless_headroom(4)).unwrap();
    let capacity = engine.world().entities().read::<&Lever>().capacity();
    engine.place("attic", A, Vec3::ZERO, &mut ()).unwrap();
    assert!((3..=capacity).contains(&engine.world().entities().read::<&Lever>().count()));
}

#[test]
fn placed_copies_share_a_limit_on_their_objects_and_a_despawned_object_still_counts() {
    let mut engine = rooms::engine(&rooms::game(), Limits::default().bound_objects(5));
    engine.place("vault", A, Vec3::ZERO, &mut ()).unwrap();
    let lever = engine.world().objects().find(A, object(201)).entity().unwrap();
    engine.edit(|world| Ok(world.commands.despawn(lever))).unwrap();
    let refusal = engine.place("vault", B, Vec3::ZERO, &mut ()).unwrap_err();
    assert!(refusal.to_string().contains("`Limits::bound_objects`"), "{refusal}");
    assert_eq!(engine.place("main", B, Vec3::ZERO, &mut ()).unwrap().created, 2);
}

#[test]
fn an_instance_id_is_a_uuid_and_a_numbered_one_ends_in_its_number() {
    let uuid = precast::Uuid::from_u128(1);
    assert_eq!((InstanceId::new(uuid), A.uuid()), (A, uuid));
    assert!(InstanceId::ROOT.uuid().is_nil());
}

#[test]
fn a_placement_that_panics_leaves_the_binding_table_its_room() {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::SeqCst;

    static PANICS: AtomicBool = AtomicBool::new(true);

    #[derive(Clone, Copy, Kind)]
    #[precast(recipe = set_off)]
    struct Trap(precast_tests::things::Number);

    fn set_off(_: &mut Trap, _: &Catalog) -> Result<(), Fault> {
        assert!(!PANICS.swap(false, SeqCst));
        Ok(())
    }

    let game = Game::new("traps").kind::<Trap>(2).instances(1).prefab("pit");
    let content = Content::of(&game, serde_json::json!([]));
    let pit = precast_tests::level("pit", serde_json::json!([{ "id": "trap", "kind": "trap" }]));
    content.write("levels/pit.json", pit.to_string());
    let mut engine =
        Engine::new(&game, content.pack(), Limits::default().bound_objects(1)).unwrap();
    let mut place = || {
        engine.edit(|world| {
            let pit = world.catalog.find_level("pit").unwrap();
            world.commands.place(pit, InstanceId::numbered(1), Vec3::ZERO)
        })
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut place)).is_err());
    assert_eq!(place().unwrap().created, 1);
}

#[test]
fn an_offset_moves_a_translation_and_never_a_scale() {
    #[derive(Clone, Copy, Debug, PartialEq, Component)]
    #[precast(transform)]
    #[repr(C)]
    struct Pose {
        scale: Vec3,
        skew: Vec3,
        translation: Vec3,
    }

    #[derive(Clone, Copy, Kind)]
    struct Rock(Pose);

    let game = Game::new("rocks").kind::<Rock>(1).instances(1);
    let pose = json!({ "scale": [1, 1, 1], "skew": [0, 0, 0], "translation": [2, 0, 0] });
    let content = Content::of(&game, json!([{ "id": "rock", "kind": "rock", "transform": pose }]));
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    engine.place("main", A, Vec3::X * 40.0, &mut ()).unwrap();
    let copy = engine.world().objects().find_id(A, "rock").entity().unwrap();
    let moved = Pose { scale: Vec3::ONE, skew: Vec3::ZERO, translation: Vec3::X * 42.0 };
    assert_eq!(engine.world().entities().get::<Pose>(copy), Ok(&moved));
}
