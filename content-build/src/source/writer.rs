//! Writes JSON in the canonical style: two spaces of indent and one member a line, so that changing
//! one value changes one line. An array that holds no array or object stays on one line.

use std::io::{self, Write};

use precast_core::model::Model;
use precast_core::schema::value::Value;

use super::tree::{JsonType, Node};

/// Writes a document piece by piece, so that a huge one is never held in memory.
pub(crate) struct JsonWriter<W> {
    out: W,
    depth: usize,
    /// Whether the innermost container has nothing in it yet.
    is_empty: bool,
    is_on_one_line: bool,
}

/// A value's canonical text, ending with a newline.
pub(crate) fn canonical(value: &Value) -> String {
    json_text(|json| json.value(value))
}

/// A value as JSON on one line.
pub(crate) fn one_line(value: &Value) -> String {
    let mut text = json_text(|json| json.on_one_line(true, |json| json.value(value)));
    text.pop();
    text
}

/// The canonical text that `write` writes, ending with a newline.
pub(crate) fn json_text(write: impl FnOnce(&mut JsonWriter<Vec<u8>>) -> io::Result<()>) -> String {
    let mut json = JsonWriter::new(Vec::new());
    write(&mut json).expect("writing to a vector cannot fail");
    String::from_utf8(json.out).expect("JSON is text") + "\n"
}

impl JsonWriter<Vec<u8>> {
    /// How many bytes have been written.
    pub fn position(&self) -> usize {
        self.out.len()
    }
}

impl<W: Write> JsonWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, depth: 0, is_empty: true, is_on_one_line: false }
    }

    pub fn value(&mut self, value: &Value) -> io::Result<()> {
        match value {
            Value::Object(members) => self.object(|json| json.members(members)),
            Value::List(items) => {
                let is_flat =
                    !items.iter().any(|it| matches!(it, Value::List(_) | Value::Object(_)));
                self.on_one_line(is_flat, |json| json.array(items, Self::value))
            }
            Value::Text(text) => Ok(serde_json::to_writer(&mut self.out, text)?),
            Value::Number(number) => Ok(serde_json::to_writer(&mut self.out, number)?),
            Value::Null | Value::Boolean(_) | Value::Integer(_) => write!(self.out, "{value}"),
        }
    }

    /// Writes a number, string, boolean or null that is already JSON text.
    pub fn raw(&mut self, json: &str) -> io::Result<()> {
        self.out.write_all(json.as_bytes())
    }

    /// Writes an array with a line for each item, which `write` writes.
    pub fn array<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.container(["[", "]"], |json| {
            items.into_iter().try_for_each(|item| write(json.next_item()?, item))
        })
    }

    /// Writes an object, with `members` writing each key and its value.
    pub fn object(&mut self, members: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        self.container(["{", "}"], members)
    }

    /// Starts a member of the current object. Its value must be written next.
    pub fn key(&mut self, key: &str) -> io::Result<&mut Self> {
        serde_json::to_writer(&mut self.next_item()?.out, key)?;
        self.raw(": ")?;
        Ok(self)
    }

    pub fn member(&mut self, key: &str, value: impl Into<Value>) -> io::Result<()> {
        self.key(key)?.value(&value.into())
    }

    pub fn members(&mut self, members: &[(impl AsRef<str>, Value)]) -> io::Result<()> {
        members.iter().try_for_each(|(key, value)| self.key(key.as_ref())?.value(value))
    }

    /// If `condition` holds, all that `write` writes stays on the current line.
    pub fn on_one_line(
        &mut self,
        condition: bool,
        write: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let before = self.is_on_one_line;
        self.is_on_one_line |= condition;
        write(self)?;
        self.is_on_one_line = before;
        Ok(())
    }

    fn container(
        &mut self,
        [open, close]: [&str; 2],
        contents: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.raw(open)?;
        self.depth += 1;
        self.is_empty = true;
        contents(self)?;
        self.depth -= 1;
        if !std::mem::take(&mut self.is_empty) {
            self.new_line()?;
        }
        self.raw(close)
    }

    fn next_item(&mut self) -> io::Result<&mut Self> {
        if !std::mem::take(&mut self.is_empty) {
            self.raw(if self.is_on_one_line { ", " } else { "," })?;
        }
        self.new_line()?;
        Ok(self)
    }

    fn new_line(&mut self) -> io::Result<()> {
        if self.is_on_one_line { Ok(()) } else { write!(self.out, "\n{:1$}", "", 2 * self.depth) }
    }

    /// Copies a node of a source file, keeping the spelling of a number or a string. For an array or
    /// an object, `children` are its values in the order wanted, and `write` writes each.
    pub fn copy<'n>(
        &mut self,
        node: Node<'n>,
        children: Vec<Node<'n>>,
        mut write: impl FnMut(&mut Self, Node<'n>) -> io::Result<()>,
    ) -> io::Result<()> {
        match node.json_type() {
            JsonType::Array => {
                let is_flat = !children.iter().any(|child| child.is_container());
                self.on_one_line(is_flat, |json| json.array(children, write))
            }
            JsonType::Object => self.object(|json| {
                children.into_iter().try_for_each(|child| {
                    write(json.key(&child.key().string().unwrap_or_default())?, child)
                })
            }),
            _ => self.raw(node.raw()),
        }
    }

    /// Copies the `$schema` member of a file's root, if it has one.
    pub fn copy_schema_key(&mut self, root: Node<'_>) -> io::Result<()> {
        root.get("$schema").map_or(Ok(()), |value| self.key("$schema")?.raw(value.raw()))
    }
}

/// A value as serde_json would read it. It goes through text, so that an integer beyond 64 bits
/// becomes a float.
#[doc(hidden)]
pub fn json_value(value: &Value) -> serde_json::Value {
    serde_json::from_str(&canonical(value)).unwrap_or_default()
}

/// The contents of `schema.json` for a model.
pub fn schema_json(model: &Model) -> String {
    canonical(&model.schema().to_value())
}
