//! What the contenders in a search for pairs share.

use precast::glam::Vec2;
use precast::{Engine, Rng};
use precast_benches::boxes::Drifting;

pub type Corners = [Vec2; 2];

#[inline(always)]
pub fn corners(it: &Drifting) -> Corners {
    [it.center - it.half_extent, it.center + it.half_extent]
}

/// Boxes that only touch do not.
#[inline(always)]
pub fn overlap(a: Corners, b: Corners) -> bool {
    (a[0].x < b[1].x) & (b[0].x < a[1].x) & (a[0].y < b[1].y) & (b[0].y < a[1].y)
}

pub fn parry_aabb(it: &Drifting) -> parry2d::bounding_volume::Aabb {
    let [min, max] = corners(it).map(|corner| corner.to_array().into());
    parry2d::bounding_volume::Aabb::new(min, max)
}

/// A digest of some pairs that does not depend on their order.
pub fn digest(pairs: impl Iterator<Item = [u32; 2]>) -> u64 {
    let key = |[a, b]: [u32; 2]| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
    pairs.map(|pair| Rng::new(key(pair)).u64() >> 24).sum()
}

pub fn digest_of_contacts(engine: &mut Engine) -> u64 {
    let contacts = engine.world().space().contacts();
    assert!(!contacts.is_empty());
    digest(contacts.iter().map(|pair| [pair.0, pair.1].map(|entity| entity.index() as u32)))
}
