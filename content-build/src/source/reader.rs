//! Reads the JSON of one file as expected types and keys, and reports the faults that any file can
//! have.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use precast_core::model::RecordShape;
use precast_core::schema::value::Value;
use precast_core::schema::{KEY_HELP, RECORD_KEY_HELP, is_key, is_record_key};

use super::number::{NotInteger, parse_integer};
use super::tree::{JsonType, Node};
use crate::diagnostics::{
    Code, Fault, Faults, Place, Source, Span, nearest, nearest_help, quoted, schema_help,
};

/// What an object has for one of its known keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    Nothing,
    /// The key is absent, but an unknown key that looks like a typo for it has been reported.
    Misspelt,
    /// The index of the node that holds the key's value.
    Value(u32),
}

/// Whether `text` is 1 to 64 of `a-z0-9-`, as the ids of the level form must be.
pub(crate) fn is_slug(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Reads the nodes of one file. A method that returns `None` has already reported why.
pub(crate) struct Reader<'a> {
    pub source: &'a Arc<Source>,
    pub faults: &'a mut Faults,
    /// Whether faults are suppressed. It is set while a default is decoded, since the default's
    /// faults were reported once, at the schema.
    pub muted: bool,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Arc<Source>, faults: &'a mut Faults) -> Self {
        Self { source, faults, muted: false }
    }

    /// Reports an error at `span`, and returns `None`.
    #[cold]
    pub fn refuse<T>(&mut self, span: Span, fault: impl FnOnce(Place) -> Fault) -> Option<T> {
        if self.muted {
            self.faults.suppress()
        } else {
            self.faults.error(|| fault(self.source.place(span)))
        }
        None
    }

    pub fn report(&mut self, span: Span, fault: impl FnOnce(Place) -> Fault) {
        self.refuse::<()>(span, fault);
    }

    /// As `refuse`, for a fault whose words are cheap to build, and which has no related place.
    #[cold]
    pub fn fail<T>(&mut self, span: Span, code: Code, message: &str, help: &str) -> Option<T> {
        self.refuse(span, |place| Fault::new(code, place, message).help(help))
    }

    /// As `fail`, for a caller that goes on.
    pub fn error(&mut self, span: Span, code: Code, message: &str, help: &str) {
        self.fail::<()>(span, code, message, help);
    }

    pub fn wrong_type<T>(&mut self, node: Node<'_>, expected: &str) -> Option<T> {
        self.refuse(node.span(), |place| {
            let found = match node.json_type() {
                JsonType::Null | JsonType::Boolean => quoted(node.raw()),
                JsonType::Number => format!("the number {}", quoted(node.raw())),
                JsonType::String => format!("the string {}", quoted(node.raw())),
                JsonType::Array => "an array".into(),
                JsonType::Object => "an object".into(),
            };
            let parse = |text: Cow<'_, str>| serde_json::from_str::<serde_json::Value>(&text).ok();
            let is_quoted = node.string().and_then(parse).is_some_and(|inside| {
                let wants_number = expected.contains("number") || expected.contains("integer");
                (inside.is_number() && wants_number)
                    || (inside.is_boolean() && expected.contains("true"))
            });
            let help = match node.json_type() {
                _ if is_quoted => "remove the quotes",
                JsonType::Number | JsonType::Boolean if expected.contains("string") => {
                    "put it in double quotes"
                }
                JsonType::String | JsonType::Object if expected == "an array" => {
                    "put it between `[` and `]`"
                }
                JsonType::Null => "only an optional value may be `null`",
                _ => "",
            };
            Fault::new(Code::WrongType, place, format!("expected {expected}, found {found}"))
                .help(help)
        })
    }

    #[inline]
    pub fn expect<'n>(
        &mut self,
        node: Node<'n>,
        json_type: JsonType,
        expected: &str,
    ) -> Option<Node<'n>> {
        if node.json_type() == json_type { Some(node) } else { self.wrong_type(node, expected) }
    }

    #[inline]
    pub fn string<'n>(&mut self, node: Node<'n>, expected: &str) -> Option<Cow<'n, str>> {
        node.string().or_else(|| self.wrong_type(node, expected))
    }

    pub fn boolean(&mut self, node: Node<'_>) -> Option<bool> {
        Some(self.expect(node, JsonType::Boolean, "`true` or `false`")?.raw() == "true")
    }

    /// Checks a key such as `$patch`, which is either `true` or left out.
    pub fn flag(&mut self, node: Node<'_>, help: &str) -> Option<()> {
        let is_set = self.boolean(node)?.then_some(());
        is_set.or_else(|| self.fail(node.span(), Code::WrongType, "this can only be `true`", help))
    }

    /// An array's items, or none if it is not an array.
    pub fn items<'n>(
        &mut self,
        node: Node<'n>,
    ) -> impl ExactSizeIterator<Item = Node<'n>> + Clone + use<'n> {
        self.expect(node, JsonType::Array, "an array");
        node.items()
    }

    /// An integer, clamped to 128 bits. A `wide` one may be a decimal string, since many tools
    /// round 64-bit numbers.
    #[inline]
    pub fn integer(&mut self, node: Node<'_>, wide: bool) -> Option<i128> {
        let is_decimal = |text: &Cow<'_, str>| {
            let digits = text.strip_prefix('-').unwrap_or(text);
            wide && !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        let text = match node.string().filter(is_decimal) {
            Some(text) => text,
            None => self.expect(node, JsonType::Number, "an integer")?.raw().into(),
        };
        match parse_integer(&text) {
            Ok(integer) => Some(integer),
            Err(NotInteger::TooLarge) => {
                Some(if text.starts_with('-') { i128::MIN } else { i128::MAX })
            }
            Err(NotInteger::Fraction) => self.refuse(node.span(), |place| {
                let message = format!("expected an integer, found the fraction {}", quoted(&text));
                Fault::new(Code::WrongType, place, message)
                    .help("use a whole number, or give the field the type `number`")
            }),
        }
    }

    /// Reads an id of the level form. A malformed id is reported and still returned, so that
    /// references to it are not reported too.
    #[inline]
    pub fn slug<'n>(&mut self, node: Node<'n>) -> Option<Cow<'n, str>> {
        self.id(node, is_slug, "use 1 to 64 lower-case letters, digits and `-`")
    }

    /// Reads the key of an asset, or an id like it. A malformed key is reported and still returned.
    pub fn key<'n>(&mut self, node: Node<'n>) -> Option<Cow<'n, str>> {
        self.id(node, is_key, KEY_HELP)
    }

    /// As `key`, for a definition's.
    #[inline]
    pub fn record_key<'n>(&mut self, node: Node<'n>) -> Option<Cow<'n, str>> {
        self.id(node, is_record_key, RECORD_KEY_HELP)
    }

    #[inline]
    fn id<'n>(
        &mut self,
        node: Node<'n>,
        valid: fn(&str) -> bool,
        help: &str,
    ) -> Option<Cow<'n, str>> {
        let id = self.string(node, "a string")?;
        if !valid(&id) {
            self.report(node.span(), |place| {
                Fault::new(Code::InvalidId, place, format!("{} is not a valid id", quoted(&id)))
                    .help(help)
            });
        }
        Some(id)
    }

    /// Checks that a file's `version` is 1. If it returns `false`, the rest of the file cannot be
    /// checked.
    pub fn version(&mut self, root: Node<'_>, what: &str) -> bool {
        self.version_up_to(root, what, 1)
    }

    pub fn version_up_to(&mut self, root: Node<'_>, what: &str, newest: i128) -> bool {
        let Some(node) = root.get("version") else { return true };
        let unknown =
            self.integer(node, false).is_some_and(|version| !(1..=newest).contains(&version));
        if unknown {
            let message = format!("{what} version {} is not supported", quoted(node.raw()));
            let help = match newest {
                1 => "this build reads version 1".into(),
                _ => format!("this build reads versions 1 to {newest}"),
            };
            self.error(node.span(), Code::UnsupportedVersion, &message, &help);
        }
        !unknown
    }

    pub fn duplicate_key(&mut self, key: Node<'_>, first: Node<'_>) {
        let source = self.source;
        self.report(key.span(), |place| {
            let message =
                format!("the key {} appears twice", quoted(&key.string().unwrap_or_default()));
            Fault::new(Code::DuplicateKey, place, message)
                .help("keep one of them")
                .related(source.place(first.span()), "it first appears here")
        });
    }

    /// Sets `found[i]` to the object's value for the key `name(i)`, and reports unknown and
    /// duplicate keys. The key `ignore` is allowed and skipped.
    #[inline]
    pub fn match_keys<'k>(
        &mut self,
        object: Node<'_>,
        name: impl Fn(usize) -> &'k str,
        ignore: Option<&str>,
        found: &mut [Found],
    ) {
        let count = found.len();
        let find = |key: Node<'_>| (0..count).find(|&index| key.is_text(name(index)));
        self.match_keys_with(object, &name, find, ignore, found);
    }

    /// As `match_keys`, for the fields of a record, which may be many.
    #[inline]
    pub fn match_fields(
        &mut self,
        object: Node<'_>,
        record: &RecordShape,
        ignore: Option<&str>,
        found: &mut [Found],
    ) {
        let name = |index: usize| record.fields[index].name.id.as_str();
        let find = |key: Node<'_>| record.field(&key.string()?);
        self.match_keys_with(object, name, find, ignore, found);
    }

    /// As `match_keys`, where `find` gives the index of a key.
    #[inline]
    pub fn match_keys_with<'k>(
        &mut self,
        object: Node<'_>,
        name: impl Fn(usize) -> &'k str,
        find: impl Fn(Node<'_>) -> Option<usize>,
        ignore: Option<&str>,
        found: &mut [Found],
    ) {
        if !self.match_known(object, &name, &find, found) {
            self.unknown_keys(object, &name, &find, ignore, found);
        }
    }

    /// Sets `found` for the keys that `find` knows, and reports duplicates. Returns whether it knew all.
    #[inline]
    pub fn match_known<'k>(
        &mut self,
        object: Node<'_>,
        name: impl Fn(usize) -> &'k str,
        find: impl Fn(Node<'_>) -> Option<usize>,
        found: &mut [Found],
    ) -> bool {
        let mut guess = 0;
        let mut knows_all = true;
        for (key, value) in object.members() {
            // Keys usually come in the schema's order.
            let expected = guess < found.len() && key.is_text(name(guess));
            let Some(index) = (if expected { Some(guess) } else { find(key) }) else {
                knows_all = false;
                continue;
            };
            match found[index] {
                Found::Value(first) => self.duplicate_key(key, object.node_at(first).key()),
                _ => found[index] = Found::Value(value.index()),
            }
            guess = index + 1;
        }
        knows_all
    }

    /// Reports the keys that `find` does not know, and marks what they seem to mean as misspelt.
    #[cold]
    pub fn unknown_keys<'k>(
        &mut self,
        object: Node<'_>,
        name: &dyn Fn(usize) -> &'k str,
        find: &dyn Fn(Node<'_>) -> Option<usize>,
        ignore: Option<&str>,
        found: &mut [Found],
    ) {
        let all = (0..found.len()).map(name);
        let mut ignored = None;
        for (key, _) in object.members() {
            let text = key.string().unwrap_or_default();
            if ignore == Some(&text) {
                if let Some(first) = ignored.replace(key) {
                    self.duplicate_key(key, first);
                }
            } else if find(key).is_none() {
                let absent = all.clone().zip(&*found).filter(|it| *it.1 == Found::Nothing);
                let meant = nearest(&text, absent.map(|(known, _)| known));
                if let Some(index) = all.clone().position(|known| Some(known) == meant) {
                    found[index] = Found::Misspelt;
                }
                self.report(key.span(), |place| {
                    let offered = all.clone().filter(|&known| meant.is_none_or(|it| it == known));
                    // An editor has no fields but those that the schema declares.
                    let is_from_editor = place.source.origins.is_some();
                    let help = match is_from_editor {
                        true => schema_help(&text, offered),
                        false => nearest_help(&text, offered),
                    };
                    let help =
                        if help.is_empty() { "this object takes no fields".into() } else { help };
                    let message = format!("unknown field {}", quoted(&text));
                    Fault::new(Code::UnknownField, place, message).help(help)
                });
            }
        }
    }

    /// Reports that the object at `span` lacks a key, unless that follows from a misspelling.
    pub fn missing(&mut self, span: Span, key: &str, found: Found, help: impl FnOnce() -> String) {
        if found == Found::Misspelt {
            return self.faults.suppress();
        }
        let brace = span.first_byte();
        self.report(brace, |place| {
            Fault::new(Code::MissingField, place, format!("missing field `{key}`")).help(help())
        });
    }

    /// An object's value for each of `keys`, of which the first `required` must be there.
    #[inline]
    pub fn fields<'n, const N: usize>(
        &mut self,
        node: Node<'n>,
        keys: [&str; N],
        required: usize,
    ) -> [Option<Node<'n>>; N] {
        self.fields_ignoring(node, keys, required, None)
    }

    /// As `fields`, for the top level of a file, where a `$schema` key is allowed for text editors.
    pub fn top_fields<'n, const N: usize>(
        &mut self,
        node: Node<'n>,
        keys: [&str; N],
        required: usize,
    ) -> [Option<Node<'n>>; N] {
        self.fields_ignoring(node, keys, required, Some("$schema"))
    }

    #[inline]
    fn fields_ignoring<'n, const N: usize>(
        &mut self,
        node: Node<'n>,
        keys: [&str; N],
        required: usize,
        ignore: Option<&str>,
    ) -> [Option<Node<'n>>; N] {
        let mut found = [Found::Nothing; N];
        if self.expect(node, JsonType::Object, "an object").is_some() {
            self.match_keys(node, |index| keys[index], ignore, &mut found);
            let help = || format!("this object needs `{}`", keys[..required].join("`, `"));
            for (key, &found) in keys.iter().zip(&found).take(required) {
                if !matches!(found, Found::Value(_)) {
                    self.missing(node.span(), key, found, help);
                }
            }
        }
        found.map(|found| found.node(node))
    }

    /// The members of an object that may have any keys, sorted by key. Duplicates are reported and
    /// dropped.
    pub fn entries<'n>(&mut self, node: Node<'n>) -> Vec<(Cow<'n, str>, Node<'n>)> {
        self.expect(node, JsonType::Object, "an object");
        let mut entries: Vec<_> =
            node.members().map(|(key, value)| (key.string().unwrap_or_default(), value)).collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, first| {
            let same = later.0 == first.0;
            if same {
                self.duplicate_key(later.1.key(), first.1.key());
            }
            same
        });
        entries
    }

    /// Reports each item of a list that equals an earlier one. An item is given as its identity and
    /// its span.
    pub fn unique<K: std::hash::Hash + Eq>(&mut self, items: impl Iterator<Item = (K, Span)>) {
        let mut seen = HashMap::new();
        let source = self.source;
        for (identity, span) in items {
            let first = *seen.entry(identity).or_insert(span);
            if first != span {
                self.report(span, |place| {
                    let message =
                        format!("{} is in this list twice", quoted(span.of(&source.text)));
                    Fault::new(Code::DuplicateItem, place, message)
                        .help("keep one of them")
                        .related(source.place(first), "it first appears here")
                });
            }
        }
    }

    /// Converts any JSON to a `Value`, with its keys in the order written.
    pub fn value(&mut self, node: Node<'_>) -> Value {
        match node.json_type() {
            JsonType::Null => Value::Null,
            JsonType::Boolean => (node.raw() == "true").into(),
            JsonType::String => node.string().as_deref().into(),
            JsonType::Number => {
                let number: f64 = node.raw().parse().unwrap_or_default();
                // Only integers that a 64-bit field could hold need to be exact.
                let exact = parse_integer(node.raw())
                    .ok()
                    .filter(|&integer| integer != 0 && integer.unsigned_abs() <= u64::MAX.into());
                exact.map_or(number.clamp(f64::MIN, f64::MAX).into(), Value::Integer)
            }
            JsonType::Array => Value::list(node.items().map(|item| self.value(item))),
            JsonType::Object => {
                let mut entries = self.entries(node);
                entries.sort_by_key(|(_, value)| value.index());
                Value::object(entries.into_iter().map(|(key, value)| (key, self.value(value))))
            }
        }
    }
}

impl Found {
    #[inline]
    pub fn node(self, object: Node<'_>) -> Option<Node<'_>> {
        if let Self::Value(index) = self { Some(object.node_at(index)) } else { None }
    }
}
