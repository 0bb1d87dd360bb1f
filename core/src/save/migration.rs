//! What loading a save had to change.

use std::fmt;

/// One way in which a loaded save differs from what was saved, because the game or its content has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Migration {
    /// What happened, as a sentence.
    pub change: String,
    /// To how many values or entities.
    pub count: usize,
}

impl fmt::Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.change)?;
        if self.count > 1 { write!(f, " ({} times)", self.count) } else { Ok(()) }
    }
}

/// A `Migration` before it is put into words, so that repeats are counted with no formatting. A field goes by its
/// record and its id, and an entity by its level and its id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change<'a> {
    MissingLayer(&'a str),
    RenamedLevel(&'a str, &'a str),
    /// The number of a key.
    RenamedKey(u32),
    DroppedKey(u32),
    ReplacedKey(u32),
    /// The number of a span.
    KeptCopy(u32),
    ByPosition,
    /// Of a component, a kind or a type: its sort, its old id and its new one.
    Renamed(&'static str, &'a str, &'a str),
    RetiredKind(&'a str),
    DroppedEntity(&'a str),
    /// One of a type of state, such as a timer.
    DroppedValue(&'a str),
    Orphans,
    AddedEntity(&'a str, &'a str),
    RemovedEntity(&'a str, &'a str),
    OtherKind(&'a str, &'a str),
    AddedComponent(&'a str),
    RemovedComponent(&'a str),
    AddedField(&'a str, &'a str),
    RemovedField(&'a str, &'a str),
    Followed(&'a str, &'a str),
    /// Of something outside the entities, by its sort and its name.
    Added(&'static str, &'a str),
    Removed(&'static str, &'a str),
    TickRate(u32, u32),
}

impl Change<'_> {
    /// `key` gives the table, the old key and the new one, and `span` where content had a span.
    pub fn describe(
        self,
        key: impl Fn(u32) -> [String; 3],
        span: impl Fn(u32) -> String,
    ) -> String {
        match self {
            Self::MissingLayer(id) => {
                format!("the save was made with the layer `{id}`, which is not mounted")
            }
            Self::DroppedKey(number) => {
                let [table, old, _] = key(number);
                format!("the {table} `{old}` is gone, and what named it is dropped")
            }
            Self::ReplacedKey(number) => {
                let [table, old, new] = key(number);
                format!("the {table} `{old}` is gone, and `{new}` takes its place")
            }
            Self::KeptCopy(number) => format!(
                "`{}` has changed or is gone, so the save's own copy of it is kept",
                span(number)
            ),
            Self::ByPosition => {
                "the save is of format version 1, which names the items of a list by their positions".into()
            }
            Self::Renamed(sort, old, new) => format!("the {sort} `{old}` is now `{new}`"),
            Self::RetiredKind(id) => {
                format!("the kind `{id}` is retired, and a spawned entity of it is dropped")
            }
            Self::DroppedEntity(kind) => {
                format!("a spawned `{kind}` needs a definition that is gone, and is dropped")
            }
            Self::DroppedValue(id) => {
                format!("a saved `{id}` needs a definition that is gone, and is dropped")
            }
            Self::Orphans => "an entity has gone with its parent, or with the target of its link".into(),
            Self::RenamedLevel(old, new) => format!("the level `{old}` is now `{new}`"),
            Self::RenamedKey(number) => {
                let [table, old, new] = key(number);
                format!("the {table} `{old}` is now `{new}`")
            }
            Self::AddedEntity(level, id) => {
                format!("`{level}/{id}` is new, and starts as its level has it")
            }
            Self::RemovedEntity(level, id) => {
                format!("`{level}/{id}` is no longer in its level, and is gone")
            }
            Self::OtherKind(level, id) => {
                format!("`{level}/{id}` is now of another kind, and keeps the components that both have")
            }
            Self::AddedComponent(id) => {
                format!("the component `{id}` is new, and has its first value")
            }
            Self::RemovedComponent(id) => {
                format!("the component `{id}` is gone, and its value is dropped")
            }
            Self::AddedField(record, id) => {
                format!("`{record}.{id}` is new, and has its first value")
            }
            Self::RemovedField(record, id) => {
                format!("`{record}.{id}` is gone, and its value is dropped")
            }
            Self::Followed(record, id) => {
                format!("`{record}.{id}` came from content, and has the new content's value")
            }
            Self::Added(sort, name) => {
                format!("the {sort} `{name}` is new, and has its first value")
            }
            Self::Removed(sort, name) => format!("the {sort} `{name}` is gone, and is dropped"),
            Self::TickRate(old, new) => {
                format!("the tick rate was {old} and is {new}, so timers run at another pace")
            }
        }
    }
}
