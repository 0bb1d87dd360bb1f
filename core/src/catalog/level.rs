//! A level as it lies in the pack.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use super::Catalog;
use crate::model::{Field, Leaf, RecordView, View};
use crate::pack::blobs::{ArchivedColumn, ArchivedGroup, ArchivedLevelBlob, SETTINGS_SIZE};
use crate::schema::plain::{Asset, Entity, LevelId};

/// The rectangle that a level's play stays in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The lower left corner.
    pub min: Vec2,
    /// The upper right corner.
    pub max: Vec2,
}

/// Where a level's camera starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct Camera {
    /// The point that it looks at.
    pub center: Vec2,
    /// The full height that it shows, in world units.
    pub vertical_extent: f32,
}

impl Camera {
    /// One that looks at `center`, and shows this height.
    pub const fn new(center: Vec2, vertical_extent: f32) -> Self {
        Self { center, vertical_extent }
    }
}

/// A level's `settings`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Settings {
    /// The playable area.
    pub bounds: Bounds,
    /// Where the view starts.
    pub camera: Camera,
}

const _: () = assert!(size_of::<Settings>() == SETTINGS_SIZE);

impl Settings {
    /// Those of a level that gives none: bounds that hem nothing in, and a view 16 units high.
    pub const DEFAULT: Self = Self {
        bounds: Bounds { min: Vec2::splat(-1e9), max: Vec2::splat(1e9) },
        camera: Camera { center: Vec2::ZERO, vertical_extent: 16.0 },
    };
}

/// Static geometry. It stays in the catalog, and is not an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct StaticBox {
    /// Its middle.
    pub center: Vec2,
    /// Half its width and height.
    pub half_extent: Vec2,
}

/// A verified level: the description from which a world is built.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) id: LevelId,
    pub(super) blob: &'a ArchivedLevelBlob,
}

impl<'a> Level<'a> {
    /// The catalog that it is part of.
    pub fn catalog(self) -> &'a Catalog {
        self.catalog
    }

    /// The value that components hold for it.
    pub fn id(self) -> LevelId {
        self.id
    }

    /// Its id as authored.
    pub fn name(self) -> &'a str {
        self.catalog.level_name(self.id)
    }

    /// What its random streams start from.
    pub fn seed(self) -> u64 {
        self.blob.seed.to_native()
    }

    /// The game mode that it names.
    pub fn mode(self) -> Option<&'a str> {
        let modes = &self.catalog.model.schema().modes;
        modes.get(self.blob.mode.to_native() as usize).map(String::as_str)
    }

    pub(super) fn settings(self) -> Settings {
        bytemuck::pod_read_unaligned(self.blob.settings())
    }

    /// The rectangle that play stays in.
    pub fn bounds(self) -> Bounds {
        self.settings().bounds
    }

    /// Where the camera starts.
    pub fn camera(self) -> Camera {
        self.settings().camera
    }

    /// Its static geometry, in id order.
    pub fn boxes(self) -> &'a [StaticBox] {
        bytemuck::cast_slice(&self.blob.boxes)
    }

    /// How many entities it places.
    pub fn entity_count(self) -> usize {
        self.blob.entities.to_native() as usize
    }

    /// The entities that it places with this tag, in authored-id order.
    pub fn tagged(self, tag: &str) -> impl Iterator<Item = Entity> + use<'a> {
        let found = self.blob.tags.iter().find(|found| found.name == tag);
        let ordinals = found.into_iter().flat_map(|tag| tag.ordinals.iter());
        ordinals.map(|ordinal| Entity::authored(ordinal.to_native()))
    }

    /// The assets in its `preload` list.
    pub fn preload(self) -> impl ExactSizeIterator<Item = Asset> + 'a {
        self.blob.preload.iter().map(|asset| Asset(asset.to_native()))
    }

    /// Whether the entity that it places at this ordinal has a component.
    #[doc(hidden)]
    pub fn has(self, ordinal: usize, component: usize) -> bool {
        self.groups_with(component).any(|group| group.row_of(ordinal as u32).is_some())
    }

    #[doc(hidden)]
    pub fn blob(self) -> &'a ArchivedLevelBlob {
        self.blob
    }

    /// Its place among the blobs that spans name.
    pub(super) fn source(self) -> usize {
        self.catalog.model.tables().len() + self.id.index()
    }

    /// Its kinds' groups, then its sparse components'.
    pub(crate) fn groups(self) -> impl Iterator<Item = &'a ArchivedGroup> + Clone {
        self.blob.groups.iter().chain(self.blob.sparse.iter())
    }

    /// Each group with the components that it gives its entities, runtime ones included.
    pub(crate) fn memberships(
        self,
    ) -> impl Iterator<Item = (&'a ArchivedGroup, impl Iterator<Item = usize>)> {
        let model = &*self.catalog.model;
        let dense = self.blob.groups_by_kind().map(|(at, group)| (model.kinds().get(at), group));
        let sparse = self.blob.sparse.iter().map(|group| (None, group));
        dense.chain(sparse).map(|(kind, group)| {
            let is_runtime = |&at: &usize| {
                let component = &model.components()[at];
                component.runtime && !component.sparse
            };
            let runtime = kind.into_iter().flat_map(|kind| &kind.components).copied();
            let stored = group.columns.iter().map(ArchivedColumn::component);
            (group, stored.chain(runtime.filter(is_runtime)))
        })
    }

    /// How many entities it places of each kind, or in a schema without kinds of each set of components.
    #[doc(hidden)]
    pub fn entities_by_kind(self) -> impl ExactSizeIterator<Item = usize> {
        let kinds = self.catalog.model.kinds().len().max(self.blob.groups.len());
        let placed = move |kind| self.blob.group_of(kind).map_or(0, |group| group.ordinals.len());
        (0..kinds).map(placed)
    }

    /// The groups whose entities have a component.
    fn groups_with(self, component: usize) -> impl Iterator<Item = &'a ArchivedGroup> {
        let blob = self.blob;
        let model = &*self.catalog.model;
        let its = &model.components()[component];
        let (kinds, groups): (&[usize], &[ArchivedGroup]) = if its.sparse {
            let at = blob.sparse.partition_point(|group| group.columns[0].component() < component);
            (&[], blob.sparse.get(at..=at).unwrap_or_default())
        } else if model.kinds().is_empty() {
            (&[], &blob.groups)
        } else {
            (&its.kinds, &[])
        };
        let stored = groups.iter().filter(move |group| group.column(component).is_some());
        kinds.iter().filter_map(|&kind| blob.group_of(kind)).chain(stored)
    }

    /// Every stored column of a component, with the entities that it is for.
    pub(crate) fn columns(
        self,
        component: usize,
    ) -> impl Iterator<Item = (&'a ArchivedGroup, &'a ArchivedColumn)> {
        self.groups_with(component).filter_map(move |group| Some((group, group.column(component)?)))
    }

    /// Visits each field that is not inherited and may lead to a wanted reference, with its entity's ordinal.
    #[doc(hidden)]
    pub fn authored_fields(self, wanted: Leaf, visit: &mut dyn FnMut(u32, &Field, View<'_, '_>)) {
        let model = &self.catalog.model;
        for group in self.groups() {
            for column in group.columns.iter() {
                let fields =
                    model.components()[column.component()].record.fields.iter().enumerate();
                for (index, field) in
                    fields.filter(|(_, it)| it.shape.can_hold(wanted | Leaf::CONTAINER))
                {
                    for (row, ordinal) in group.ordinals.iter().enumerate() {
                        if !column.is_inherited(row, index) {
                            visit(ordinal.into(), field, column.record(model, row).field(field));
                        }
                    }
                }
            }
        }
    }

    /// Copies one row of a column, with its inherited fields.
    pub(crate) fn read_row(self, column: &ArchivedColumn, row: usize, out: &mut [u8]) {
        out.copy_from_slice(&column.rows[row * out.len()..][..out.len()]);
        self.inherit(column.component(), column.inherited(row), out);
    }

    /// Fills the `fields` of a component from the definition that it names.
    pub(crate) fn inherit(self, component: usize, fields: u64, bytes: &mut [u8]) {
        let component = &self.catalog.model.components()[component];
        let Some(inherits) = component.inherits.as_ref().filter(|_| fields != 0) else { return };
        let record = &component.record;
        let row = inherits.definition(RecordView::new(&self.catalog.model, record, bytes));
        let definition = row.and_then(|row| self.catalog.raw_table(inherits.table).row(row));
        if let Some(definition) = definition {
            inherits.copy(record, definition, bytes, |index| fields >> index & 1 == 1);
        }
    }
}
