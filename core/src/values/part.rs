//! Follows a path through typed bytes.

use super::path::Step;
use crate::catalog::Catalog;
use crate::model::{
    Contents, Items, Leaf, Model, RecordShape, RecordView, Reference, Target, View,
};
use crate::schema::plain::Entity;
use crate::schema::value::Value;

/// Names references so that a reader can follow them. A definition is `{"$definition": key, "table": id}`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Namer<'a> {
    pub catalog: &'a Catalog,
    pub entity: &'a dyn Fn(Entity) -> Value,
}

impl Namer<'_> {
    fn name(self, reference: Reference) -> Value {
        let Self { catalog, entity } = self;
        match reference.target {
            Target::Entity => entity(reference.entity()),
            Target::Definition { table } => Value::object([
                ("$definition", catalog.name(reference, None)),
                ("table", (&catalog.model().tables()[table].record.name.id).into()),
            ]),
            Target::Span(ty) => {
                let span = reference.span();
                let name = |inner| self.name(inner);
                ty.export(catalog.model(), catalog.items(span), catalog.keys(ty, span), &name)
            }
            Target::FarEntity | Target::Asset | Target::Level => catalog.name(reference, None),
        }
    }
}

/// A value, or something inside one.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A component or a definition.
    Record(RecordView<'a, 'a>),
    /// A list component: the record of its items, and their bytes.
    List(&'a Model, &'a RecordShape, &'a [u8]),
    /// The one field of that.
    Items(&'a Model, &'a RecordShape, &'a [u8]),
    /// Any other value.
    Value(View<'a, 'a>),
    /// One lane of a vector.
    Lane(View<'a, 'a>, usize),
}

impl<'a> Part<'a> {
    /// Follows a path as far as it leads through these bytes, and gives the steps that are left. Those may lead on into
    /// the content.
    pub fn narrow(self, path: &[Step]) -> (Self, &[Step]) {
        let inner = path.split_first().and_then(|(step, rest)| Some((self.step(step)?, rest)));
        inner.map_or((self, path), |(inner, rest)| inner.narrow(rest))
    }

    fn step(self, step: &Step) -> Option<Self> {
        match (self, step) {
            (Self::Record(fields), _) => {
                let field = match step {
                    Step::Member(id) => fields.record.field(id)?,
                    Step::Index(index) => fields.record.is_tuple.then_some(*index)?,
                };
                Some(Self::Value(fields.field(fields.record.fields.get(field)?)))
            }
            (Self::List(model, item, bytes), Step::Member(id)) => {
                (*id == item.fields[0].name.id).then_some(Self::Items(model, item, bytes))
            }
            (Self::Items(model, item, bytes), &Step::Index(index)) => {
                Items::new(model, &item.fields[0].shape, bytes).nth(index).map(Self::Value)
            }
            (Self::Value(view), _) => match (view.contents(), step) {
                (Contents::Variant(union, fields), _) if union.is_untagged() => {
                    Self::Value(fields.iter().next()?.1).step(step)
                }
                (Contents::Record(fields) | Contents::Variant(_, fields), _) => {
                    Self::Record(fields).step(step)
                }
                (Contents::Optional(inner), _) => Self::Value(inner?).step(step),
                (Contents::Items(mut items), &Step::Index(index)) => {
                    items.nth(index).map(Self::Value)
                }
                (Contents::Scalar(scalar), &Step::Index(lane)) => {
                    let lanes = scalar.floats()?.lanes;
                    (lanes > 1 && lane < lanes).then_some(Self::Lane(view, lane))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The value at the end of a path, if there is one.
    pub fn export(self, path: &[Step], namer: Namer<'_>) -> Option<Value> {
        let name = &|reference| namer.name(reference);
        let (part, rest) = self.narrow(path);
        let value = match part {
            Self::Record(fields) => fields.export(name),
            Self::List(model, item, bytes) => item.export_list(model, bytes, name),
            Self::Items(model, item, bytes) => Value::list(
                Items::new(model, &item.fields[0].shape, bytes).map(|it| it.export(name)),
            ),
            Self::Value(view) => view.export(name),
            Self::Lane(view, lane) => view.export(name).as_list()?.get(lane)?.clone(),
        };
        if rest.is_empty() { Some(value) } else { Step::follow(rest, &value).cloned() }
    }

    /// If it is a number, how it compares with `other`, which is first rounded as this would store it. It does not
    /// allocate.
    #[inline]
    pub fn compare(self, other: &Value) -> Option<std::cmp::Ordering> {
        let (view, lane) = match self {
            Self::Value(view) => (view.required().filter(|it| it.shape.is_number())?, 0),
            Self::Lane(view, lane) => (view, lane),
            _ => return None,
        };
        if let Some(integer) = view.shape.integer() {
            let own = integer.read(view.bytes());
            let exact = other.as_integer().map(|other| own.cmp(&other));
            return exact.or_else(|| (own as f64).partial_cmp(&other.as_f64()?));
        }
        let (floats, other) = (view.shape.floats()?, other.as_f64()?);
        let other = if floats.width == size_of::<f32>() { (other as f32).into() } else { other };
        floats.read(&view.bytes()[lane * floats.width..]).next()?.partial_cmp(&other)
    }

    /// Visits each wanted reference in it, and in the content that it leads into.
    pub fn references(self, catalog: &Catalog, wanted: Leaf, visit: &mut dyn FnMut(Reference)) {
        let mut follow = |view| catalog.follow(view, wanted, visit);
        match self {
            Self::Record(fields) => fields.iter().for_each(|(_, view)| follow(view)),
            Self::List(model, item, bytes) | Self::Items(model, item, bytes) => {
                Items::new(model, &item.fields[0].shape, bytes).for_each(follow)
            }
            Self::Value(view) => follow(view),
            Self::Lane(..) => {}
        }
    }

    /// Its bytes.
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Record(fields) => fields.bytes(),
            Self::List(_, _, bytes) | Self::Items(_, _, bytes) => bytes,
            Self::Value(view) | Self::Lane(view, _) => view.bytes(),
        }
    }
}
