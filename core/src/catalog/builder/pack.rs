//! A whole pack, as Rust values.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Interned, LevelBuilder};
use crate::model::Model;
use crate::schema::plain::{
    Asset, Def, Definition, FarLink, LevelId, List, Map, Nested, Plain, Span, Text, bytes_of,
};

#[derive(Default)]
pub(super) struct AssetDraft {
    pub kind: String,
    pub file: Option<Vec<u8>>,
    pub optional: bool,
    pub placeholder: Option<Asset>,
}

/// Builds a pack from Rust values: for generated content, tests, and games with no content files.
/// The values meet the same checks as a pack's do when it is loaded.
pub struct PackBuilder {
    pub(super) id: String,
    pub(super) model: Arc<Model>,
    pub(super) start: Option<LevelId>,
    pub(super) level_ids: Interned,
    pub(super) levels: Vec<LevelBuilder>,
    /// The ids that far links name.
    pub(super) far_ids: Vec<String>,
    pub(super) asset_keys: Interned,
    pub(super) assets: BTreeMap<Asset, AssetDraft>,
    /// For each table, the bytes of each row.
    pub(super) tables: Vec<Vec<Vec<u8>>>,
    /// The items of all text and lists. Until `finish`, a span counts items from a byte offset here,
    /// and a map's `source` is the offset of its keys.
    pub(super) items: Vec<u8>,
}

impl PackBuilder {
    #[doc(hidden)]
    pub fn new(id: &str, model: Arc<Model>) -> Self {
        let mut pack = Self {
            id: id.into(),
            model: model.clone(),
            start: None,
            level_ids: Interned::default(),
            levels: Vec::new(),
            far_ids: Vec::new(),
            asset_keys: Interned::default(),
            assets: BTreeMap::new(),
            tables: vec![Vec::new(); model.tables().len()],
            items: Vec::new(),
        };
        for hosted in &model.schema().assets {
            let asset = pack.asset(&hosted.name.id);
            pack.assets
                .insert(asset, AssetDraft { kind: hosted.kind.clone(), ..AssetDraft::default() });
        }
        pack
    }

    /// The level with this id, to refer to. It may be added later.
    pub fn level(&mut self, id: &str) -> LevelId {
        LevelId(self.level_ids.number(id))
    }

    /// A link to an entity of any level. Both may be added later.
    pub fn far_link<R>(&mut self, level: &str, id: &str) -> FarLink<R> {
        self.far_ids.push(id.into());
        FarLink::new(self.level(level), self.far_ids.len() as u32 - 1)
    }

    /// Adds a level. The first one added is the start level.
    pub fn add_level(&mut self, level: LevelBuilder) -> LevelId {
        let id = self.level(&level.id);
        self.start.get_or_insert(id);
        self.levels.push(level);
        id
    }

    /// The asset with this key, to refer to. It may be added later, or be one that the host supplies.
    pub fn asset(&mut self, key: &str) -> Asset {
        Asset(self.asset_keys.number(key))
    }

    /// Adds an asset and its file, or replaces those of this key.
    pub fn add_asset(&mut self, key: &str, kind: &str, file: impl Into<Vec<u8>>) -> Asset {
        let asset = self.asset(key);
        let draft = self.assets.entry(asset).or_default();
        draft.kind = kind.into();
        draft.file = Some(file.into());
        asset
    }

    /// Lets levels do without an asset, and use `placeholder` in its place.
    pub fn make_optional(&mut self, asset: Asset, placeholder: Option<Asset>) {
        let draft = self.assets.entry(asset).or_default();
        draft.optional = true;
        draft.placeholder = placeholder;
    }

    /// Adds a definition.
    ///
    /// # Panics
    /// If the game does not declare `T`.
    #[track_caller]
    pub fn define<T: Definition>(&mut self, definition: T) -> Def<T> {
        let rows = &mut self.tables[self.model.table_of::<T>()];
        rows.push(bytes_of(&definition).to_vec());
        Def::new(rows.len() - 1)
    }

    /// Keeps text, for a field.
    pub fn text(&mut self, text: &str) -> Text {
        Text(self.keep(text.as_bytes()))
    }

    /// Keeps a list, for a field.
    pub fn list<T: Plain>(&mut self, items: &[T]) -> List<T> {
        List(self.keep(items), PhantomData)
    }

    /// Keeps a record, for a field.
    pub fn nested<T: Plain>(&mut self, record: T) -> Nested<T> {
        Nested(self.keep(&[record]), PhantomData)
    }

    /// Keeps a map, for a field. Of entries with one key, the last is kept.
    pub fn map<'k, T: Plain>(&mut self, entries: impl IntoIterator<Item = (&'k str, T)>) -> Map<T> {
        let sorted = BTreeMap::from_iter(entries).into_iter();
        let (keys, values): (Vec<_>, Vec<_>) =
            sorted.map(|(key, value)| (self.text(key), value)).unzip();
        Map(Span { source: self.keep(&keys).start, ..self.keep(&values) }, PhantomData)
    }

    fn keep<T: Plain>(&mut self, items: &[T]) -> Span {
        let start = u32::try_from(self.items.len()).unwrap_or(u32::MAX);
        self.items.extend(items.iter().flat_map(bytes_of));
        Span { source: 0, start, len: u32::try_from(items.len()).unwrap_or(u32::MAX) }
    }
}
