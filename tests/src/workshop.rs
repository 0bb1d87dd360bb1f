//! A game that uses every type of the schema language.
#![allow(missing_docs)]

use precast::glam::Quat;
use precast::prelude::*;
use precast::{Level, LevelId, Map, Nested, Pad, Review, SmallList, SmallText, Tagged, Uuid};

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Rarity {
    Common,
    VeryRare,
}

#[derive(Clone, Copy, Definition)]
#[precast(rule = priced_above_parts)]
#[repr(C)]
pub struct Item {
    pub id: Text,
    /// Its name in each language.
    #[precast(length = 1..)]
    pub title: Map<Text>,
    #[precast(default = 0)]
    pub price: u64,
    #[precast(range = 0.0..=100.0, unit = "kg")]
    pub weight: f32,
    #[precast(default = Rarity::Common)]
    pub rarity: Rarity,
    #[precast(default = false)]
    pub fragile: bool,
    #[precast(pattern = "^[A-Z]+$")]
    pub code: Maybe<SmallText<7>>,
    pub _pad: Pad<1>,
    #[precast(unique, default = [])]
    pub parts: List<Def<Item>>,
    #[precast(asset_kind = "image")]
    pub icon: Maybe<Asset>,
    pub _end: Pad<4>,
}

fn priced_above_parts(item: &Item, review: &mut Review) {
    let catalog = review.catalog();
    for (index, &part) in catalog[item.parts].iter().enumerate() {
        if catalog[part].price > item.price {
            review.refuse(
                &format!("parts[{index}]"),
                format_args!("`{}` costs more than the whole", &catalog[catalog[part].id]),
            );
        }
    }
}

#[derive(Clone, Copy, Definition)]
#[precast(camel_case)]
#[repr(C)]
pub struct Shelf {
    #[precast(key)]
    pub shelf_number: i32,
    pub next_shelf: Maybe<Def<Shelf>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[precast(rule = ordered)]
#[repr(C)]
pub struct Interval {
    pub low: i16,
    pub high: i16,
}

fn ordered(interval: &Interval, review: &mut Review) {
    if interval.low > interval.high {
        review.out_of_range(
            "high",
            format_args!("`high` must be at least `low`, which is {}", interval.low),
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[precast(tag = "do")]
pub enum Action {
    Stop,
    Wait {
        ticks: Interval,
    },
    Turn {
        quickly: bool,
        degrees: f64,
    },
    Say(#[precast(name = "words", length = 1..=12)] Text),
    Repeat {
        #[precast(range = 1..10, default = 2)]
        count: u8,
        body: List<Tagged<Action>>,
    },
    Undo {
        action: Nested<Tagged<Action>>,
    },
}

#[derive(Clone, Copy, Component)]
#[precast(transform, required)]
#[repr(C)]
pub struct Place {
    #[precast(default = Quat::IDENTITY)]
    pub rotation: Quat,
    pub position: Vec3,
    pub _pad: Pad<4>,
}

#[derive(Clone, Copy, Component)]
#[precast(name = "robot", inherits = model)]
#[repr(C)]
pub struct Chassis {
    pub model: Maybe<Def<Item>>,
    #[precast(length = 1..)]
    pub title: Map<Text>,
    /// How heavy it is.
    #[precast(range = 0.0..=100.0)]
    pub weight: f32,
    #[precast(default = [])]
    pub program: List<Tagged<Action>>,
    pub friend: Maybe<Link<Chassis>>,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Papers {
    pub home: Maybe<LevelId>,
    #[precast(default = [[0, 0], [0, 0]], range = ..=9)]
    pub pin: [[u8; 2]; 2],
    #[precast(default = [])]
    pub stamps: SmallList<u16, 3>,
    pub serial: Maybe<Uuid>,
    pub _pad: Pad<3>,
}

#[derive(Clone, Copy, Component)]
#[precast(sparse)]
#[repr(C)]
pub struct Label {
    pub text: Text,
    pub see: Maybe<Link<Label>>,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Charge(pub f32);

#[derive(Clone, Copy, Kind)]
#[precast(recipe = charge_up)]
pub struct Robot(pub Place, pub Chassis, pub Papers, pub Charge);

fn charge_up(Robot(_, chassis, _, charge): &mut Robot, _: &Catalog) -> Result<(), Fault> {
    if chassis.weight == 100.0 {
        return Err(Fault::Game("it is too heavy to charge"));
    }
    charge.0 = 2.0 * chassis.weight;
    Ok(())
}

#[derive(Clone, Copy, Kind)]
pub struct Crate(pub Place);

fn has_a_robot(level: Level, review: &mut Review) {
    if level.each::<Chassis>().next().is_none() {
        review.refuse("entities", "this level has no robot");
    }
}

/// Follows every reference, so that a tick reads all that the verifier let through.
fn read_everything(t: &mut Tick) -> Result<(), Fault> {
    fn length(program: &[Tagged<Action>], catalog: &Catalog) -> usize {
        let steps = program.iter().map(|action| match action.get() {
            Action::Say(words) => catalog[words].len(),
            Action::Repeat { body, .. } => length(&catalog[body], catalog),
            Action::Undo { action } => length(&[catalog[action]], catalog),
            _ => 1,
        });
        steps.sum()
    }
    let (robots, others) = t.entities.split::<(&Chassis, &Papers, Option<&Label>, &mut Charge)>();
    for (chassis, papers, label, charge) in robots {
        let friend = chassis.friend.get().map_or(Ok(0.0), |friend| {
            others.get::<Chassis>(friend.entity()).map(|friend| friend.weight)
        })?;
        let parts = chassis.model.get().map_or(0, |model| t.catalog[t.catalog[model].parts].len());
        let text = label.map_or(0, |label| t.catalog[label.text].len())
            + t.catalog.map(chassis.title).iter().count();
        charge.0 += friend
            + (length(&t.catalog[chassis.program], t.catalog) + parts + text + papers.stamps.len())
                as f32;
    }
    Ok(())
}

pub fn game() -> Game {
    Game::new("workshop")
        .kind::<Robot>(2)
        .kind::<Crate>(0)
        .component::<Label>()
        .definition::<Shelf>()
        .mode("night-shift")
        .host_asset("hum", "audio")
        .level_rule(has_a_robot)
        .system(read_everything)
}
