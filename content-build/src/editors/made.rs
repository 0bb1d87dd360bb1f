//! JSON that is made from an editor's files, and remembers where each part came from.

use precast_core::schema::value::Value;

use super::sketch::Word;
use crate::diagnostics::{Fault, Faults};
use crate::json::canonical;
use crate::limits::{Gauge, Limit};
use crate::source::{Document, Unusable};
use crate::text::{Origins, Place, Source};

pub(super) struct Made {
    pub origin: Place,
    pub json: Json,
}

pub(super) enum Json {
    Value(Value),
    List(Vec<Made>),
    Object(Vec<(Word, Made)>),
}

impl Made {
    pub fn value(origin: &Place, value: impl Into<Value>) -> Self {
        Self { origin: origin.clone(), json: Json::Value(value.into()) }
    }

    pub fn object(origin: &Place, members: Vec<(Word, Self)>) -> Self {
        Self { origin: origin.clone(), json: Json::Object(members) }
    }

    /// As a member whose key has the same origin.
    pub fn under(self, key: &str) -> (Word, Self) {
        (Word { text: key.into(), place: self.origin.clone() }, self)
    }
}

#[derive(Default)]
pub(super) struct Text {
    text: String,
    origins: Origins,
}

impl Text {
    pub fn start_owner(&mut self, title: String, origin: &Place) {
        self.origins.start_owner(self.text.len(), title);
        self.origins.start_part(self.text.len(), origin);
    }

    pub fn punctuate(&mut self, json: &str) {
        self.text.push_str(json);
    }

    pub fn write(&mut self, made: &Made) {
        self.origins.start_part(self.text.len(), &made.origin);
        match &made.json {
            Json::Value(value) => self.text.push_str(&canonical(value)),
            Json::List(items) => self.sequence(["[", "]"], items, Self::write),
            Json::Object(members) => self.sequence(["{", "}"], members, Self::member),
        }
    }

    pub fn member(&mut self, (key, value): &(Word, Made)) {
        self.write(&Made::value(&key.place, &key.text));
        self.punctuate(":");
        self.write(value);
    }

    fn sequence<T>(&mut self, [open, close]: [&str; 2], items: &[T], write: fn(&mut Self, &T)) {
        self.punctuate(open);
        for (index, item) in items.iter().enumerate() {
            self.punctuate(if index == 0 { "" } else { "," });
            write(self, item);
        }
        self.punctuate(close);
    }

    /// `name` is that of the editor's file.
    pub fn finish(
        self,
        name: &str,
        levels: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Document, Unusable> {
        if !gauge.admits(Limit::FileBytes, self.text.len()) {
            let place = Source::new(name, String::new()).place(Default::default());
            let what = "as a World record, this level is too large";
            faults.error(|| Fault::over(Limit::FileBytes, gauge, place, what));
            return Err(Unusable(None));
        }
        Document::well_formed(Source::made(name, self.text, self.origins), levels, gauge, faults)
    }
}
