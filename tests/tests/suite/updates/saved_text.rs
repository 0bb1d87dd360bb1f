//! Saved values that point into content: text, lists, maps and nested records.

use std::sync::LazyLock;

use precast::prelude::*;
use precast::{InstanceId, Map, Nested, Playback, Revision, Save};
use precast_tests::Content;
use precast_tests::rooms::uuid;
use serde_json::{Value, json};

use crate::support::through_bytes;

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Page {
    #[precast(default = "")]
    id: Text,
    words: Text,
    #[precast(default = [])]
    notes: List<Text>,
    #[precast(default = {})]
    marks: Map<u32>,
    sequel: Maybe<Nested<Note>>,
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Note {
    words: Text,
    book: Def<Book>,
}

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Book {
    id: Text,
    pages: List<Page>,
}

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Reading {
    page: Maybe<Page>,
    sign: Text,
    route: List<Entity>,
    notes: List<Text>,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Sign {
    words: Text,
    #[precast(default = [])]
    route: List<Entity>,
}

#[derive(Clone, Copy, Kind)]
struct Post(Sign);

fn game() -> Game {
    static GAME: LazyLock<Game> = LazyLock::new(|| {
        Game::new("library").kind::<Post>(8).resource(Reading::default()).instances(2).relinks()
    });
    // A revision belongs to one model, which clones share once it is made.
    GAME.model().map(|_| GAME.clone()).unwrap()
}

fn library(pages: &[Value], posts: Value) -> Revision {
    let content = Content::of(&game(), posts);
    content.edit("precast.json", "{", r#"{ "definitions": { "book": ["books.json"] },"#);
    content.write("books.json", json!([{ "id": "atlas", "pages": pages }]).to_string()).revision()
}

fn page(id: &str, words: &str) -> Value {
    let sequel = json!({ "words": format!("after {words}"), "book": "atlas" });
    json!({ "id": id, "words": words, "notes": [words, "note"], "marks": { words: 1, "z": 2 }, "sequel": sequel })
}

fn load(revision: &Revision, save: &Save) -> Engine {
    Engine::resume(&game(), revision, save, Limits::default()).unwrap().finish(&mut ()).unwrap()
}

/// A save whose `Reading` resource holds the atlas's second page.
fn reading_from(pages: &[Value]) -> Save {
    let mut engine = Engine::new(&game(), library(pages, json!([])), Limits::default()).unwrap();
    let read = |world: &mut precast::Edit| {
        let atlas = world.catalog[world.catalog.table::<Book>().find("atlas").unwrap()];
        Ok(world.resources.get_mut::<Reading>().page = Some(world.catalog[atlas.pages][1]).into())
    };
    engine.edit(read).unwrap();
    through_bytes(&engine)
}

#[track_caller]
fn assert_reads(engine: &Engine, words: &str) {
    let catalog = engine.world().revision();
    let page = engine.world().resources().get::<Reading>().page.get().unwrap();
    let sequel = catalog[page.sequel.get().unwrap()];
    assert_eq!(&catalog[page.words], words);
    assert_eq!(Vec::from_iter(catalog[page.notes].iter().map(|&it| &catalog[it])), [words, "note"]);
    assert_eq!(Vec::from_iter(catalog.map(page.marks).iter()), [(words, &1), ("z", &2)]);
    assert_eq!(
        (&catalog[sequel.words], &catalog[catalog[sequel.book].id]),
        (&*format!("after {words}"), "atlas")
    );
}

#[test]
fn an_item_with_an_id_is_followed_wherever_it_moves_and_however_it_changes() {
    let save = reading_from(&[page("a", "one"), page("b", "two")]);
    let loaded =
        load(&library(&[page("n", "new"), page("a", "one"), page("b", "deux")], json!([])), &save);
    assert_reads(&loaded, "deux");
    assert_eq!(loaded.world().migrations(), []);
}

#[test]
fn an_item_with_no_id_of_its_own_reads_as_it_did() {
    let save = reading_from(&[page("", "one"), page("", "two")]);
    for words in [&["new", "one", "two"][..], &["two"], &["one", "deux"], &["one"], &[]] {
        let pages = Vec::from_iter(words.iter().map(|words| page("", words)));
        let loaded = load(&library(&pages, json!([])), &save);
        assert_reads(&loaded, "two");
        let is_copied =
            loaded.world().migrations().iter().any(|it| it.change.contains("pages[1].words"));
        assert_eq!(is_copied, !words.contains(&"two"), "{words:?}");
    }
}

#[test]
fn a_copy_lasts_through_later_saves_replays_and_updates() {
    let save = reading_from(&[page("a", "one"), page("b", "two")]);
    let shorter = library(&[page("a", "one")], json!([]));
    let mut loaded = load(&shorter, &save);
    let assign = |world: &mut precast::Edit| {
        let reading = world.resources.get_mut::<Reading>();
        Ok(reading.notes = reading.page.get().unwrap().notes)
    };
    loaded.edit(assign).unwrap();
    loaded.start_recording(1).unwrap();
    (0..3).for_each(|_| _ = loaded.step(&[]).unwrap());
    let save = through_bytes(&loaded);
    let replay = loaded.finish_recording().unwrap();

    let again = load(&shorter, &save);
    assert_reads(&again, "two");
    assert_eq!((again.hash(), again.world().migrations()), (loaded.hash(), &[][..]));
    let mut playback =
        Playback::new(&game(), &shorter, &replay, Limits::default(), &mut ()).unwrap();
    while playback.advance(&mut ()).unwrap() {}
    assert_eq!(playback.engine().hash(), loaded.hash());
    assert_reads(&load(&library(&[], json!([])), &save), "two");

    let mut dump = Vec::new();
    precast_build::dump_save(save.contents(), &mut dump).unwrap();
    let dump: Value = serde_json::from_slice(&dump).unwrap();
    assert_eq!(
        dump["resources"]["reading"]["page"]["marks"],
        json!({ "kept": { "two": 1, "z": 2 } })
    );
    assert_eq!(shorter.added_bytes(), 0, "the copies belong to the world");
}

#[test]
fn a_copy_of_a_list_of_links_leads_to_the_same_entities() {
    let post = |id, route: Value| json!({ "id": id, "kind": "post", "components": { "sign": { "words": id, "route": route } } });
    let old = library(
        &[],
        json!([post("b", json!([])), post("c", json!([])), post("guide", json!(["c", "b"]))]),
    );
    let mut engine = Engine::new(&game(), old, Limits::default()).unwrap();
    let learn = |world: &mut precast::Edit| {
        Ok(world.resources.get_mut::<Reading>().route =
            world.entities.get::<Sign>(world.find("guide")?)?.route)
    };
    engine.edit(learn).unwrap();
    for ids in [&["a", "b", "c"][..], &["a", "aa", "b", "c"]] {
        let posts = ids.iter().map(|id| post(id, json!([]))).collect();
        engine = load(&library(&[], posts), &through_bytes(&engine));
        let world = engine.world();
        let route = &world.revision()[world.resources().get::<Reading>().route];
        assert_eq!(route, ["c", "b"].map(|id| world.find(id).unwrap()));
    }
}

#[test]
fn a_new_field_can_default_to_text_or_a_list() {
    #[derive(Clone, Copy, Default, Record)]
    #[precast(name = "reading")]
    #[repr(C)]
    struct Later {
        #[precast(default = ["to", "do"])]
        chores: List<Text>,
        sign: Text,
        page: Maybe<Page>,
        route: List<Entity>,
        notes: List<Text>,
    }

    let game = Game::new("library").kind::<Post>(8).definition::<Book>().resource(Later::default());
    let pack = Pack::from_bytes(library(&[], json!([])).archive().bytes().to_vec()).unwrap();
    let save = reading_from(&[page("a", "one"), page("b", "two")]);
    let engine =
        Engine::resume(&game, pack, &save, Limits::default()).unwrap().finish(&mut ()).unwrap();
    let catalog = engine.world().revision();
    let later = engine.world().resources().get::<Later>();
    assert_eq!(Vec::from_iter(catalog[later.chores].iter().map(|&it| &catalog[it])), ["to", "do"]);
}

const CAMP: InstanceId = InstanceId::numbered(1);

fn restore(engine: &mut Engine, words: &str, instance: InstanceId) {
    let entity = |n| json!({ "uuid": uuid(n), "label": format!("p{n}"), "components": { "sign": { "words": words } } });
    let record = json!({ "version": 2, "schema": "library", "document": uuid(9), "entities": [entity(1), entity(2)] });
    let schema = precast_build::schema_json(&game().model().unwrap());
    let record = record.to_string();
    let assets = &mut ();
    precast_build::restore(
        record.as_bytes(),
        schema.as_bytes(),
        instance,
        &mut engine.destination(assets),
    )
    .unwrap();
}

fn signs(engine: &Engine) -> Vec<&str> {
    let signs = Vec::from_iter(engine.world().entities().read::<&Sign>().into_iter().copied());
    signs.iter().map(|sign| &engine.world().revision()[sign.words]).collect()
}

#[test]
fn a_restored_record_outlasts_updates_with_its_names_and_its_text() {
    let mut engine = Engine::new(&game(), library(&[], json!([])), Limits::default()).unwrap();
    restore(&mut engine, "camp", CAMP);
    engine
        .edit(|world| {
            Ok(world.commands.despawn(world.objects.find_id(CAMP, "p1").entity().unwrap()))
        })
        .unwrap();
    for words in ["one", "one", "two"] {
        engine = load(&library(&[page("a", words)], json!([])), &through_bytes(&engine));
        assert_eq!(signs(&engine), ["camp"]);
        let objects = engine.world().objects();
        let is_alive =
            [1, 2].map(|n| objects.find(CAMP, uuid(n).parse().unwrap()).entity().is_some());
        assert_eq!(is_alive, [false, true]);
    }
    restore(&mut engine, "camp", InstanceId::numbered(2));
    assert!(engine.remove_instance(CAMP));
    assert_eq!(signs(&engine), ["camp", "camp"]);
}

#[test]
fn a_restored_record_is_let_go_once_nothing_points_into_it() {
    let revision = library(&[], json!([]));
    let play = |maintains: bool| {
        let mut engine = Engine::new(&game(), &revision, Limits::default()).unwrap();
        engine.start_recording(1).unwrap();
        let mut sizes = Vec::new();
        for round in 100..140 {
            restore(&mut engine, &round.to_string(), CAMP);
            engine.step(&[]).unwrap();
            engine.remove_instance(CAMP);
            maintains.then(|| engine.maintain(&mut ()).unwrap());
            sizes.push((
                engine.world().revision().added_bytes(),
                engine.save().unwrap().to_bytes().unwrap().len(),
            ));
        }
        assert_eq!((sizes[39], sizes[39].0 == 0), (sizes[1], maintains));
        restore(&mut engine, "100", CAMP);
        engine.step(&[]).unwrap();
        let replay = engine.finish_recording().unwrap();
        let mut playback =
            Playback::new(&game(), &revision, &replay, Limits::default(), &mut ()).unwrap();
        while playback.advance(&mut ()).unwrap() {}
        assert_eq!(signs(playback.engine()), ["100", "100"]);
        engine
    };
    let mut engine = play(true);
    assert_eq!(engine.hash(), play(false).hash());

    let remember = |world: &mut precast::Edit| {
        let sign =
            world.entities.get::<Sign>(world.objects.find_id(CAMP, "p1").entity().unwrap())?;
        Ok(world.resources.get_mut::<Reading>().sign = sign.words)
    };
    engine.edit(remember).unwrap();
    engine.remove_instance(CAMP);
    engine.maintain(&mut ()).unwrap();
    restore(&mut engine, "other", CAMP);
    let loaded = load(&revision, &through_bytes(&engine));
    for engine in [&engine, &loaded] {
        assert_eq!(
            &engine.world().revision()[engine.world().resources().get::<Reading>().sign],
            "100"
        );
    }
    assert_eq!(loaded.hash(), engine.hash());
}
