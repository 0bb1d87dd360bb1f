//! The built-in verbs, each in a file of its name, with its arguments, its help and its work.

mod blame;
mod budget;
mod build;
mod c_header;
mod check;
mod completions;
mod desync;
mod diff;
mod dump;
mod explain;
mod fmt;
mod init;
mod inspect;
mod inspect_layer;
mod json_schema;
mod migrate;
mod new;
mod play;
mod replay;
mod run;
mod schema;
mod verb;
mod view;

use verb::BuiltIn;

/// Every built-in verb, in the order of the help.
pub(crate) const VERBS: &[BuiltIn] = &[
    BuiltIn::of::<check::Check>(),
    BuiltIn::of::<build::Build>(),
    BuiltIn::of::<inspect::Inspect>(),
    BuiltIn::of::<dump::Dump>(),
    BuiltIn::of::<explain::Explain>(),
    BuiltIn::of::<diff::Diff>(),
    BuiltIn::of::<init::Init>(),
    BuiltIn::of::<run::Run>(),
    BuiltIn::of::<play::Play>(),
    BuiltIn::of::<replay::Replay>(),
    BuiltIn::of::<desync::Desync>(),
    BuiltIn::of::<view::View>(),
    BuiltIn::of::<blame::Blame>(),
    BuiltIn::of::<budget::Budget>(),
    BuiltIn::of::<fmt::Fmt>(),
    BuiltIn::of::<migrate::Migrate>(),
    BuiltIn::of::<schema::Schema>(),
    BuiltIn::of::<c_header::CHeader>(),
    BuiltIn::of::<new::New>(),
    BuiltIn::of::<completions::Completions>(),
    BuiltIn::of::<json_schema::JsonSchema>(),
];
