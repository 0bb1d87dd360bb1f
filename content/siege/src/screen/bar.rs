//! The bars along the top and the bottom: the stock, the next wave, the buttons, and a hint of what to do next.

use precast::World;
use precast::prelude::*;
use precast_cli::Canvas;

use super::state::{BAD, FAINT, GOLD, GOOD, INK, PANEL, Screen};
use crate::balance::{Breed, Design, Goods};
use crate::buildings::Stock;
use crate::orders::{Tasks, Train};
use crate::parts::*;
use crate::waves::{self, Wave, WavesSent};

/// In pixels.
const TOP: f32 = 32.0;
const BOTTOM: f32 = 96.0;
const KEYS: &str =
    "Drag: select   Right click: order   Shift: queue   Ctrl: retreat   WASD: look   Wheel: zoom";

pub(super) fn is_on_field(canvas: &Canvas) -> bool {
    let (at, size) = (canvas.pointer(), canvas.view().max);
    at.x < size.x && (BOTTOM..size.y - TOP).contains(&at.y)
}

struct Button {
    name: String,
    sprite: Asset,
    cost: Goods,
    /// The unit that it trains. Any other button places the building of its name.
    breed: Option<Def<Breed>>,
    /// Why it cannot be used now.
    refusal: Option<&'static str>,
}

/// A button for each thing that content gives a way to make, so that a mod's are there too.
fn buttons(world: &World) -> Vec<Button> {
    let (catalog, entities, stock) =
        (world.revision(), world.entities(), world.resources().get::<Stock>().0);
    let button = |id: Text, sprite, cost, breed| {
        let refusal = stock.less(cost).is_none().then_some("Gather more wood or stone first");
        Button { name: catalog[id].into(), sprite, cost, breed, refusal }
    };
    let designs = catalog.table::<Design>().iter();
    let designs =
        designs.filter_map(|(_, it)| Some(button(it.id, it.sprite, it.cost.get()?, None)));
    let breeds = catalog.table::<Breed>().iter().filter_map(|(breed, it)| {
        let hall = it.trained_at.get()?;
        let stands = entities
            .read::<(&Building, OfKind<Hall>)>()
            .into_iter()
            .any(|(it, ())| it.design == hall);
        let button = button(it.id, it.sprite, it.cost, Some(breed));
        Some(if stands {
            button
        } else {
            Button { refusal: Some("Build a barracks first"), ..button }
        })
    });
    let mut all = Vec::from_iter(designs.chain(breeds));
    all.sort_by_key(|button| (button.breed.is_some(), button.cost.total()));
    all
}

impl Screen {
    pub(super) fn show_bars(&mut self, engine: &mut Engine, canvas: &mut Canvas) {
        let size = canvas.view().max;
        canvas.rect(Vec2::new(size.x, BOTTOM) / 2.0, Vec2::new(size.x, BOTTOM) / 2.0, PANEL);
        canvas.label(Vec2::new(size.x / 2.0, 12.0), KEYS, FAINT);
        let buttons = buttons(engine.world());
        let width = size.x / buttons.len().max(6) as f32;
        for (number, button) in buttons.into_iter().enumerate() {
            let center = Vec2::new(width * (number as f32 + 0.5), 58.0);
            self.button(
                engine,
                canvas,
                button,
                number + 1,
                [center, Vec2::new(width / 2.0 - 4.0, 32.0)],
            );
        }

        let world = engine.world();
        status(world, canvas);
        self.notice.take_if(|(_, age)| *age > 2.0);
        self.notice.iter_mut().for_each(|(_, age)| *age += canvas.elapsed());
        let hint = self
            .notice
            .map(|(text, _)| (text, BAD))
            .or_else(|| Some((self.hint(world, canvas.player())?, GOLD)));
        if let Some((text, colour)) = hint {
            let center = Vec2::new(size.x / 2.0, BOTTOM + 22.0);
            canvas.rect(center, Vec2::new(3.5 * text.len() as f32 + 14.0, 14.0), PANEL);
            canvas.label(center, text, colour);
        }
        match waves::outcome(world) {
            Some(true) => canvas.caption(&["The keep stands. You have won!", "Esc, then Restart"]),
            Some(false) => canvas.caption(&["The keep has fallen", "Esc, then Restart"]),
            None => {}
        }
    }

    fn button(
        &mut self,
        engine: &mut Engine,
        canvas: &mut Canvas,
        button: Button,
        key: usize,
        [center, half]: [Vec2; 2],
    ) {
        let is_under_pointer = (canvas.pointer() - center).abs().cmplt(half).all();
        canvas.rect(center, half, if is_under_pointer { 0x38415aff } else { 0x262d3fff });
        if button.breed.is_none() && self.tool.as_ref() == Some(&button.name) {
            canvas.outline(center, half, GOLD);
        }
        canvas.sprite(
            engine.world().prepared(button.sprite),
            center - Vec2::new(half.x - 22.0, 10.0),
            Vec2::splat(16.0),
            false,
        );
        let text = center + 18.0 * Vec2::X;
        canvas.label(
            center + 20.0 * Vec2::Y,
            &format!("{key} {}", button.name),
            if button.refusal.is_some() { FAINT } else { INK },
        );
        let costs = [(button.cost.wood, "wood"), (button.cost.stone, "stone")]
            .into_iter()
            .filter(|it| it.0 > 0);
        for (line, (amount, good)) in costs.enumerate() {
            canvas.label(
                text - Vec2::Y * (2.0 + 15.0 * line as f32),
                &format!("{amount} {good}"),
                FAINT,
            );
        }

        if !(is_under_pointer && canvas.pressed("MouseLeft")
            || canvas.pressed(&format!("Digit{key}")))
        {
            return;
        }
        match (button.refusal, button.breed) {
            (Some(refusal), _) => self.notice = Some((refusal, 0.0)),
            (None, Some(breed)) => self.give(engine, canvas, Train { breed }, &[]),
            (None, None) => self.tool = Some(button.name),
        }
    }

    /// The first thing that the player has yet to do.
    fn hint(&self, world: &World, player: usize) -> Option<&'static str> {
        (world.mode() == Some("waves") && waves::outcome(world).is_none()).then_some(())?;
        let entities = world.entities();
        let workers = entities.read::<(&Owner, Items<Tasks>, With<Load>)>().into_iter();
        let idle = Vec::from_iter(
            workers.filter(|it| usize::from(it.0.player) == player).map(|it| it.1.is_empty()),
        );
        let is_early = world.resources().get::<WavesSent>().0 < 3;
        let hints = [
            (self.tool.is_some(), "Click to place it, or drag for a row. A right click cancels"),
            (idle.is_empty(), "Train a worker with the button below"),
            (
                idle.contains(&true) && self.selection.is_empty(),
                "Drag a box round your idle workers",
            ),
            (!idle.contains(&false), "Right-click a tree or a rock to gather from it"),
            (
                is_early && entities.read::<OfKind<Tower>>().count() < 2,
                "Build towers near the keep, and walls in front of them",
            ),
            (is_early && idle.len() < 8, "Train more workers, to gather faster"),
            (
                is_early && entities.read::<OfKind<Hall>>().count() < 2,
                "Build a barracks, to train soldiers",
            ),
        ];
        hints.into_iter().find(|&(holds, _)| holds).map(|(_, hint)| hint)
    }
}

fn status(world: &World, canvas: &mut Canvas) {
    let (size, catalog, entities) = (canvas.view().max, world.revision(), world.entities());
    let line = |x: f32| Vec2::new(x, size.y - TOP / 2.0);
    canvas.rect(line(size.x / 2.0), Vec2::new(size.x, TOP) / 2.0, PANEL);
    let Goods { wood, stone } = world.resources().get::<Stock>().0;
    canvas.label(line(60.0), &format!("Wood {wood}"), 0xe0a868ff);
    canvas.label(line(160.0), &format!("Stone {stone}"), INK);
    let keep = waves::keep(&entities, catalog).map_or(0.0, |(_, left)| left);
    canvas.label(
        line(265.0),
        &format!("Keep {:.0}%", 100.0 * keep),
        if keep < 0.5 { BAD } else { GOOD },
    );
    canvas.label(line(375.0), &format!("Raiders {}", entities.read::<Raiders>().count()), BAD);

    let sent = world.resources().get::<WavesSent>();
    let Some(wave) = waves::next(catalog, sent).filter(|_| world.mode() == Some("waves")) else {
        return;
    };
    let mut edges =
        Vec::from_iter(catalog[wave.bands].iter().map(|band| format!("{:?}", band.from)));
    edges.sort();
    edges.dedup();
    let seconds = (wave.at - world.time().as_secs_f32()).ceil() as u32;
    let (number, waves) = (sent.0 + 1, catalog.table::<Wave>().iter().len());
    let text = format!(
        "Wave {number} of {waves} in {}:{:02}, from the {}",
        seconds / 60,
        seconds % 60,
        edges.join(", ")
    );
    canvas.label(line((size.x + 430.0) / 2.0), &text, if seconds <= 10 { BAD } else { GOLD });
}
