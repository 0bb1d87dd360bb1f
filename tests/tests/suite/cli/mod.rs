//! The command's verbs, each run as a real process.

mod interruptions;
mod migrate;
mod plain_text;
mod verbs;
mod watch;
