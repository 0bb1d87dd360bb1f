//! Arena for a page, which owns the loop, the clock, the keys and the canvas. No call here waits for the page.

#![cfg(target_arch = "wasm32")]

use std::collections::BTreeMap;
use std::time::Duration;

use arena::{Figure, Look};
use precast::prelude::*;
use precast::{
    AssetId, AssetInfo, Assets, Playback, Preparation, Replay, Revision, Stage, Startup,
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The page's images, by number.
    pub type Images;

    /// Starts to decode a file, and gives its number.
    #[wasm_bindgen(method)]
    fn decode(images: &Images, file: Vec<u8>) -> u32;

    /// The bytes that an image takes, or nothing while it is pending. It throws if decoding failed.
    #[wasm_bindgen(method, catch)]
    fn bytes(images: &Images, image: u32) -> Result<Option<usize>, JsValue>;

    #[wasm_bindgen(method)]
    fn release(images: &Images, image: u32);
}

struct Host {
    images: Images,
    numbers: BTreeMap<AssetId, u32>,
}

impl Assets for Host {
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation {
        let file = match asset.bytes() {
            Ok(Some(file)) => file,
            Ok(None) => return Preparation::NotNeeded,
            Err(error) => return Preparation::Failed(error.to_string()),
        };
        match self
            .images
            .bytes(*self.numbers.entry(id).or_insert_with(|| self.images.decode(file.into())))
        {
            Ok(bytes) => bytes.map_or(Preparation::Pending, Preparation::Ready),
            Err(_) => Preparation::Failed("the browser cannot decode it".into()),
        }
    }

    fn release(&mut self, id: AssetId) {
        self.numbers.remove(&id).into_iter().for_each(|image| self.images.release(image));
    }
}

/// The game.
#[wasm_bindgen]
pub struct Arena {
    host: Host,
    startup: Option<Startup>,
    engine: Option<Engine>,
}

#[wasm_bindgen]
impl Arena {
    /// Begins to load a pack's start level.
    #[wasm_bindgen(constructor)]
    pub fn new(pack: Vec<u8>, images: Images) -> Result<Self, JsError> {
        let startup =
            Engine::start(&arena::game(), Pack::from_bytes(pack)?, None, Limits::default())?;
        Ok(Self {
            host: Host { images, numbers: BTreeMap::new() },
            startup: Some(startup),
            engine: None,
        })
    }

    /// Does a slice of any load, and the ticks that are due. While a level is loading, gives how much is done.
    pub fn frame(&mut self, milliseconds: f64) -> Result<Option<f32>, JsError> {
        if let Some(mut startup) = self.startup.take() {
            let progress = startup.maintain(&mut self.host)?;
            match progress.stage {
                Stage::ReadyToActivate => self.engine = Some(startup.finish(&mut self.host)?),
                _ => self.startup = Some(startup),
            }
            return Ok(Some(progress.fraction()));
        }
        let engine = self
            .engine
            .as_mut()
            .ok_or_else(|| JsError::new("the first level has failed to load"))?;
        engine.maintain(&mut self.host)?;
        engine.frame(Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default(), &[])?;
        Ok(engine.loading().map(|progress| progress.fraction()))
    }

    /// Reports a key, by its `KeyboardEvent.code`.
    pub fn key(&mut self, code: &str, is_down: bool) {
        self.engine.iter_mut().for_each(|engine| engine.bindings().set(code, is_down.into()));
    }

    /// Lets go of every key.
    pub fn release_keys(&mut self) {
        self.engine.iter_mut().for_each(|engine| engine.bindings().release_all());
    }

    /// The id of the level that is playing.
    pub fn level(&self) -> Option<String> {
        self.engine.as_ref().map(|engine| engine.world().level().name().into())
    }

    /// How many ticks have run.
    pub fn ticks(&self) -> f64 {
        self.engine.as_ref().map_or(0.0, |engine| engine.ticks() as f64)
    }

    /// One of the game's named numbers.
    pub fn probe(&self, name: &str) -> Option<f64> {
        self.engine.as_ref()?.probes().find(|probe| probe.0 == name).map(|probe| probe.1)
    }

    /// Six numbers for the floor, then for each figure from back to front: its look (floor, wall, exit, sprite or menu,
    /// from 0), its image or selected entry, its middle, and half its size.
    pub fn figures(&mut self) -> Vec<f32> {
        let Some((figures, engine)) =
            self.engine.as_mut().and_then(|engine| Some((engine.draw::<Figure>().ok()?, engine)))
        else {
            return Vec::new();
        };
        let level = engine.world().level();
        let bounds = engine.world().level().bounds();
        let cells = level.grid("walls").into_iter().flat_map(|grid| {
            let cells =
                (0..grid.height()).flat_map(move |y| (0..grid.width()).map(move |x| (x, y)));
            cells
                .filter(move |&(x, y)| grid.cell(x, y) != 0)
                .map(move |(x, y)| (1, grid.cell_bounds(x, y)))
        });
        let fixed = [(0, bounds)]
            .into_iter()
            .chain(cells)
            .map(|(look, it)| (look, 0, it.min.midpoint(it.max), (it.max - it.min) / 2.0));
        let moving = figures.iter().map(|figure| {
            let (look, detail) = match figure.look {
                Look::Wall => (1, 0),
                Look::Exit => (2, 0),
                Look::Sprite(image) => {
                    (3, figures.prepared(image).map_or(0, |id| self.host.numbers[&id]))
                }
                Look::Menu(choice) => (4, choice as u32),
            };
            (look, detail, figure.center, figure.half_extent)
        });
        fixed
            .chain(moving)
            .flat_map(|(look, detail, center, half)| {
                [look as f32, detail as f32, center.x, center.y, half.x, half.y]
            })
            .collect()
    }
}

/// Runs a recording again, and checks its hashes.
#[wasm_bindgen]
pub struct Rerun(Playback);

#[wasm_bindgen]
impl Rerun {
    /// It needs no image, so its loads have nothing to wait for.
    #[wasm_bindgen(constructor)]
    pub fn new(pack: Vec<u8>, replay: &[u8]) -> Result<Self, JsError> {
        let game = arena::game();
        let revision = Revision::new(&game, Pack::from_bytes(pack)?)?;
        Ok(Self(Playback::new(
            &game,
            &revision,
            &Replay::from_bytes(replay)?,
            Limits::default(),
            &mut (),
        )?))
    }

    /// Runs up to this many ticks. At the end, gives the hash.
    pub fn advance(&mut self, ticks: u32) -> Result<Option<String>, JsError> {
        for _ in 0..ticks {
            if !self.0.advance(&mut ())? {
                return Ok(Some(format!("{:016x}", self.0.engine().hash())));
            }
        }
        Ok(None)
    }
}
