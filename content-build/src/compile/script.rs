//! Scripted input, for playing a game with no player.

use std::io;
use std::path::Path;

use precast_core::model::{Floats, Integer};
use precast_core::schema::Range;

use crate::decode::{floats, integer};
use crate::diagnostics::{Code, Faults, Gauge, Limits, Report, nearest_help, quoted};
use crate::import::parse_json;
use crate::source::{JsonType, Node, Reader, unreadable};

/// From this tick on, one player's action has this value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct InputChange {
    /// The tick, counted from 0 across levels.
    pub tick: u64,
    /// The player, counted from 0.
    pub player: usize,
    /// The index among the actions given to [`read_script`].
    pub action: usize,
    /// The action's value, which for a button is 1 or 0.
    pub value: f32,
}

/// Reads an input script, in order of ticks. `actions` are each one's name, and whether it is a button.
#[doc(hidden)]
pub fn read_script(
    path: &Path,
    actions: &[(&str, bool)],
    players: usize,
) -> io::Result<(Report, Vec<InputChange>)> {
    let named = |error| unreadable(path, error);
    let bytes = std::fs::read(path).map_err(named)?;
    let gauge = Gauge::new(Limits::default());
    let mut faults = Faults::new(&gauge);
    let mut changes = Vec::new();
    if let Ok(document) =
        parse_json(&path.to_string_lossy(), bytes, usize::MAX, &gauge, &mut faults)
    {
        let reader = Reader::new(&document.source, &mut faults);
        Script { reader, actions, players, changes: &mut changes }.read(document.root());
    }
    changes.sort_by_key(|change| change.tick);
    Ok((faults.report(Path::new(""), &gauge), changes))
}

struct Script<'a> {
    reader: Reader<'a>,
    actions: &'a [(&'a str, bool)],
    players: usize,
    changes: &'a mut Vec<InputChange>,
}

impl Script<'_> {
    fn read(&mut self, root: Node<'_>) -> Option<()> {
        self.reader
            .expect(root, JsonType::Object, "a script, as an object")
            .filter(|&root| self.reader.version(root, "script"))?;
        let [_, steps] = self.reader.top_fields(root, ["version", "steps"], 2);
        for step in self.reader.items(steps?) {
            let [tick, set, player] = self.reader.fields(step, ["tick", "set", "player"], 2);
            let mut up_to = |max: i128, size, node: Option<Node<'_>>| {
                integer(&mut self.reader, &Integer { signed: false, min: 0, max }, size, node?)
            };
            let tick = up_to(u64::MAX.into(), 8, tick).unwrap_or(0) as u64;
            let player = up_to(self.players as i128 - 1, 4, player).unwrap_or(0) as usize;
            for (name, value) in set.map(|set| self.reader.entries(set)).unwrap_or_default() {
                if let Some((action, value)) = self.setting(&name, value) {
                    self.changes.push(InputChange { tick, player, action, value });
                }
            }
        }
        Some(())
    }

    fn setting(&mut self, name: &str, node: Node<'_>) -> Option<(usize, f32)> {
        let Some(action) = self.actions.iter().position(|action| action.0 == name) else {
            let help = match self.actions {
                [] => "this game names no actions".into(),
                actions => nearest_help(name, actions.iter().map(|action| action.0)),
            };
            let message = format!("unknown action {}", quoted(name));
            return self.reader.fail(node.key().span(), Code::UnknownField, &message, &help);
        };
        if self.actions[action].1 {
            return Some((action, self.reader.boolean(node)?.into()));
        }

        let range = Range { min: Some((-1).into()), max: Some(1.into()), ..Range::default() };
        let [value, ..] = floats(&mut self.reader, &Floats::new(1, 32, &range), node)?;
        Some((action, value as f32))
    }
}
