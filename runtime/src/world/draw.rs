//! Turns a world into a list for a renderer, which reads it and never writes back.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use precast_core::catalog::Camera;
use precast_core::fault::{Full, OutOfMemory, Pool, Usage};
use precast_core::memory::budget::Budget;
use precast_core::memory::{AnyVec, ItemType, Region, try_vec};
use precast_core::model::undeclared;
use precast_core::schema::plain::{Asset, Component};
use precast_core::storage::{Fetch, Previous};

use super::World;
use super::content::{AssetId, WorldContent};
use crate::content::{Lease, Revision};

/// A component that can be drawn between two ticks.
pub trait Interpolate: Component {
    /// The value `alpha` of the way from `self` to `next`, where `alpha` is from 0 to 1.
    fn interpolate(&self, next: &Self, alpha: f32) -> Self;
}

/// What a game's extraction works with.
#[non_exhaustive]
pub struct Draw<'a, I> {
    /// The world, as of the last tick.
    pub world: &'a World,
    /// How far the picture is from the tick before to the last one, from 0 to 1.
    pub alpha: f32,
    items: &'a mut AnyVec,
    dropped: &'a mut u64,
    item: PhantomData<I>,
}

impl<I: 'static> Draw<'_, I> {
    /// Adds an item. A full list drops it and counts that.
    #[inline]
    pub fn push(&mut self, item: I) {
        *self.dropped += u64::from(!self.items.push(item));
    }

    /// Adds an item for each entity that has a `T` and matches `Q`, in order. `item` is given the `T`
    /// interpolated; an entity that has just been spawned or snapped is where it is.
    #[track_caller]
    pub fn each<T: Interpolate, Q: Fetch>(&mut self, mut item: impl FnMut(T, Q::Item<'_>) -> I) {
        if !self.world.plan.spec.interpolated.contains(&T::ID) {
            undeclared::<T>("interpolate::<T>()");
        }
        let entities = self.world.entities();
        let alpha = self.alpha;
        entities.read::<(Previous<T>, &T, Q)>().for_each(|(previous, current, rest)| {
            let blended =
                previous.map_or(*current, |previous| previous.interpolate(current, alpha));
            self.push(item(blended, rest));
        });
    }
}

type Extract = dyn Fn(&World, f32, &mut AnyVec, &mut u64) + Send + Sync;

#[derive(Clone)]
pub(crate) struct DrawSpec {
    ty: TypeId,
    pub size: usize,
    /// How many items a list can hold beyond one for each entity and static box.
    extra: usize,
    wrap: fn(Region) -> AnyVec,
    extract: Arc<Extract>,
}

impl DrawSpec {
    pub fn new<I: Copy + Send + Sync + 'static>(
        extra: usize,
        extract: impl Fn(&mut Draw<'_, I>) + Send + Sync + 'static,
    ) -> Self {
        let extract = move |world: &World, alpha, items: &mut AnyVec, dropped: &mut u64| {
            extract(&mut Draw { world, alpha, items, dropped, item: PhantomData });
        };
        Self {
            ty: TypeId::of::<I>(),
            size: size_of::<I>(),
            extra,
            wrap: |region| AnyVec::new(ItemType::of::<I>(), region),
            extract: Arc::new(extract),
        }
    }
}

/// The memory of one world's draw lists. It outlives the world for as long as the host holds any list.
pub(crate) struct DrawBuffers {
    lists: Vec<Lease<AnyVec>>,
    pub usage: Usage<'static>,
    pub bytes: usize,
}

impl Default for DrawBuffers {
    fn default() -> Self {
        Self { lists: Vec::new(), usage: Usage::new(Pool::DrawItems, 0, 0), bytes: 0 }
    }
}

impl DrawBuffers {
    pub async fn new(world: &World, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let limits = &world.plan.limits;
        let before = budget.reserved();
        let Some(spec) = world.plan.spec.draw.as_ref().filter(|_| limits.draw_lists > 0) else {
            return Ok(Self::default());
        };
        let usual = (world.slots() + world.level().boxes().len()).saturating_add(spec.extra);
        let capacity = limits.draw_items.unwrap_or(usual);
        let mut lists = try_vec(limits.draw_lists)?;
        for _ in 0..limits.draw_lists {
            let region = Region::within(capacity.saturating_mul(spec.size), budget).await?;
            lists.push(Lease::new((spec.wrap)(region))?);
        }
        let usage = Usage::new(Pool::DrawItems, 0, capacity);
        Ok(Self { lists, usage, bytes: budget.reserved() - before })
    }

    /// Whether the host holds none of the lists.
    pub fn are_free(&mut self) -> bool {
        self.lists.iter_mut().all(Lease::is_last)
    }

    /// Fills a list that the host does not hold.
    #[track_caller]
    pub fn extract<I: 'static>(&mut self, world: &World, alpha: f32) -> Result<DrawList<I>, Full> {
        let Some(spec) = world.plan.spec.draw.as_ref().filter(|spec| spec.ty == TypeId::of::<I>())
        else {
            panic!("the game does not draw `{}`; add `.draw(...)` to its `Game`", type_name::<I>())
        };
        for list in &mut self.lists {
            let Some(items) = list.get_mut() else { continue };
            items.truncate(0);
            (spec.extract)(world, alpha, items, &mut self.usage.dropped);
            self.usage.high_water = self.usage.high_water.max(items.count());
            let camera = world.play().camera_at(alpha);
            let content = world.content.clone();
            return Ok(DrawList { items: list.clone(), content, camera, item: PhantomData });
        }
        Err(Full::new(Pool::DrawLists, self.lists.len()))
    }
}

/// One picture of a world. It dereferences to its items.
///
/// It keeps its revision and its prepared assets for as long as it is held, on any thread, though the
/// world be replaced. Dropping it frees nothing while the engine lives: `maintain` does that.
#[derive(Clone)]
pub struct DrawList<I> {
    items: Lease<AnyVec>,
    content: Lease<WorldContent>,
    camera: Camera,
    item: PhantomData<I>,
}

impl<I> DrawList<I> {
    /// The camera, interpolated.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// The content that its items' text, definitions and assets belong to.
    pub fn revision(&self) -> &Revision {
        &self.content.revision
    }

    /// As [`World::prepared`], for the world that it shows.
    pub fn prepared(&self, asset: Asset) -> Option<AssetId> {
        self.content.prepared(asset)
    }
}

impl<I: 'static> Deref for DrawList<I> {
    type Target = [I];
    fn deref(&self) -> &[I] {
        self.items.items()
    }
}
