//! From files to JSON that is known to be well formed and within the limits.
//!
//! serde_json judges the syntax. A small scanner then walks the proven text, which gives what
//! serde cannot: the position of every token, duplicate keys, numbers exactly as written, and a
//! way to visit records in any order, one at a time.

mod ahead;
mod encoding;
mod number;
mod reader;
mod root;
mod scan;
mod syntax;
mod tree;
pub(crate) mod xml;

use std::sync::Arc;

pub(crate) use ahead::read_ahead;
pub(crate) use number::{NotInteger, parse_f32, parse_integer};
use precast_core::pack::blobs::{GridBlob, TilesetBlob};
pub(crate) use reader::{Found, Reader, is_slug};
pub(crate) use root::Root;
pub(crate) use scan::Extent;
pub(crate) use tree::{Node, Sort, Tree};

use crate::diagnostics::{Fault, Faults};
use crate::limits::Gauge;
use crate::text::Source;

/// The bytes of JSON that repay handing work to another thread.
const WORTH_A_THREAD: usize = 64 << 10;

/// A well-formed file, and its tree down to some depth.
pub(crate) struct Document {
    pub source: Arc<Source>,
    tree: Tree,
    /// For a level that was made from an editor's, what is too bulky to go through JSON.
    pub drawn: Option<Drawn>,
    /// For a level that a project lists, the id that it has unless it gives its own.
    pub file_id: Option<String>,
}

#[derive(Default)]
pub(crate) struct Drawn {
    pub grids: Vec<GridBlob>,
    pub tilesets: Vec<TilesetBlob>,
}

pub(crate) enum File {
    Json(Document),
    Xml(Arc<Source>),
}

/// A file that could not be used, and its text if it has any.
pub(crate) struct Unusable(pub Option<Arc<Source>>);

impl Document {
    /// Containers more than `levels` deep are left folded, to be read one at a time.
    pub fn parse(
        name: &str,
        bytes: Vec<u8>,
        levels: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Self, Unusable> {
        let (source, fault) = encoding::decode(name, bytes);
        let judge = || fault.map_or_else(|| syntax::check(&source), Err);
        let outline = || Tree::outline(&source, levels, gauge);
        let (checked, tree) = if source.text.len() > WORTH_A_THREAD {
            rayon::join(judge, outline)
        } else {
            (judge(), outline())
        };
        Self::of_tree(source, checked.and(tree), faults)
    }

    /// As `parse`, for text that is known to be JSON.
    pub fn well_formed(
        source: Arc<Source>,
        levels: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Self, Unusable> {
        let tree = Tree::outline(&source, levels, gauge);
        Self::of_tree(source, tree, faults)
    }

    fn of_tree(
        source: Arc<Source>,
        tree: Result<Tree, Box<Fault>>,
        faults: &mut Faults,
    ) -> Result<Self, Unusable> {
        match tree {
            Ok(tree) => Ok(Self { source, tree, drawn: None, file_id: None }),
            Err(fault) => {
                faults.error(|| *fault);
                Err(Unusable(Some(source)))
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root(&self.source.text)
    }
}

/// An error in reading a file that a caller has named.
pub(crate) fn unreadable(path: &std::path::Path, error: std::io::Error) -> std::io::Error {
    std::io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
}
