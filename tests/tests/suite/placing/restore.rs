//! Restoring a World record into a running world.

use precast::prelude::*;
use precast::{Binding, InstanceId, RestoreError, RestoreStatus as Status};
use precast_tests::rooms::{
    self, HEADROOM, JAMMED, Lever, Wear, object, restore, ring, state, uuid,
};
use serde_json::{Value, json};

fn engine() -> Engine {
    rooms::engine(&rooms::game(), Limits::default())
}

#[test]
fn a_record_is_restored_with_its_values_and_forward_links_as_often_as_wanted() {
    let mut engine = engine();
    let mut record = ring(3, 500);
    record["entities"][0]["components"]["lever"]["beyond"] = json!("main/lever-1");
    for instance in [1, 2] {
        let result = restore(&mut engine, &record.to_string(), &rooms::schema(), instance);
        assert_eq!(Status::of(&result), Status::Success);
        let placed = result.unwrap();
        assert_eq!((placed.created, placed.published, placed.resolved), (3, 3, 4));
    }
    engine.maintain(&mut ()).unwrap();
    engine.step(&[]).unwrap();
    let objects = engine.world().objects();
    let entities = engine.world().entities();
    for instance in [1, 2].map(InstanceId::numbered) {
        let ring = [500, 501, 502].map(|n| objects.find(instance, object(n)).entity().unwrap());
        let levers = ring.map(|lever| entities.get::<Lever>(lever).unwrap());
        assert_eq!(levers.map(|lever| lever.next.get().unwrap()), [ring[1], ring[2], ring[0]]);
        assert_eq!(entities.get::<Wear>(ring[2]), Ok(&Wear(4)));
        let beyond = objects.follow(levers[0].beyond.get().unwrap());
        assert_eq!(beyond.entity(), engine.world().find("lever-1").ok());
    }
}

#[test]
fn a_schema_with_no_kinds_and_no_rust_types_restores_too() {
    let mut schema: Value = serde_json::from_str(&rooms::schema()).unwrap();
    schema.as_object_mut().unwrap().remove("kinds");
    let schema = schema.to_string();
    let content = precast_tests::Content::written(&schema, json!([]));
    let pack = content.write("levels/main.json", ring(2, 100).to_string()).pack();
    let model = precast_core::model::Model::new(pack.archive().schema().unwrap()).unwrap();
    let limits = Limits::default().instances(9).kindless_headroom(3).kindless_sets(1);
    let mut engine = Engine::new(&Game::untyped(model.into()), pack, limits).unwrap();
    let without = |components: &[&str]| {
        let mut record = ring(3, 500);
        for (entity, component) in
            record["entities"].as_array_mut().unwrap().iter_mut().zip(components)
        {
            entity["components"].as_object_mut().unwrap().remove(*component);
        }
        record.to_string()
    };
    let mut status = |id, record: String| {
        let before = state(&engine);
        let status = Status::of(&restore(&mut engine, &record, &schema, id));
        assert_eq!(state(&engine) == before, status != Status::Success);
        status
    };
    // Two new sets of components do not fit, and the failure does not use up the one spare table.
    assert_eq!(status(1, without(&["place", "lever"])), Status::CapacityExceeded);
    assert_eq!(status(1, without(&["lever"; 3])), Status::Success);
    assert_eq!(status(2, without(&["lever"])), Status::CapacityExceeded);
    assert_eq!(status(2, without(&[])), Status::Success);
    assert_eq!(status(3, without(&[])), Status::CapacityExceeded);
    assert_eq!(engine.world().living(), 8);
}

#[test]
fn a_far_link_leads_into_a_restored_record_of_its_document() {
    let mut engine = engine();
    let lever = engine.world().find("lever-0").unwrap();
    let link = engine.world().entities().get::<Lever>(lever).unwrap().beyond.get().unwrap();
    restore(&mut engine, &ring(3, 500).to_string(), &rooms::schema(), 1).unwrap();
    assert_eq!(engine.world().objects().follow(link), Binding::NotResident);

    let mut vault = ring(3, 200);
    vault["entities"][1]["label"] = json!("a-first-in-order");
    restore(&mut engine, &vault.to_string(), &rooms::schema(), 2).unwrap();
    let objects = engine.world().objects();
    let target = objects.find(InstanceId::numbered(2), object(201)).entity().unwrap();
    assert_eq!(objects.follow(link), Binding::Resolved(target));
}

#[test]
fn each_failure_has_its_status_and_leaves_the_world_alone() {
    let [mut engine, mut twin] = [(); 2].map(|()| engine());
    let schema = rooms::schema();
    let sound = ring(3, 500).to_string();
    let mut said = String::new();
    for engine in [&mut engine, &mut twin] {
        restore(engine, &sound, &schema, 1).unwrap();
    }
    let with = |pointer: &str, value: Value| {
        let mut record = ring(3, 500);
        *record.pointer_mut(pointer).unwrap() = value;
        record.to_string()
    };
    let mut refuse = |status, record: &str, schema: &str, instance| {
        let before = state(&engine);
        let error = restore(&mut engine, record, schema, instance).unwrap_err();
        assert_eq!((error.status(), state(&engine)), (status, before), "{error}");
        assert!(error.to_string().len() <= RestoreError::MESSAGE_BYTES);
        said += &format!("{status:?}: {error}\n");
    };
    for (status, record) in [
        (Status::Malformed, sound[..40].into()),
        (Status::Malformed, with("/entities/2/components/lever/pulls", json!(100))),
        (Status::Malformed, with("/entities/2/components/lever/pulls", json!(JAMMED))),
        (Status::Malformed, with("/entities/1/components", json!({ "é".repeat(999): {} }))),
        (Status::UnsupportedVersion, with("/version", json!(3))),
        (Status::UnsupportedVersion, r#"{"version": 1, "schema": "rooms", "entities": []}"#.into()),
        (Status::InvalidSchema, with("/schema", json!("other"))),
        (Status::InvalidIdentity, with("/document", json!("nothing"))),
        (Status::InvalidIdentity, with("/entities/2/uuid", json!(uuid(500)))),
        (Status::InvalidIdentity, with("/entities/1/uuid", json!(uuid(501).replace("-4", "-1")))),
        (Status::UnresolvedReference, with("/entities/2/components/lever/next", json!(uuid(7)))),
        (Status::CapacityExceeded, ring(HEADROOM - 2, 500).to_string()),
    ] {
        refuse(status, &record, &schema, 2);
    }
    refuse(Status::InvalidSchema, &sound, "{", 2);
    refuse(Status::InvalidSchema, &sound, &schema.replace("pulls", "tugs"), 2);
    refuse(Status::InvalidIdentity, &sound, &schema, 1);
    refuse(Status::InvalidIdentity, &sound, &schema, 0);
    insta::assert_snapshot!("failures", said);

    // Not even the handles that later entities get have moved.
    for engine in [&mut engine, &mut twin] {
        restore(engine, &ring(HEADROOM - 3, 600).to_string(), &schema, 2).unwrap();
    }
    assert_eq!(state(&engine), state(&twin));
}
