//! A save of format version 1 whose restored record has text, lists, a map and a nested record.

use precast::prelude::*;
use precast::{InstanceId, Map, Nested, Save};
use precast_tests::Content;
use serde_json::json;

use crate::support::through_bytes;

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Page {
    words: Text,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Sign {
    words: Text,
    route: List<Entity>,
    notes: List<Text>,
    marks: Map<Text>,
    page: Maybe<Nested<Page>>,
}

#[derive(Clone, Copy, Kind)]
struct Post(Sign);

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Reading {
    note: Text,
    mark: Text,
    page: Text,
}

fn game() -> Game {
    Game::new("camp").kind::<Post>(8).resource(Reading::default()).instances(2).relinks()
}

fn assert_whole(engine: &Engine) {
    let world = engine.world();
    let catalog = world.revision();
    let post =
        |n| world.objects().find_id(InstanceId::numbered(1), &format!("p{n}")).entity().unwrap();
    for n in [1, 2] {
        let sign = *world.entities().get::<Sign>(post(n)).unwrap();
        assert_eq!(catalog[sign.words], format!("post {n}"));
        assert_eq!(catalog[catalog[sign.page.get().unwrap()].words], format!("page {n}"));
        let notes = Vec::from_iter(catalog[sign.notes].iter().map(|&note| &catalog[note]));
        assert_eq!(notes, ["first", &format!("second {n}")]);
        let marks =
            Vec::from_iter(catalog.map(sign.marks).iter().map(|(key, &it)| (key, &catalog[it])));
        assert_eq!(marks, [("a \"b\"", "quoted"), ("z", "last")]);
        assert_eq!(
            world.objects().relink(InstanceId::numbered(1), catalog[sign.route][0]).entity(),
            Some(post(3 - n))
        );
    }
    let Reading { note, mark, page } = *world.resources().get::<Reading>();
    assert_eq!([note, mark, page].map(|text| &catalog[text]), ["second 2", "quoted", "page 2"]);
}

#[test]
fn it_loads_whole_on_its_own_content_and_on_other_content() {
    let game = game();
    let load = |posts, save: &Save| {
        let pack = Content::of(&game, posts).pack();
        Engine::resume(&game, pack, save, Limits::default()).unwrap().finish(&mut ()).unwrap()
    };
    let save =
        Save::read(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/1/camp.save")).unwrap();
    let same = load(json!([]), &save);
    assert_whole(&same);
    assert_eq!((same.hash_as_version1(), same.world().migrations()), (save.hash(), &[][..]));

    let sign = json!({ "words": "new", "route": [], "notes": [], "marks": {} });
    let other = json!([{ "id": "gate", "kind": "post", "components": { "sign": sign } }]);
    let updated = load(other.clone(), &save);
    assert_whole(&updated);
    assert_whole(&load(other, &through_bytes(&updated)));
}
