//! Infers tables from files of data, for `init`.
//!
//! | File | Job |
//! |---|---|
//! | `tables` | Finds the tables in a file, and their keys |
//! | `seen` | Gathers what sorts of value have stood in one place |
//! | `types` | Makes a type that holds all of those |

mod seen;
mod tables;
mod types;

pub(super) use tables::DataTables;
