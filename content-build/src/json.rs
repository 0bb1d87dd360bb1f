//! The canonical form of JSON: two spaces of indent and one member a line, so that changing one
//! value changes one line. An array of single values stays on its line.

use std::borrow::Cow;
use std::io::{self, Write};

use precast_core::schema::value::Value;

use crate::source::{Node, Sort};

/// Writes a document piece by piece, so that a huge one is never held as values.
pub(crate) struct JsonWriter<W> {
    out: W,
    /// The closing bracket of each open container.
    open: Vec<u8>,
    /// Whether the innermost has nothing in it yet.
    empty: bool,
    after_key: bool,
}

/// A value's canonical text, ending with a newline.
pub(crate) fn canonical(value: &Value) -> String {
    text(|writer| writer.value(value))
}

/// What `write` writes, ending with a newline.
pub(crate) fn text(write: impl FnOnce(&mut JsonWriter<&mut Vec<u8>>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut JsonWriter::new(&mut bytes)).expect("writing to a vector cannot fail");
    bytes.push(b'\n');
    String::from_utf8(bytes).expect("JSON is text")
}

impl<W: Write> JsonWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, open: Vec::new(), empty: true, after_key: false }
    }

    fn new_line(&mut self) -> io::Result<()> {
        write!(self.out, "\n{:1$}", "", 2 * self.open.len())
    }

    fn separate(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.after_key) || self.open.is_empty() {
            return Ok(());
        }
        if !std::mem::take(&mut self.empty) {
            self.out.write_all(b",")?;
        }
        self.new_line()
    }

    /// Opens a container with `{` or `[`.
    pub fn open(&mut self, bracket: u8) -> io::Result<()> {
        self.separate()?;
        self.open.push(if bracket == b'{' { b'}' } else { b']' });
        self.empty = true;
        self.out.write_all(&[bracket])
    }

    pub fn close(&mut self) -> io::Result<()> {
        let bracket = self.open.pop();
        if !std::mem::take(&mut self.empty) {
            self.new_line()?;
        }
        self.out.write_all(bracket.as_slice())
    }

    pub fn key(&mut self, key: &str) -> io::Result<&mut Self> {
        self.separate()?;
        serde_json::to_writer(&mut self.out, key)?;
        self.out.write_all(b": ")?;
        self.after_key = true;
        Ok(self)
    }

    /// Writes JSON text as it is.
    pub fn raw(&mut self, json: &str) -> io::Result<()> {
        self.separate()?;
        self.out.write_all(json.as_bytes())
    }

    /// Writes a single value, or an array of them on one line, each as `spell` gives it. `None` for anything else.
    pub fn flat<'n>(
        &mut self,
        node: Node<'n>,
        spell: impl Fn(Node<'n>) -> Cow<'n, str>,
    ) -> Option<io::Result<()>> {
        let is_single = |node: Node<'_>| !matches!(node.sort(), Sort::Array | Sort::Object);
        if node.sort() == Sort::Array && node.items().all(is_single) {
            return Some(
                self.raw(&format!("[{}]", Vec::from_iter(node.items().map(spell)).join(", "))),
            );
        }
        is_single(node).then(|| self.raw(&spell(node)))
    }

    pub fn members<K: AsRef<str>>(&mut self, members: &[(K, Value)]) -> io::Result<()> {
        members.iter().try_for_each(|(key, value)| self.key(key.as_ref())?.value(value))
    }

    pub fn value(&mut self, value: &Value) -> io::Result<()> {
        match value {
            Value::Object(members) => {
                self.open(b'{')?;
                self.members(members)?;
                self.close()
            }
            Value::List(items)
                if items.iter().any(|item| matches!(item, Value::List(_) | Value::Object(_))) =>
            {
                self.open(b'[')?;
                items.iter().try_for_each(|item| self.value(item))?;
                self.close()
            }
            _ => {
                self.separate()?;
                self.inline(value)
            }
        }
    }

    fn inline(&mut self, value: &Value) -> io::Result<()> {
        match value {
            Value::Text(text) => Ok(serde_json::to_writer(&mut self.out, text)?),
            Value::Number(number) => Ok(serde_json::to_writer(&mut self.out, number)?),
            Value::List(items) => {
                self.out.write_all(b"[")?;
                for (index, item) in items.iter().enumerate() {
                    self.out.write_all(if index == 0 { b"" } else { b", " })?;
                    self.inline(item)?;
                }
                self.out.write_all(b"]")
            }
            _ => write!(self.out, "{value}"),
        }
    }
}

#[doc(hidden)]
pub fn json_value(value: &Value) -> serde_json::Value {
    serde_json::from_str(&canonical(value)).unwrap_or_default()
}

/// The contents of `schema.json` for a model.
pub fn schema_json(model: &precast_core::model::Model) -> String {
    canonical(&model.schema().to_value())
}
