//! Timers, checked against a sorted list.

use precast::TimerId;
use precast::prelude::*;
use precast_tests::voyage::{self, Bell};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn timers_fire_as_a_sorted_list_would(script in prop::collection::vec((0u8..4, 0u32..9), 1..120)) {
        let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default().threads(1).timers::<Bell>(12));
        // A timer is its due tick, id, period and value. The game itself has set the first.
        let mut model = vec![(3, TimerId::default(), 3, 0)];
        for (value, (action, ticks)) in (1..).zip(script) {
            let now = engine.world().ticks() as u32;
            if action < 2 {
                let set = engine.edit(|world| Ok(if action == 0 { world.timers.after(ticks, Bell(value)) } else { world.timers.every(ticks, Bell(value)) }));
                prop_assert_eq!(set.unwrap().is_ok(), model.len() < 12);
                model.extend(set.unwrap().map(|id| (now + ticks.max(1), id, u32::from(action) * ticks.max(1), value)));
            } else if let Some(&(due, id, _, value)) = model.get(ticks as usize).filter(|timer| action == 2 && timer.3 != 0) {
                prop_assert_eq!(engine.world().timers().remaining::<Bell>(id), Some(due - now));
                prop_assert_eq!(engine.edit(|world| Ok([(); 2].map(|()| world.timers.cancel(id)))), Ok([Some(Bell(value)), None]));
                model.remove(ticks as usize);
            } else {
                engine.step(&[]).unwrap();
                model.sort();
                let due = Vec::from_iter(model.iter().filter(|timer| timer.0 == now + 1).map(|timer| Bell(timer.3)));
                prop_assert_eq!(engine.world().events::<Bell>(), due);
                model.iter_mut().filter(|timer| timer.0 == now + 1).for_each(|timer| timer.0 += timer.2);
                model.retain(|timer| timer.0 > now + 1);
            }
        }
    }
}
