//! One way to read both JSON and XML, since Tiled's two formats differ in little else.
//!
//! Keys that are not asked for are ignored. A value of the wrong type is reported, and the method
//! then returns `None` or its fallback.

use std::borrow::Cow;
use std::sync::Arc;

use super::context::FileContext;
use super::scene::{Datum, Field, Payload};
use crate::diagnostics::{Code, Fault, LocatedText, Place, Source, Span, nearest_help, quoted};
use crate::source::{JsonType, Node, Reader, parse_integer};

/// A JSON value, or an XML tag, attribute or text.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub context: &'a FileContext<'a>,
    pub source: &'a Arc<Source>,
    raw: Raw<'a>,
}

#[derive(Clone, Copy)]
enum Raw<'a> {
    Json(Node<'a>),
    Tag(roxmltree::Node<'a, 'a>),
    /// An attribute's value, or the text between tags.
    Text(&'a str, Span),
}

impl<'a> Element<'a> {
    pub fn json(context: &'a FileContext<'a>, source: &'a Arc<Source>, node: Node<'a>) -> Self {
        Self { context, source, raw: Raw::Json(node) }
    }

    pub fn xml(
        context: &'a FileContext<'a>,
        source: &'a Arc<Source>,
        node: roxmltree::Node<'a, 'a>,
    ) -> Self {
        Self { context, source, raw: Raw::Tag(node) }
    }

    /// Where the element is written. For a container this is only its opening bracket or tag name.
    pub fn place(self) -> Place {
        self.source.place(match self.raw {
            Raw::Json(node) if node.is_container() => node.span().first_byte(),
            Raw::Json(node) => node.span(),
            Raw::Tag(node) => {
                Span::new(node.range().start, node.range().start + 1 + node.tag_name().name().len())
            }
            Raw::Text(_, span) => span,
        })
    }

    pub fn refuse<T>(
        self,
        code: Code,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.context.error(Fault::new(code, self.place(), message).help(help));
        None
    }

    pub fn warn(self, code: Code, message: String, help: &str) {
        let fault = || Fault::new(code, self.place(), message).help(help);
        self.context.faults.borrow_mut().warning(fault);
    }

    /// Reports that `name` is not one of the `known` names of a `noun`, such as a layer type.
    pub fn unknown<T>(self, noun: &str, name: &str, known: &[&str]) -> Option<T> {
        let help = nearest_help(name, known.iter().copied());
        self.refuse(Code::EditorFile, format!("unknown {noun} {}", quoted(name)), help)
    }

    fn wrong_type<T>(self, expected: &str) -> Option<T> {
        match self.raw {
            Raw::Json(node) => Reader::new(self.source, &mut self.context.faults.borrow_mut())
                .wrong_type(node, expected),
            Raw::Tag(_) => self.refuse(Code::WrongType, format!("expected {expected}"), ""),
            Raw::Text(text, _) => {
                let message = format!("expected {expected}, found {}", quoted(text));
                self.refuse(Code::WrongType, message, "")
            }
        }
    }

    /// The JSON node, or `None` in XML.
    pub fn node(self) -> Option<Node<'a>> {
        if let Raw::Json(node) = self.raw { Some(node) } else { None }
    }

    /// The name of the XML tag, or `None` in JSON.
    pub fn tag(self) -> Option<&'a str> {
        if let Raw::Tag(node) = self.raw { Some(node.tag_name().name()) } else { None }
    }

    /// Whether it is JSON of this type.
    pub fn is(self, json_type: JsonType) -> bool {
        self.node().is_some_and(|node| node.json_type() == json_type)
    }

    /// Reports JSON that is not an object. Any XML passes.
    pub fn object(self) -> Option<Self> {
        if self.node().is_none_or(|node| node.json_type() == JsonType::Object) {
            Some(self)
        } else {
            self.wrong_type("an object")
        }
    }

    /// A member or an attribute, even if it is `null`.
    pub fn member(self, key: &str) -> Option<Self> {
        let raw = match self.raw {
            Raw::Json(node) => {
                let mut found = node.members().filter(|(own, _)| own.is_text(key));
                let (first, value) = found.next()?;
                if let Some((second, _)) = found.next() {
                    Reader::new(self.source, &mut self.context.faults.borrow_mut())
                        .duplicate_key(second, first);
                }
                Raw::Json(value)
            }
            Raw::Tag(node) => {
                let attribute = node.attribute_node(key)?;
                let range = attribute.range();
                Raw::Text(attribute.value(), Span::new(range.start, range.end))
            }
            Raw::Text(..) => return None,
        };
        Some(Self { raw, ..self })
    }

    /// A member or an attribute, unless it is `null`.
    pub fn get(self, key: &str) -> Option<Self> {
        self.member(key).filter(|found| !found.is(JsonType::Null))
    }

    /// As `get`, and reports the key if it is missing.
    pub fn need(self, key: &str) -> Option<Self> {
        self.get(key).or_else(|| {
            let message = format!("missing field `{key}`");
            self.refuse(Code::MissingField, message, "save the file from its editor again")
        })
    }

    /// A JSON object's keys and values.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let wrap = move |node| Self { raw: Raw::Json(node), ..self };
        let members = self.node().into_iter().flat_map(Node::members);
        members.map(move |(key, value)| (wrap(key), wrap(value)))
    }

    /// An array's items, or a tag's child tags.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let (json, xml) = match self.raw {
            Raw::Json(node) if node.json_type() == JsonType::Array => {
                (Some(node.items().map(Raw::Json)), None)
            }
            Raw::Tag(node) => {
                (None, Some(node.children().filter(|child| child.is_element()).map(Raw::Tag)))
            }
            _ => (self.wrong_type("an array"), None),
        };
        let items = json.into_iter().flatten().chain(xml.into_iter().flatten());
        items.map(move |raw| Self { raw, ..self })
    }

    /// The objects in the array `key`, or the child tags that have one of these names.
    pub fn children(self, key: &str, tags: &[&str]) -> Vec<Self> {
        let is_wanted = |child: &Self| child.tag().is_some_and(|tag| tags.contains(&tag));
        match self.raw {
            Raw::Tag(_) => self.items().filter(is_wanted).collect(),
            _ => self.get(key).into_iter().flat_map(Self::items).filter_map(Self::object).collect(),
        }
    }

    /// The member or the first child tag of this name.
    pub fn child(self, name: &str) -> Option<Self> {
        if self.tag().is_some() {
            self.items().find(|child| child.tag() == Some(name))
        } else {
            self.get(name)
        }
    }

    /// The text between a tag's start and end. Any other element is returned as it is.
    pub fn content(self) -> Self {
        let Raw::Tag(node) = self.raw else { return self };
        Self { raw: Raw::Text(node.text().unwrap_or_default(), self.place().span), ..self }
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let text = match self.raw {
            Raw::Json(node) => node.string(),
            Raw::Text(text, _) => Some(text.into()),
            Raw::Tag(_) => None,
        };
        text.or_else(|| self.wrong_type("a string"))
    }

    pub fn located_text(self) -> Option<LocatedText> {
        Some(LocatedText { text: self.text()?.into(), place: self.place() })
    }

    /// A number or a boolean as it is written.
    fn literal(self) -> &'a str {
        match self.raw {
            Raw::Json(node) => node.raw(),
            Raw::Text(text, _) => text.trim(),
            Raw::Tag(_) => "",
        }
    }

    pub fn number(self) -> Option<f64> {
        match self.literal().parse::<f64>() {
            Ok(number) if (number as f32).is_finite() => Some(number),
            Ok(_) => {
                let message = format!("{} does not fit a 32-bit number", quoted(self.literal()));
                self.refuse(Code::OutOfRange, message, "")
            }
            Err(_) => self.wrong_type("a number"),
        }
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Option<T> {
        let literal = self.literal();
        let is_json_number = || literal.parse::<serde_json::Number>().is_ok();
        let integer = literal.parse::<i128>().ok();
        let integer = integer.or_else(|| is_json_number().then(|| parse_integer(literal).ok())?);
        let fits = T::try_from(integer.or_else(|| self.wrong_type("an integer"))?).ok();
        fits.or_else(|| {
            self.refuse(Code::OutOfRange, format!("{} is out of range", quoted(literal)), "")
        })
    }

    /// A size in pixels or cells, of at least 1.
    pub fn size(self) -> Option<u32> {
        Some(self.integer()?)
            .filter(|&size| size > 0)
            .or_else(|| self.refuse(Code::OutOfRange, "this size is 0", "make it at least 1"))
    }

    pub fn flag(self) -> Option<bool> {
        match self.literal() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => self.wrong_type("`true` or `false`"),
        }
    }

    /// An array of two numbers.
    pub fn pair(self) -> Option<[f64; 2]> {
        let numbers = self.items().map(Self::number).collect::<Option<Vec<_>>>()?;
        numbers.try_into().ok().or_else(|| self.refuse(Code::WrongType, "expected two numbers", ""))
    }

    pub fn text_at(self, key: &str) -> String {
        self.get(key).and_then(Self::text).unwrap_or_default().into()
    }

    pub fn number_or(self, key: &str, fallback: f64) -> f64 {
        self.get(key).and_then(Self::number).unwrap_or(fallback)
    }

    pub fn integer_at<T: TryFrom<i128> + Default>(self, key: &str) -> T {
        self.get(key).and_then(Self::integer).unwrap_or_default()
    }

    pub fn flag_or(self, key: &str, fallback: bool) -> bool {
        self.get(key).and_then(Self::flag).unwrap_or(fallback)
    }
}

/// Reads JSON for which the editor gives no type.
pub(crate) fn untyped(value: Element<'_>) -> Option<Datum> {
    let node = value.node()?;
    let field =
        |(key, value): (Element<'_>, _)| Some(Field::new(key.located_text()?, untyped(value)?));
    let payload = match node.json_type() {
        JsonType::Null => Payload::Null,
        JsonType::Boolean => Payload::Boolean(value.flag()?),
        JsonType::Number => parse_integer(node.raw())
            .map(Payload::Integer)
            .ok()
            .or_else(|| value.number().map(Payload::Number))?,
        JsonType::String => Payload::Text(value.text()?.into()),
        JsonType::Array => Payload::List(value.items().filter_map(untyped).collect()),
        JsonType::Object => Payload::Record(value.members().filter_map(field).collect()),
    };
    Some(Datum::new(value.place(), payload))
}
