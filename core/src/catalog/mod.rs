//! A pack verified against a model, and read in place.

mod assets;
pub mod builder;
mod copies;
mod editors;
mod expanded;
mod export;
mod grid;
mod keys;
pub mod kind;
mod level;
mod names;
mod overlay;
mod reach;
mod read;
pub mod restore;
mod restored;
mod rules;
mod starting;
mod tables;
mod typed;
mod verify;

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

pub use assets::AssetInfo;
pub use editors::{
    EditorLayer, EditorLevel, EditorObject, EditorProperties, EditorValue, LayerImage, Picture,
    Tile, TileInfo, TileLayer, TileShape, Tileset, WorldLocation,
};
pub use export::EntityValues;
pub use grid::{Grid, GridShape};
pub use keys::Key;
pub use level::{Bounds, Camera, Level, Settings, StaticBox};
pub use names::EntityNames;
pub(crate) use overlay::{Location, Locations, Overlay, Renumber};
pub use read::MapView;
pub(crate) use restored::MAX_RESTORED_PACKS;
pub(crate) use rules::approve_definitions;
pub use rules::{Review, Subject};
pub(crate) use starting::{Blank, StartingValue, StartingValues};
pub use tables::{RawTable, Table};

use crate::determinism::parallel;
use crate::fault::OutOfMemory;
use crate::memory::budget::{Budget, finish};
use crate::memory::try_collect;
use crate::model::Model;
use crate::pack::blobs::{ArchivedLevelBlob, NONE};
use crate::pack::{Archive, PackError, StoredPools};
use crate::schema::plain::{LevelId, Span};

pub(crate) type SharedPack = triomphe::Arc<Archive>;

/// How far a table or level has been checked.
const UNVERIFIED: u8 = 0;
/// Its bytes are values of their types, so they may be read.
const SOUND: u8 = 1;
/// The game's rules hold too.
const APPROVED: u8 = 2;

/// Immutable content: definitions, text, lists, levels and assets, all read where they lie.
///
/// Index it with a [`Def`](crate::schema::plain::Def), [`Text`](crate::schema::plain::Text),
/// [`List`](crate::schema::plain::List) or [`Nested`](crate::schema::plain::Nested). No read allocates.
pub struct Catalog {
    /// The pack. With layers, it is one made at mounting, of the merged index and the tables that they change.
    archive: SharedPack,
    overlay: Option<Arc<Overlay>>,
    /// The restored packs, by number. One that has been let go leaves a gap.
    restored_packs: Vec<Option<SharedPack>>,
    copies: triomphe::Arc<copies::Copies>,
    model: Arc<Model>,
    /// How far each table, then each level, has been checked. Spans name their blob by its place here.
    progress: Vec<AtomicU8>,
    rows: typed::Rows,
    approved: typed::Approved,
    expanded: expanded::Expanded,
    draft: bool,
}

impl Catalog {
    /// Verifies the definitions, which every world needs. Levels and assets wait until asked for.
    #[doc(hidden)]
    pub fn mount(archive: Archive, model: Arc<Model>) -> Result<Self, PackError> {
        finish(Self::mount_within(archive, model, &mut Budget::unlimited()))
    }

    #[doc(hidden)]
    pub async fn mount_within(
        archive: Archive,
        model: Arc<Model>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, PackError> {
        let catalog = Self::verified(archive, None, model, false, budget).await?;
        approve_definitions(&catalog, budget).await?;
        Ok(catalog)
    }

    /// For the compiler: a catalog in which a faulty value is left zero and no rule has run, so
    /// that rules can still look at the records that have no fault.
    #[doc(hidden)]
    pub fn draft(archive: Archive, model: Arc<Model>) -> Result<Self, PackError> {
        finish(Self::verified(archive, None, model, true, &mut Budget::unlimited()))
    }

    pub(crate) async fn verified(
        archive: Archive,
        overlay: Option<Arc<Overlay>>,
        model: Arc<Model>,
        draft: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Self, PackError> {
        if archive.index().layer.is_some() {
            let cause =
                format!("it is a layer, and needs `{}` beneath it", archive.index().extends);
            return Err(PackError::layer(&archive.index().id, cause));
        }
        if archive.fingerprint() != model.fingerprint() {
            let difference = archive.schema()?.difference(model.schema(), ["the pack", "the game"]);
            let difference = difference.unwrap_or_else(|| "its fingerprint differs".into());
            return Err(PackError::OtherSchema(difference));
        }
        verify::index(archive.index(), &model, draft || overlay.is_some())
            .map_err(|cause| PackError::damaged("index", cause))?;
        let sources = model.tables().len() + archive.index().levels.len();
        let mut catalog = Self {
            progress: try_collect((0..sources).map(|_| AtomicU8::new(UNVERIFIED)))?,
            approved: typed::Approved::new(archive.index().levels.len())?,
            archive: share(archive)?,
            overlay,
            restored_packs: Vec::new(),
            copies: share(copies::Copies::default())?,
            model,
            rows: typed::Rows::default(),
            expanded: Default::default(),
            draft,
        };
        for table in 0..catalog.model.tables().len() {
            verify::table(&catalog, table, budget).await?;
            catalog.progress[table].store(SOUND, Ordering::Relaxed);
        }
        for table in 0..catalog.model.tables().len() {
            verify::keys(&catalog, table, budget).await?;
        }
        catalog.rows = typed::Rows::of(&catalog)?;
        Ok(catalog)
    }

    /// Another catalog of a pack that has no layers, without its restored packs. What has been verified stays so.
    pub(crate) fn bare_copy(&self) -> Result<Self, OutOfMemory> {
        let known = self.progress[..self.model.tables().len() + self.levels().len()].iter();
        Ok(Self {
            archive: self.archive.clone(),
            overlay: None,
            restored_packs: Vec::new(),
            copies: share(Default::default())?,
            model: self.model.clone(),
            progress: try_collect(known.map(|known| AtomicU8::new(known.load(Ordering::Relaxed))))?,
            rows: typed::Rows::of(self)?,
            approved: typed::Approved::new(self.levels().len())?,
            expanded: Default::default(),
            draft: self.draft,
        })
    }

    /// The content's id, from the base pack's `precast.json`.
    pub fn id(&self) -> &str {
        &self.archive.index().id
    }

    /// A hash of all the content. Two machines that agree on it have the same packs, in the same order.
    pub fn content_hash(&self) -> u128 {
        self.overlay.as_ref().map_or(self.archive.content_hash(), |overlay| overlay.hash)
    }

    #[doc(hidden)]
    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    #[doc(hidden)]
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }

    /// Every level and its id: the base pack's in id order, then each layer's.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = (LevelId, &str)> {
        let levels = self.archive.index().levels.iter().enumerate();
        levels.map(|(index, entry)| (LevelId(index as u32), entry.id.as_str()))
    }

    /// The level with this id.
    pub fn find_level(&self, id: &str) -> Option<LevelId> {
        let levels = &self.archive.index().levels;
        let order = self.overlay.as_ref().map(|overlay| &*overlay.levels.order);
        search(levels.len(), order, |level| levels[level].id.as_str().cmp(id))
            .map(|level| LevelId(level as u32))
    }

    /// The level that `precast.json` names as `start`.
    pub fn start(&self) -> Option<LevelId> {
        Some(self.archive.index().start.to_native()).filter(|&start| start != NONE).map(LevelId)
    }

    /// A level's id as authored.
    ///
    /// # Panics
    /// If `id` came from another revision, and this one has fewer levels.
    pub fn level_name(&self, id: LevelId) -> &str {
        let (archive, level) = self.level_pack(id.index());
        &archive.index().levels[level].id
    }

    /// Users reach this through `Revision`, which neither a tick nor a rule is given: the first call
    /// allocates, and runs the rules.
    #[doc(hidden)]
    #[inline]
    pub fn verified_level(&self, id: LevelId) -> Result<Level<'_>, PackError> {
        match self.approved_level(id) {
            Some(level) => Ok(level),
            None => finish(self.verify_level(id, &mut Budget::unlimited())),
        }
    }

    /// The size of the part of the pack that loading a level reads.
    #[doc(hidden)]
    pub fn level_bytes(&self, id: LevelId) -> usize {
        let (archive, level) = self.level_pack(id.index());
        archive.size_of(archive.index().levels[level].blob.to_native()) as usize
    }

    #[inline(always)]
    fn level_blob(&self, level: usize) -> Result<&ArchivedLevelBlob, &'static str> {
        let (archive, level) = self.readable_pack(level).ok_or("it is not verified")?;
        archive.level(level)
    }

    #[doc(hidden)]
    pub async fn verify_level(
        &self,
        id: LevelId,
        budget: &mut Budget<'_>,
    ) -> Result<Level<'_>, PackError> {
        let damaged =
            |cause| PackError::damaged(format_args!("level `{}`", self.level_name(id)), cause);
        let level_of = |blob: Result<_, _>| {
            blob.map(|blob| Level { catalog: self, id, blob }).map_err(damaged)
        };
        let progress = &self.progress[self.model.tables().len() + id.index()];
        // Two threads may both verify a level. That is harmless, since they publish nothing but the verdict.
        if progress.load(Ordering::Relaxed) < SOUND {
            let bytes = self.level_bytes(id);
            let (archive, level) = self.renumbered(id.index(), budget).await?;
            let blob = archive.index().levels[level].blob.to_native();
            if budget.affords(bytes.saturating_mul(verify::WORST_COST)) {
                budget.spend(2 * bytes).await;
                // The verifier is safe on any bytes, so it can run beside the checksum. A bad checksum is reported first.
                let mut summed = None;
                let mut verified = None;
                let tasks: [&mut (dyn FnMut() + Send); 2] = [
                    &mut || summed = Some(archive.raw(blob).map(drop).map_err(damaged)),
                    &mut || {
                        let level = level_of(archive.unsummed_level(blob));
                        verified = Some(level.and_then(|level| {
                            finish(verify::level(level, &mut Budget::unlimited()))
                        }));
                    },
                ];
                parallel::each(budget.executor, bytes, tasks.into_iter(), |task| task());
                let verdict = summed.zip(verified).map(|(summed, verified)| summed.and(verified));
                verdict.unwrap_or_else(|| Err(damaged("the executor let its check fail")))?;
            } else {
                archive.sum(blob, budget).await.map_err(damaged)?;
                verify::level(level_of(self.level_blob(id.index()))?, budget).await?;
            }
            level_of(self.level_blob(id.index()))?.verify_editor(budget).await?;
            progress.fetch_max(SOUND, Ordering::Relaxed);
        }
        let level = level_of(self.level_blob(id.index()))?;
        if !self.draft && progress.load(Ordering::Relaxed) < APPROVED {
            rules::approve_level(level, budget).await?;
            progress.store(APPROVED, Ordering::Relaxed);
        }
        Ok(level)
    }

    /// Verifies every byte of the pack now, instead of when it is needed.
    #[doc(hidden)]
    pub fn verify_everything(&self) -> Result<(), PackError> {
        self.archives().try_for_each(|pack| pack.schema().map(drop))?;
        for (id, _) in self.levels() {
            self.verified_level(id)?.verify_order_of_names()?;
        }
        for asset in self.assets() {
            asset.bytes()?;
        }
        self.archives().try_for_each(Archive::sum_all)
    }

    /// The pool that a span lies in and its bytes there. `None` if its blob is not verified or
    /// it does not fit, as when it came from another revision.
    #[inline]
    pub(crate) fn span(&self, span: Span) -> Option<(usize, &[u8])> {
        let bits = self.model.pool_bits();
        let source = (span.source >> bits) as usize;
        let pool = span.source as usize & ((1 << bits) - 1);
        let Some(progress) = self.progress.get(source) else { return self.copies.span(span) };
        if progress.load(Ordering::Relaxed) < SOUND {
            return None;
        }
        let pools = match source.checked_sub(self.model.tables().len()) {
            None => &self.table_pack(source).table(source).ok()?.pools,
            Some(level) => &self.level_blob(level).ok()?.pools,
        };
        let range = span.bytes(self.model.pools().get(pool)?.item.size)?;
        Some((pool, StoredPools::new(&self.model, pools).get(pool).get(range)?))
    }

    /// The bytes of a span's items.
    #[doc(hidden)]
    #[inline]
    pub fn items(&self, span: Span) -> &[u8] {
        self.span(span).map_or(&[], |(_, bytes)| bytes)
    }

    #[inline]
    fn text(&self, span: Span) -> &str {
        str::from_utf8(self.items(span)).unwrap_or_default()
    }
}

/// A binary search among `len` things, which are in key order unless `order` lists them so.
#[inline]
pub(crate) fn search(
    len: usize,
    order: Option<&[u32]>,
    compare: impl Fn(usize) -> std::cmp::Ordering,
) -> Option<usize> {
    let mut range = 0..order.map_or(len, <[u32]>::len);
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        let number = order.map_or(middle, |order| order[middle] as usize);
        match compare(number) {
            std::cmp::Ordering::Less => range.start = middle + 1,
            std::cmp::Ordering::Greater => range.end = middle,
            std::cmp::Ordering::Equal => return Some(number),
        }
    }
    None
}

pub(crate) fn share<T>(value: T) -> Result<triomphe::Arc<T>, OutOfMemory> {
    triomphe::Arc::try_new(value).map_err(|_| OutOfMemory::of::<T>(1))
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Catalog({}, {:032x})", self.id(), self.content_hash())
    }
}
