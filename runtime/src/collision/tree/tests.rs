//! A tree, checked against a list as items come and go.

use std::collections::BTreeMap;

use glam::Vec2;
use precast_core::determinism::simd::Simd;
use precast_core::memory::budget::{Budget, finish};
use precast_core::schema::plain::random::Rng;

use super::{Entry, Tree};
use crate::collision::shape::Aabb;
use crate::collision::sort::SortKeys;

const ITEMS: usize = 4000;

fn entry(rng: &mut Rng, item: usize) -> Entry {
    let aabb = Aabb::around((rng.in_disc() * 100.0).round(), (rng.in_disc().abs() * 3.0).round());
    Entry { aabb, tags: 1 << rng.below(3), item: item as u32 }
}

#[test]
fn a_tree_finds_what_a_list_does_and_keeps_room_while_it_fills_empties_and_is_rebuilt() {
    let budget = &mut Budget::unlimited();
    let mut tree = finish(Tree::new(ITEMS, ITEMS, budget)).unwrap();
    let keys = &mut finish(SortKeys::new(ITEMS, budget)).unwrap();
    let mut list = BTreeMap::new();
    let rng = &mut Rng::new(1);
    for (round, share) in [80, 80, 10, 70, 70, 1, 0, 0, 0, 0, 60, 75].into_iter().enumerate() {
        for item in Vec::from_iter((0..3 * ITEMS).map(|_| rng.below(ITEMS as u32) as usize)) {
            list.remove(&item).into_iter().for_each(|_| tree.remove(item));
            if rng.below(100) < share {
                assert!(tree.has_room(1), "{} items", tree.len());
                tree.insert(*list.entry(item).or_insert(entry(rng, item)));
            }
        }
        if round % 4 == 3 {
            keys.keys.iter_mut().zip(list.keys()).for_each(|(key, &item)| *key = item as u64);
            finish(tree.build(list.len(), |item| list[&item], keys, budget));
        }
        assert!(tree.len() == list.len() && list.iter().all(|(&item, &it)| tree.get(item).is(it)));
        let all =
            Entry { aabb: Aabb { min: Vec2::NEG_INFINITY, max: Vec2::INFINITY }, tags: 7, item: 0 };
        let probes = Vec::from_iter([all].into_iter().chain((1..200).map(|at| entry(rng, at))));
        let [mut expected, mut near, mut paired] = [(); 3].map(|()| Vec::new());
        for probe in &probes {
            let met =
                list.values().filter(|it| it.tags & probe.tags != 0 && it.aabb.touches(probe.aabb));
            expected.extend(met.map(|it| [probe.item, it.item]));
            tree.near(probe.aabb, probe.tags, &mut |it| near.push([probe.item, it.item]));
        }
        if !list.is_empty() {
            let Ok(()) = tree.pairs(probes.into_iter(), Simd::detect(round % 2 == 0), |pairs| {
                paired.extend(pairs);
                Ok::<_, std::convert::Infallible>(())
            });
        }
        [&mut near, &mut paired].into_iter().for_each(|pairs| pairs.sort_unstable());
        assert!(near == expected && paired == expected, "round {round}");
    }
}
