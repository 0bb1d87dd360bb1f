//! JSON that an importer generates, in which each part remembers where it came from.

use std::io;

use precast_core::schema::value::Value;

use crate::diagnostics::{Fault, Faults, Gauge, Limit, LocatedText, Origins, Place, Source};
use crate::source::{Document, JsonWriter, UnusableFile, json_text};

/// A JSON value, and the place in an imported file where its faults are reported.
pub(super) struct Generated {
    pub origin: Place,
    pub json: Json,
}

pub(super) enum Json {
    /// A value whose parts all have the same origin.
    Value(Value),
    List(Vec<Generated>),
    Object(Vec<Member>),
}

pub(super) type Member = (LocatedText, Generated);

type Writer = JsonWriter<Vec<u8>>;

impl Generated {
    pub fn value(origin: &Place, value: impl Into<Value>) -> Self {
        Self { origin: origin.clone(), json: Json::Value(value.into()) }
    }

    pub fn list(origin: &Place, items: impl IntoIterator<Item = Self>) -> Self {
        Self { origin: origin.clone(), json: Json::List(items.into_iter().collect()) }
    }

    pub fn object(origin: &Place, members: Vec<Member>) -> Self {
        Self { origin: origin.clone(), json: Json::Object(members) }
    }

    /// Makes it a member of an object, under a key with the same origin.
    pub fn keyed(self, key: &str) -> Member {
        (LocatedText { text: key.into(), place: self.origin.clone() }, self)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.json, Json::Value(Value::Null))
    }

    pub fn write(&self, json: &mut Writer, origins: &mut Origins) -> io::Result<()> {
        origins.start_part(json.position(), &self.origin);
        match &self.json {
            Json::Value(value) => json.value(value),
            Json::List(items) => json.array(items, |json, item| item.write(json, origins)),
            Json::Object(members) => json.object(|json| write_members(members, json, origins)),
        }
    }
}

pub(super) fn write_members(
    members: &[Member],
    json: &mut Writer,
    origins: &mut Origins,
) -> io::Result<()> {
    members.iter().try_for_each(|(key, value)| {
        origins.start_part(json.position(), &key.place);
        value.write(json.key(&key.text)?, origins)
    })
}

/// The text of a generated document, and its origins.
pub(super) struct GeneratedText {
    text: String,
    origins: Origins,
    /// What it is, for the message that it is too large.
    what: &'static str,
}

impl GeneratedText {
    /// The text that `write` writes. Messages about it start with `title`, until `write` starts
    /// another owner.
    pub fn new(
        title: &str,
        origin: &Place,
        write: impl FnOnce(&mut Writer, &mut Origins) -> io::Result<()>,
    ) -> Self {
        let mut origins = Origins::default();
        origins.start_owner(0, title.into());
        origins.start_part(0, origin);
        let text = json_text(|json| json.on_one_line(true, |json| write(json, &mut origins)));
        Self { text, origins, what: "as a World record, this level" }
    }

    pub fn of(json: Vec<u8>, origins: Origins, what: &'static str) -> Self {
        Self { text: String::from_utf8(json).expect("JSON is text"), origins, what }
    }

    /// Tokenises the text down to `depth`. `name` is that of the imported file.
    pub fn into_document(
        self,
        name: &str,
        depth: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Document, UnusableFile> {
        if !faults.gauge(gauge).admits(Limit::FileBytes, self.text.len()) {
            let what = format!("{} is too large", self.what);
            faults.error(|| Fault::over(Limit::FileBytes, gauge, Place::of_file(name), what));
            return Err(UnusableFile(None));
        }
        let source = Source::generated(name, self.text, self.origins);
        Document::well_formed(source, depth, gauge, faults)
    }
}
