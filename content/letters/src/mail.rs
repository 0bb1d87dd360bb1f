//! The letters file, and how it is joined to the maps.

use precast::prelude::*;
use precast::{Edit, Level, Pad, Review};

use crate::map::GRID;
use crate::place::Place;

/// What a letter makes the player feel.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Mood {
    /// Breaks blocks.
    Angry,
    /// Jumps again in the air.
    Inspired,
    /// Passes through veils, for a while.
    Sad,
}

/// One letter. Its text stays in the pack.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Letter {
    /// Unique in its level.
    pub id: Text,
    /// Its column and row in the map, from 0 at the top left.
    pub pos: Vec2,
    /// What it says.
    pub content: Text,
    /// What it makes the player feel.
    pub mood: Mood,
    _pad: Pad<3>,
    /// What the player answers.
    pub response: Text,
}

/// The letters of one level.
#[derive(Clone, Copy, Definition)]
#[precast(rule = check_mail)]
#[repr(C)]
pub struct Mail {
    #[precast(key)]
    level_id: u32,
    letters: List<Letter>,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Enclosed(pub Maybe<Letter>);

#[derive(Clone, Copy, Kind)]
pub struct Envelope(Place, Enclosed);

/// The letter to show: the last one collected in this level.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Reading(pub Maybe<Letter>);

/// What outlasts a level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
pub struct Diary {
    /// How many letters have been collected.
    pub letters: u16,
    /// How often an enemy has sent the player back.
    pub setbacks: u8,
    /// Whether the player has reached the last door.
    pub finished: bool,
}

fn mail_of(level: Level<'_>) -> Option<Def<Mail>> {
    level.catalog().table::<Mail>().find(level.name().parse::<u32>().ok()?)
}

pub fn letters_of(level: Level<'_>) -> &[Letter] {
    let catalog = level.catalog();
    mail_of(level).map_or(&[], |mail| &catalog[catalog[mail].letters])
}

/// Spawns an envelope for each letter of the level.
pub fn deliver(world: &mut Edit) -> Result<(), Fault> {
    let Some(grid) = world.level.grid(GRID) else { return Ok(()) };
    for &letter in letters_of(world.level) {
        let from_origin = Vec2::new(letter.pos.x + 0.5, grid.height() as f32 - letter.pos.y - 0.5);
        let place = Place { position: grid.origin() + from_origin };
        world.commands.spawn(Envelope(place, Enclosed(Maybe::some(letter))))?;
    }
    Ok(())
}

fn check_mail(mail: &Mail, review: &mut Review) {
    let catalog = review.catalog();
    let id = mail.level_id;
    if catalog.find_level(&id.to_string()).is_none() {
        review.refuse("level_id", format_args!("there is no level `{id}` for these letters"));
    }
    let mut seen = std::collections::BTreeSet::new();
    for (index, letter) in catalog[mail.letters].iter().enumerate() {
        if !seen.insert(&catalog[letter.id]) {
            review.refuse(
                &format!("letters[{index}].id"),
                "another letter of this level has this id",
            );
        }
    }
}

pub fn check_positions(level: Level, review: &mut Review) {
    let Some((mail, grid)) = mail_of(level).zip(level.grid(GRID)) else { return };
    let (columns, rows) = (grid.width(), grid.height());
    for (index, Letter { pos, .. }) in letters_of(level).iter().enumerate() {
        if pos.min_element() < 0.0 || pos.x >= columns as f32 || pos.y >= rows as f32 {
            review.refuse_definition(
                mail,
                &format!("letters[{index}].pos"),
                format_args!(
                    "this is outside the map, which has {columns} columns and {rows} rows"
                ),
            );
        }
    }
}
