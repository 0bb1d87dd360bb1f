//! What a schema says of its earlier versions, so that saves and layers can follow a change.

use std::collections::{BTreeMap, BTreeSet};

use super::{Name, Schema, Type};
use crate::schema::finding::{Finding, Path, Problem};
use crate::schema::value::Value;

/// The choices of an enum, which it derefs to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub ids: Vec<String>,
    /// The position of each choice that has been renamed, and an id that it had.
    pub was: Vec<(usize, String)>,
}

impl Choices {
    pub(crate) fn names(&self) -> Vec<Name> {
        let mut names = Vec::from_iter(self.ids.iter().map(|id| Name::new(id, "")));
        self.was.iter().for_each(|(position, old)| names[*position].was.push(old.clone()));
        names
    }
}

impl From<Vec<String>> for Choices {
    fn from(ids: Vec<String>) -> Self {
        Self { ids, was: Vec::new() }
    }
}

impl FromIterator<Name> for Choices {
    fn from_iter<I: IntoIterator<Item = Name>>(names: I) -> Self {
        let mut choices = Self::default();
        for (position, name) in names.into_iter().enumerate() {
            choices.ids.push(name.id);
            choices.was.extend(name.was.into_iter().map(|old| (position, old)));
        }
        choices
    }
}

impl std::ops::Deref for Choices {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.ids
    }
}

/// What becomes of a saved value that names a definition which the content no longer has.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum IfGone {
    /// The load fails, and names the key.
    #[default]
    Refuse,
    /// The nearest thing around the value that can be dropped is: an optional, an item of a list, a sparse
    /// component, a timer or an entity.
    Drop,
    /// The value names the definition with this key instead.
    Replace(Value),
}

/// A way in which a game keeps values of a named type outside its entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Resource,
    Instance,
    Player,
    Timer,
    Order,
    Buffer,
    Event,
}

impl State {
    /// Whether any number of values wait to be read, and none is declared for a new field to start from.
    pub(crate) fn is_queued(self) -> bool {
        matches!(self, Self::Timer | Self::Order | Self::Event)
    }

    pub const ALL: [Self; 7] = [
        Self::Resource,
        Self::Instance,
        Self::Player,
        Self::Timer,
        Self::Order,
        Self::Buffer,
        Self::Event,
    ];

    /// Its name in `schema.json`.
    pub fn id(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Instance => "instance-state",
            Self::Player => "player-state",
            Self::Timer => "timer",
            Self::Order => "order",
            Self::Buffer => "buffer",
            Self::Event => "event",
        }
    }
}

impl Schema {
    /// Whether the game keeps any type in this way.
    pub fn keeps(&self, state: State) -> bool {
        self.types.iter().any(|named| named.state.contains(&state))
    }
}

impl Name {
    /// Whether this is its id, or one that it had.
    pub fn answers_to(&self, id: &str) -> bool {
        self.id == id || self.was.iter().any(|old| old == id)
    }
}

impl Schema {
    /// Whether the game has said that this is gone for good. `sort` is `component`, `kind`, a [`State`]'s id, or
    /// the id of a kind that no longer has the component. The schema must be sorted, as a model's is.
    pub fn has_retired(&self, sort: &str, id: &str) -> bool {
        [id.to_owned(), format!("{sort}/{id}")]
            .iter()
            .any(|it| self.retired.binary_search(it).is_ok())
    }

    /// Checks that each earlier id has one meaning.
    pub(super) fn check_history(&self, findings: &mut Vec<Finding>) {
        let mut check = |list: Path, names: Vec<&Name>, retired: &[String]| {
            check_siblings(&list, &names, retired, findings)
        };
        let section = |key| Path::default().key(key);
        let components = Vec::from_iter(self.components.iter().map(|it| &it.record.name));
        let kinds = Vec::from_iter(self.kinds.iter().map(|kind| &kind.name));
        let types = Vec::from_iter(self.types.iter().map(|named| &named.record.name));
        check(section("components"), components.clone(), &[]);
        check(section("kinds"), kinds.clone(), &[]);
        check(section("types"), types, &[]);
        let tables = self.definitions.iter().map(|table| &table.record.name).collect();
        check(section("definitions"), tables, &[]);
        for (index, named) in self.types.iter().enumerate() {
            let variants = named.variants.iter().map(|variant| &variant.name).collect();
            check(named.variants_path(index), variants, &[]);
        }
        for (path, record) in self.records() {
            let properties = path.key("properties");
            let names = record.properties.iter().map(|property| &property.name).collect();
            check(properties.clone(), names, &record.retired);
            for (index, property) in record.properties.iter().enumerate() {
                let mut path = properties.index(index);
                let mut ty = &property.ty;
                while let Some(items) = ty.items() {
                    path = path.key("items");
                    ty = &items.ty;
                }
                if let Type::Enum { choices } = ty {
                    check(path.key("choices"), choices.names().iter().collect(), &[]);
                }
            }
        }

        let mut in_use = Vec::from_iter(components.into_iter().map(|name| ("component", name)));
        in_use.extend(kinds.into_iter().map(|name| ("kind", name)));
        for named in &self.types {
            in_use.extend(named.state.iter().map(|state| (state.id(), &named.record.name)));
        }
        self.check_retired(&in_use, findings);
    }

    fn check_retired(&self, in_use: &[(&str, &Name)], findings: &mut Vec<Finding>) {
        let mut sorts = [&["component", "kind"][..], &State::ALL.map(State::id)].concat();
        sorts.extend(self.kinds.iter().map(|kind| &*kind.name.id));
        let known_sorts = BTreeSet::from_iter(&sorts);
        let mut by_id = BTreeMap::<&str, Vec<_>>::new();
        for &(sort, name) in in_use.iter().filter(|_| !self.retired.is_empty()) {
            for id in [&name.id].into_iter().chain(&name.was) {
                by_id.entry(id).or_default().push((sort, name));
            }
        }
        for (index, entry) in self.retired.iter().enumerate() {
            let path = Path::default().key("retired").index(index);
            let (sort, id) = entry.split_once('/').unwrap_or(("", entry));
            let is_meant = |(its_sort, _): &&(&str, &Name)| sort.is_empty() || sort == *its_sort;
            if !sort.is_empty() && !known_sorts.contains(&sort) {
                let known = sorts.iter().copied();
                findings.push(Finding::unknown(Problem::InvalidSchema, path, "sort", sort, known));
            } else if let Some((its_sort, name)) =
                by_id.get(id).into_iter().flatten().find(is_meant)
            {
                let other = if *its_sort == "kind" { "component" } else { "kind" };
                let message = format!(
                    "`{entry}` is retired, but the {its_sort} `{}` goes by that id; to retire \
                     something else that shared it, say which, as in `{other}/{id}`",
                    name.id
                );
                findings.push(Finding::new(Problem::InvalidSchema, path, message));
            }
        }
    }
}

/// Checks that no id has two meanings among `names`, which are the entries of the list at `list`.
fn check_siblings(list: &Path, names: &[&Name], retired: &[String], findings: &mut Vec<Finding>) {
    let mut taken = BTreeSet::from_iter(names.iter().map(|name| &name.id));
    let retired = BTreeSet::from_iter(retired);
    for (index, name) in names.iter().enumerate() {
        for old in &name.was {
            if !taken.insert(old) {
                let message = format!(
                    "`{}` was `{old}`, but that id has another meaning here, so a save could not \
                     tell the two apart",
                    name.id
                );
                let path = list.index(index).key("was");
                findings.push(Finding::new(Problem::DuplicateId, path, message));
            }
        }
        if let Some(id) = [&name.id].into_iter().chain(&name.was).find(|id| retired.contains(id)) {
            let message = format!(
                "`{id}` is retired, so `{}` cannot go by it: old saves hold another value under it",
                name.id
            );
            findings.push(Finding::new(Problem::DuplicateId, list.index(index), message));
        }
    }
}
