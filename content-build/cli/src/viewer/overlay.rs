//! The side bar of tick times and pool usage.

use std::collections::VecDeque;
use std::time::Duration;

use macroquad::prelude::{self as quad, KeyCode};
use precast::{Engine, Pool};

use crate::canvas::panels::{ACCENT, FAINT, INK, color, width_of, write};
use crate::output::{grouped, size};

const WIDTH: f32 = 280.0;
const PADDING: f32 = 20.0;
const INNER: f32 = WIDTH - 2.0 * PADDING;
const FRAMES: usize = 120;
const GOOD: u32 = 0x06d6a0ff;

#[derive(Default)]
pub(super) struct Overlay {
    is_hidden: bool,
    /// The mean time of a tick, in each of the last frames that had any.
    times: VecDeque<Duration>,
}

impl Overlay {
    /// Records the time that a frame of this many ticks took, and handles the key that hides the bar.
    pub fn note(&mut self, ticks: u32, time: Duration) {
        self.is_hidden ^= quad::is_key_pressed(KeyCode::F3);
        self.times.extend(time.checked_div(ticks));
        self.times.drain(..self.times.len().saturating_sub(FRAMES));
    }

    pub fn width(&self) -> f32 {
        if self.is_hidden { 0.0 } else { WIDTH }
    }

    pub fn draw(&self, engine: &Engine) {
        if self.is_hidden {
            return;
        }
        let world = engine.world();
        let left = quad::screen_width() - WIDTH;
        let mut pen = Pen { left: left + PADDING, y: 44.0 };
        quad::draw_rectangle(left, 0.0, WIDTH, quad::screen_height(), color(0x141822ff));
        write(&format!("{:.17}", world.level().name()), pen.left, pen.y, 32, INK);
        pen.y += 10.0;
        pen.row("entities", &grouped(world.living()));
        pen.row("memory", &size(engine.memory()));
        engine.probes().for_each(|(name, value)| pen.row(name, &value.to_string()));

        pen.heading("TICK");
        let mut sorted = Vec::from_iter(self.times.iter().copied());
        sorted.sort_unstable();
        let [median, worst] = [sorted.get(sorted.len() / 2), sorted.last()]
            .map(|time| time.copied().unwrap_or_default());
        pen.y += 52.0;
        for (index, time) in self.times.iter().enumerate() {
            let height = 1.0 + 40.0 * time.div_duration_f32(worst.max(Duration::from_nanos(1)));
            let step = INNER / FRAMES as f32;
            let x = pen.left + step * index as f32;
            quad::draw_rectangle(x, pen.y - height, step, height, color(GOOD));
        }
        pen.row("median", &short(median));
        pen.row("worst", &short(worst));

        pen.heading("SYSTEMS");
        world.timings().iter().for_each(|timing| {
            // Its module tells a system from others of its name.
            let name = timing
                .name
                .rmatch_indices("::")
                .nth(1)
                .map_or(timing.name, |(at, _)| &timing.name[at + 2..]);
            pen.row(name, &short(timing.last))
        });

        pen.heading("POOLS, MOST USED");
        for usage in engine.usage().filter(|usage| usage.high_water > 0) {
            let name = match usage.pool {
                Pool::Kind(id) => id.to_owned(),
                pool => pool.to_string().replace('`', ""),
            };
            let used = format!("{}/{}", grouped(usage.high_water), grouped(usage.capacity));
            pen.row(name.rsplit("::").next().unwrap_or_default(), &used);
            let rgba = if usage.dropped > 0 { ACCENT } else { GOOD };
            pen.bar(usage.high_water as f32 / usage.capacity as f32, rgba);
        }
        pen.y = pen.y.max(quad::screen_height() - 36.0);
        pen.row("Esc pauses, F3 hides this", "");
    }
}

fn short(time: Duration) -> String {
    let micros = time.as_secs_f64() * 1e6;
    if micros < 1000.0 { format!("{micros:.1} us") } else { format!("{:.2} ms", micros / 1e3) }
}

/// Writes lines down the side bar.
struct Pen {
    left: f32,
    /// The last line's baseline.
    y: f32,
}

impl Pen {
    fn heading(&mut self, text: &str) {
        self.y += 32.0;
        write(text, self.left, self.y, 16, ACCENT);
    }

    /// Writes a name at the left and a value at the right. The name is cut short if they do not both fit.
    fn row(&mut self, name: &str, value: &str) {
        let width = width_of(value, 16);
        let characters = ((INNER - width) / width_of("m", 16)) as usize;
        self.y += 18.0;
        write(&format!("{name:.0$}", characters.saturating_sub(1)), self.left, self.y, 16, FAINT);
        write(value, self.left + INNER - width, self.y, 16, INK);
    }

    fn bar(&mut self, fraction: f32, rgba: u32) {
        self.y += 7.0;
        quad::draw_rectangle(self.left, self.y - 2.0, INNER, 3.0, color(0x2a3040ff));
        quad::draw_rectangle(self.left, self.y - 2.0, INNER * fraction.min(1.0), 3.0, color(rgba));
    }
}
