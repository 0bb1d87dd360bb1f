//! The inspector's answers, and the verbs that share its work. `tests/hosts/inspector.test.js` drives the page.

mod changes;
mod edits;
mod guards;
mod looking;
mod past;
mod verbs;

use precast::Engine;
use precast::inspector::Inspector;
use precast_tests::page::Page;
use serde_json::{Value, json};

/// A live game with an inspector. It ticks only when a test has it do so.
struct Served {
    engine: Engine,
    inspector: Inspector,
    page: Page,
}

impl Served {
    fn new(mut engine: Engine) -> Self {
        let inspector = Inspector::start(&mut engine, 0).unwrap();
        Self { page: Page::at(inspector.url()), engine, inspector }
    }

    /// Does something to the engine, and then serves as a host does after each frame.
    fn frame<R>(&mut self, frame: impl FnOnce(&mut Engine) -> R) -> R {
        let result = frame(&mut self.engine);
        self.inspector.serve(&mut self.engine);
        result
    }

    fn step(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| _ = self.frame(|engine| engine.advance(&mut (), &[]).unwrap()));
    }

    fn try_ask(&mut self, question: Value) -> Result<Value, String> {
        let page = self.page.clone();
        let asking = std::thread::spawn(move || page.try_ask(question));
        while !asking.is_finished() {
            self.inspector.serve(&mut self.engine);
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        asking.join().unwrap()
    }

    #[track_caller]
    fn ask(&mut self, question: Value) -> Value {
        self.try_ask(question).unwrap()
    }

    /// A field as the page names it. `owner` is an entity's id or handle, or `world`.
    fn field(&self, owner: &str, path: Value) -> Value {
        let handle = self.engine.world().find(owner).map_or(owner.into(), |it| format!("{it:?}"));
        json!({ "entity": (owner != "world").then_some(handle), "path": path })
    }

    fn value(&mut self, owner: &str, path: Value) -> Value {
        self.ask(json!({ "ask": "value", "field": self.field(owner, path) }))
    }

    fn set(&mut self, owner: &str, path: Value, text: &str) -> Result<(), String> {
        self.try_ask(json!({ "ask": "set", "field": self.field(owner, path), "text": text }))
            .map(drop)
    }

    /// The hash that the inspector finds after a tick.
    #[track_caller]
    fn hash_at(&mut self, tick: u64) -> u64 {
        hash_in(&self.ask(json!({ "ask": "scene", "tick": tick })))
    }
}

fn hash_in(scene: &Value) -> u64 {
    u64::from_str_radix(scene["hash"].as_str().unwrap(), 16).unwrap()
}

/// One member of each item of a list.
fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}
