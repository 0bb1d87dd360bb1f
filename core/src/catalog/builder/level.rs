//! One level, as Rust values.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;

use super::Interned;
use crate::catalog::kind::{FieldVisitor, Kind};
use crate::catalog::{Bounds, Camera, Settings, StaticBox};
use crate::pack::blobs::{Data, GridBlob};
use crate::schema::plain::{Asset, Component, Entity, Sparse, bytes_of};

/// What the builder has been told about one entity.
#[derive(Default)]
pub(super) struct DraftEntity {
    pub kind: Option<&'static str>,
    /// Each component's id and bytes.
    pub components: Vec<(&'static str, Vec<u8>)>,
    pub tags: BTreeSet<String>,
}

impl FieldVisitor for DraftEntity {
    fn field<T: Component>(&mut self, _: usize, value: &mut T) {
        self.components.retain(|(id, _)| *id != T::ID);
        self.components.push((T::ID, bytes_of(value).to_vec()));
    }
}

/// A level to add to a [`PackBuilder`](super::PackBuilder), which reports whatever is wrong with it.
pub struct LevelBuilder {
    pub(super) id: String,
    pub(super) seed: u64,
    pub(super) mode: Option<String>,
    pub(super) settings: Settings,
    pub(super) boxes: BTreeMap<String, StaticBox>,
    pub(super) grids: BTreeMap<String, GridBlob>,
    pub(super) preload: Vec<Asset>,
    pub(super) ids: Interned,
    /// Each entity, by the number that `ids` gave its id.
    pub(super) entities: Vec<DraftEntity>,
    /// The first misuse of the builder, which `PackBuilder::finish` reports.
    pub(super) fault: Option<String>,
}

impl LevelBuilder {
    /// An empty level, with seed 0 and the default bounds and camera.
    pub fn new(id: &str) -> Self {
        let (mode, boxes, grids, preload, ids, entities, fault) = Default::default();
        let id = id.into();
        let settings = Settings::DEFAULT;
        Self { id, seed: 0, mode, settings, boxes, grids, preload, ids, entities, fault }
    }

    /// Sets what its random streams start from.
    pub fn seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// Names its game mode.
    pub fn mode(&mut self, mode: &str) {
        self.mode = Some(mode.into());
    }

    /// Sets the rectangle that play stays in.
    pub fn bounds(&mut self, min: Vec2, max: Vec2) {
        self.settings.bounds = Bounds { min, max };
    }

    /// Sets where the camera starts.
    pub fn camera(&mut self, center: Vec2, vertical_extent: f32) {
        self.settings.camera = Camera { center, vertical_extent };
    }

    /// Adds an asset to prepare, though no entity names it.
    pub fn preload(&mut self, asset: Asset) {
        self.preload.push(asset);
    }

    /// Adds a static box.
    pub fn static_box(&mut self, id: &str, center: Vec2, half_extent: Vec2) {
        let twice = self.boxes.insert(id.into(), StaticBox { center, half_extent }).is_some();
        self.refuse_if(twice, || format!("the box `{id}` is added twice"));
    }

    /// Adds a tile grid. `rows` go from the top down, as they would be drawn.
    pub fn grid(&mut self, id: &str, origin: Vec2, cell_size: Vec2, rows: &[impl AsRef<[u32]>]) {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        let ragged = rows.iter().any(|row| row.as_ref().len() != width);
        self.refuse_if(ragged, || format!("the rows of grid `{id}` differ in length"));
        let cells = rows.iter().rev().flat_map(|row| bytemuck::cast_slice(row.as_ref()));
        let grid = GridBlob {
            id: id.into(),
            origin: origin.into(),
            cell_size: cell_size.into(),
            width: width as u32,
            height: rows.len() as u32,
            cells: Data(cells.copied().collect()),
            tiling: None,
        };
        let twice = self.grids.insert(id.into(), grid).is_some();
        self.refuse_if(twice, || format!("the grid `{id}` is added twice"));
    }

    /// The entity with this id, to link to. It may be placed later.
    pub fn entity(&mut self, id: &str) -> Entity {
        let number = self.ids.number(id);
        self.entities.resize_with(self.ids.0.len(), DraftEntity::default);
        Entity::authored(number)
    }

    /// Places an entity. Its runtime components are not kept: they start as zeros, for its recipe to fill.
    pub fn place<K: Kind>(&mut self, id: &str, mut components: K) -> Entity {
        let entity = self.entity(id);
        let placed = &mut self.entities[entity.index()];
        components.visit(placed);
        let twice = placed.kind.replace(K::ID).is_some();
        self.refuse_if(twice, || format!("the entity `{id}` is placed twice"));
        entity
    }

    /// Gives the entity with this id a sparse component.
    pub fn add<T: Sparse>(&mut self, id: &str, mut component: T) {
        let entity = self.entity(id);
        self.entities[entity.index()].field(0, &mut component);
    }

    /// Tags the entity with this id.
    pub fn tag(&mut self, id: &str, tag: &str) {
        let entity = self.entity(id);
        self.entities[entity.index()].tags.insert(tag.into());
    }

    fn refuse_if(&mut self, wrong: bool, why: impl FnOnce() -> String) {
        if wrong {
            self.fault.get_or_insert_with(why);
        }
    }
}
