//! Scripted input, for playing a game with no player.

use std::io;
use std::path::Path;

use precast_core::model::{Floats, Integer};
use precast_core::schema::Range;
use precast_core::schema::value::Value;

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

/// In this tick, one player sends an order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ScriptedOrder {
    /// The tick, counted from 0 across levels.
    pub tick: u64,
    /// The player, counted from 0.
    pub player: usize,
    /// The id of its type.
    pub id: String,
    /// Its fields.
    pub value: Value,
    /// The id or the handle of each entity that it lists.
    pub entities: Vec<String>,
}

/// Says why the game would refuse an order.
type CheckOrder<'a> = &'a mut dyn FnMut(&ScriptedOrder) -> Result<(), String>;

/// Reads an input script, in order of ticks. `actions` are each one's name, and whether it is a button.
#[doc(hidden)]
pub fn read_script(
    path: &Path,
    actions: &[(&str, bool)],
    players: usize,
    check_order: CheckOrder<'_>,
) -> io::Result<(Report, Vec<InputChange>, Vec<ScriptedOrder>)> {
    let named = |error| unreadable(path, error);
    let bytes = std::fs::read(path).map_err(named)?;
    let gauge = Gauge::new(Limits::default());
    let mut faults = Faults::new(&gauge);
    let mut changes = Vec::new();
    let mut orders = Vec::new();
    if let Ok(document) =
        parse_json(&path.to_string_lossy(), bytes, usize::MAX, &gauge, &mut faults)
    {
        let reader = Reader::new(&document.source, &mut faults);
        Script {
            reader,
            actions,
            players,
            changes: &mut changes,
            orders: &mut orders,
            check_order,
        }
        .read(document.root());
    }
    changes.sort_by_key(|change| change.tick);
    orders.sort_by_key(|order| order.tick);
    Ok((faults.report(Path::new(""), &gauge), changes, orders))
}

struct Script<'a> {
    reader: Reader<'a>,
    actions: &'a [(&'a str, bool)],
    players: usize,
    changes: &'a mut Vec<InputChange>,
    orders: &'a mut Vec<ScriptedOrder>,
    check_order: CheckOrder<'a>,
}

impl Script<'_> {
    fn read(&mut self, root: Node<'_>) -> Option<()> {
        self.reader
            .expect(root, JsonType::Object, "a script, as an object")
            .filter(|&root| self.reader.version(root, "script"))?;
        let [_, steps] = self.reader.top_fields(root, ["version", "steps"], 2);
        for step in self.reader.items(steps?) {
            let required = if step.get("orders").is_some() { 1 } else { 2 };
            let [tick, set, player, orders] =
                self.reader.fields(step, ["tick", "set", "player", "orders"], required);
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
            for order in
                Vec::from_iter(orders.into_iter().flat_map(|orders| self.reader.items(orders)))
            {
                self.order(order, tick, player);
            }
        }
        Some(())
    }

    fn order(&mut self, node: Node<'_>, tick: u64, player: usize) -> Option<()> {
        let [id, value, listed] = self.reader.fields(node, ["type", "value", "entities"], 1);
        let id = self.reader.string(id?, "the id of an order")?.into_owned();
        let value = value.map_or(Value::Object(Vec::new()), |value| self.reader.value(value));
        let mut entities = Vec::new();
        for entity in
            Vec::from_iter(listed.into_iter().flat_map(|listed| self.reader.items(listed)))
        {
            entities.push(self.reader.string(entity, "an entity's id or handle")?.into_owned());
        }
        let order = ScriptedOrder { tick, player, id, value, entities };
        if let Err(message) = (self.check_order)(&order) {
            return self.reader.fail(node.span(), Code::WrongType, &message, "");
        }
        self.orders.push(order);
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
