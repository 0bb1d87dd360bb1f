//! Gives a map's values the types and the defaults that Tiled shows for them.
//!
//! A file holds only the members that a designer has set, and in JSON it holds them without their types.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::project::{Body, Project, Type};
use super::properties::{bytes, link};
use crate::diagnostics::{Code, Fault, Limit, Place, quoted};
use crate::import::editors::context::FileContext;
use crate::import::editors::infer::InferredTypes;
use crate::import::editors::infer::types::Owner;
use crate::import::editors::scene::{Datum, Field, Payload, TiledType};

/// The most memory that one class's defaults may take. Nested classes multiply, so a short project
/// could otherwise fill any memory.
const MAX_CLASS_BYTES: usize = 16 << 20;

/// What a class is used as, in Tiled's words, such as `object`, `tile` or `property`.
pub(super) type Use = &'static str;

/// The types that one map can use.
pub(super) struct Classes {
    projects: Vec<Arc<Project>>,
    /// The types that have been looked up, by use and name. `None` is a type whose fault has been
    /// reported.
    known: BTreeMap<(Use, String), Option<Known>>,
    /// The classes that are being completed, each inside the one before.
    open: Vec<(Use, String)>,
}

#[derive(Clone)]
enum Known {
    Undefined,
    Enum(TiledType),
    /// A class's members, with their own defaults filled in.
    Class(Rc<[Field]>),
}

impl Classes {
    pub fn new(projects: Vec<Arc<Project>>) -> Self {
        Self { projects, known: BTreeMap::new(), open: Vec::new() }
    }

    /// The same types, with none looked up yet. A fault is reported at a type's first lookup, so what reads leniently uses these.
    pub fn fresh(&self) -> Self {
        Self::new(self.projects.clone())
    }

    pub fn project_names(&self) -> Vec<String> {
        self.projects.iter().map(|project| project.name.clone()).collect()
    }

    /// Adds a class's types and defaults to the `fields` of the object or map at `place`. The class
    /// is `name`, for the first of `uses` that defines it.
    pub fn complete(
        &mut self,
        fields: &mut Vec<Field>,
        name: &str,
        uses: &[Use],
        place: &Place,
        context: &FileContext<'_>,
    ) -> Option<()> {
        let members = self.members(name, uses, context)?;
        self.fill(fields, &members, place, context)
    }

    /// Adds to `inferred` the classes of objects and of values, and the class `map` of the map
    /// itself.
    pub fn declare(
        &mut self,
        map: &str,
        inferred: &mut InferredTypes,
        context: &FileContext<'_>,
    ) -> Option<()> {
        inferred.declare_class(Owner::Level, &self.members(map, &["map"], context)?);
        let projects = self.projects.clone();
        for name in projects.iter().flat_map(|project| project.types.keys()) {
            let class = Owner::class(name);
            for (used, owner) in
                [("object", class.clone()), ("tile", class), ("property", Owner::of_type(name))]
            {
                if let Known::Class(members) = self.find(name, used, context)? {
                    inferred.declare_class(owner, &members);
                }
            }
        }
        Some(())
    }

    fn members(
        &mut self,
        name: &str,
        uses: &[Use],
        context: &FileContext<'_>,
    ) -> Option<Rc<[Field]>> {
        for used in uses {
            if let Known::Class(members) = self.find(name, used, context)? {
                return Some(members);
            }
        }
        Some(Rc::default())
    }

    fn fill(
        &mut self,
        fields: &mut Vec<Field>,
        members: &[Field],
        place: &Place,
        context: &FileContext<'_>,
    ) -> Option<()> {
        let mut unset = vec![true; members.len()];
        for field in fields.iter_mut() {
            if let Some(at) = members.iter().position(|member| member.name.text == field.name.text)
            {
                retype(&mut field.value, &members[at].value);
                unset[at] = false;
            }
            self.value(&mut field.value, place, context)?;
        }
        for (member, _) in members.iter().zip(unset).filter(|(_, is_unset)| *is_unset) {
            context.inherit(bytes(std::slice::from_ref(member)), place)?;
            fields.push(Field { is_default: true, ..member.clone() });
        }
        Some(())
    }

    fn value(&mut self, datum: &mut Datum, place: &Place, context: &FileContext<'_>) -> Option<()> {
        match (&mut datum.payload, self.find(&datum.type_name, "property", context)?) {
            (Payload::Record(fields), Known::Class(members)) => {
                datum.tiled_type = TiledType::Class;
                self.fill(fields, &members, place, context)?;
            }
            (Payload::Record(fields), _) => self.fill(fields, &[], place, context)?,
            (Payload::List(items), _) => {
                items.iter_mut().try_for_each(|item| self.value(item, place, context))?
            }
            (Payload::Integer(_) | Payload::Text(_), Known::Enum(definition)) => {
                datum.tiled_type = definition
            }
            _ => {}
        }
        Some(())
    }

    fn find(&mut self, name: &str, used: Use, context: &FileContext<'_>) -> Option<Known> {
        if name.is_empty() || self.projects.is_empty() {
            return Some(Known::Undefined);
        }
        let key = (used, name.to_owned());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let known = self.look_up(name, used, context);
        self.known.insert(key, known.clone());
        known
    }

    fn look_up(&mut self, name: &str, used: Use, context: &FileContext<'_>) -> Option<Known> {
        let projects = self.projects.clone();
        let mut found = projects.iter().filter_map(|project| {
            let mut types = project.types.get(name)?.iter();
            types.find(|ty| ty.uses.as_ref().is_none_or(|uses| uses.iter().any(|own| own == used)))
        });
        let Some(first) = found.next() else { return Some(Known::Undefined) };
        if let Some(rival) = found.find(|other| !first.agrees_with(other)) {
            let message = format!("two Tiled projects define {} differently", quoted(name));
            context.error(
                Fault::new(Code::DuplicateId, first.place.clone(), message)
                    .help("name the right one with `tiled_project` in precast.json")
                    .related(rival.place.clone(), "it is also defined here"),
            );
            return None;
        }
        match &first.body {
            Body::Enum(known) => Some(Known::Enum(TiledType::Enum(known.clone()))),
            Body::Class(members) => {
                self.open.push((used, name.into()));
                let members = self.defaults(name, members, &first.place, context);
                self.open.pop();
                Some(Known::Class(members?.into()))
            }
        }
    }

    /// The members of the last class in `open`, with their types and defaults filled in.
    fn defaults(
        &mut self,
        name: &str,
        members: &[Field],
        place: &Place,
        context: &FileContext<'_>,
    ) -> Option<Vec<Field>> {
        let gauge = &context.gauge;
        let refuse = |fault| {
            context.error(fault);
            None
        };
        let too_deep = |depth: usize| {
            let what = format!("the class {} is nested {depth} deep", quoted(name));
            (!gauge.admits(Limit::Nesting, depth))
                .then(|| Fault::over(Limit::Nesting, gauge, place.clone(), what))
        };
        let (own, outer) = self.open.split_last()?;
        if outer.contains(own) {
            let message = format!("the class {} holds itself", quoted(name));
            return refuse(
                Fault::new(Code::EditorFile, place.clone(), message).help("remove that member"),
            );
        }
        if let Some(fault) = too_deep(self.open.len()) {
            return refuse(fault);
        }
        let mut members = members.to_vec();
        let mut total = 0;
        for member in &mut members {
            self.value(&mut member.value, place, context)?;
            total += bytes(std::slice::from_ref(member));
            if total > MAX_CLASS_BYTES {
                let message = format!(
                    "the defaults of the class {} take over {} MiB",
                    quoted(name),
                    MAX_CLASS_BYTES >> 20
                );
                return refuse(Fault::new(Code::Limit, place.clone(), message));
            }
            if let Some(fault) = too_deep(1 + depth(&member.value)) {
                return refuse(fault);
            }
        }
        Some(members)
    }
}

fn depth(datum: &Datum) -> usize {
    match &datum.payload {
        Payload::Record(fields) => {
            1 + fields.iter().map(|field| depth(&field.value)).max().unwrap_or(0)
        }
        Payload::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Gives an untyped value the type of its class's member, if the value can be read as that type.
fn retype(value: &mut Datum, member: &Datum) {
    if !value.type_name.is_empty() {
        return;
    }
    let is_enum = matches!(member.tiled_type, TiledType::Enum(_));
    let retyped = match (&value.payload, &member.payload) {
        (Payload::Integer(_) | Payload::Text(_), _) if is_enum => {
            return value.type_name = member.type_name.clone();
        }
        (Payload::Record(_), Payload::Record(_)) => {
            return value.type_name = member.type_name.clone();
        }
        (Payload::Integer(id), Payload::Link(_)) => u32::try_from(*id).ok().map(link),
        (Payload::Text(text), Payload::Color(_)) => Some(Payload::Color(text.clone())),
        (Payload::Text(text), Payload::Path(_)) => Some(Payload::Path(text.clone())),
        (Payload::Text(text), Payload::Integer(_) | Payload::Number(_)) => Payload::number_in(text),
        (Payload::Text(text), Payload::Boolean(_)) => Payload::boolean_in(text),
        _ => None,
    };
    if let Some(payload) = retyped {
        value.payload = payload;
    }
}

impl Type {
    fn agrees_with(&self, other: &Self) -> bool {
        match (&self.body, &other.body) {
            (Body::Enum(a), Body::Enum(b)) => a == b,
            (Body::Class(a), Body::Class(b)) => same_fields(a, b),
            _ => false,
        }
    }
}

fn same_fields(a: &[Field], b: &[Field]) -> bool {
    let is_in_b =
        |a: &Field| b.iter().any(|b| a.name.text == b.name.text && same(&a.value, &b.value));
    a.len() == b.len() && a.iter().all(is_in_b)
}

fn same(a: &Datum, b: &Datum) -> bool {
    use Payload::*;
    a.type_name == b.type_name
        && match (&a.payload, &b.payload) {
            (Record(a), Record(b)) => same_fields(a, b),
            (List(a), List(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
            (Text(a), Text(b)) | (Color(a), Color(b)) | (Path(a), Path(b)) => a == b,
            (Boolean(a), Boolean(b)) => a == b,
            (Integer(a), Integer(b)) => a == b,
            (Number(a), Number(b)) => a == b,
            (Link(a), Link(b)) => a == b,
            (Null, Null) => true,
            _ => false,
        }
}
