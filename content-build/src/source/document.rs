//! A file that is known to be well-formed JSON within the limits.

use std::sync::Arc;

use precast_core::pack::Sealed;
use precast_core::pack::blobs::{GridBlob, TilesetBlob};
use precast_core::pack::editors::{SceneBlob, WorldPlace};

use super::tree::{Node, Tree};
use super::{comments, syntax};
use crate::diagnostics::{Code, Fault, Faults, Gauge, Source, Trace};

/// The least amount of JSON, in bytes, for which handing work to another thread saves time.
pub(super) const WORTH_A_THREAD: usize = 64 << 10;

/// A well-formed file, and its tree down to some depth.
pub(crate) struct Document {
    pub source: Arc<Source>,
    tree: Tree,
    /// For a level imported from an editor, what does not go through JSON.
    pub tile_data: Option<Box<TileData>>,
    /// For a level that a project lists, the id that it has unless it gives its own.
    pub file_id: Option<String>,
    /// For a sheet with rows that were refused and left out, its text.
    pub unread: Option<Arc<Source>>,
    /// For a large sheet, which is read in pieces, the records after this document's.
    pub rest: Vec<Self>,
    /// For a level that may be cached, the trace of its file.
    pub trace: Option<Arc<Trace>>,
}

#[derive(Default)]
pub(crate) struct TileData {
    pub grids: Vec<GridBlob>,
    /// Each with the blob that it shares with other levels.
    pub tilesets: Vec<(TilesetBlob, Arc<Sealed>)>,
    pub scene: SceneBlob,
    pub place: Option<WorldPlace>,
}

/// A file that could not be used, and its text if it has any.
pub(crate) struct UnusableFile(pub Option<Arc<Source>>);

impl Document {
    /// Checks that a text is JSON. Containers nested more than `depth` deep are left folded, to be
    /// tokenised one at a time.
    pub fn checked(
        source: Arc<Source>,
        depth: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        let gauge = &faults.gauge(gauge);
        let check = || syntax::check(&source);
        let outline = || Tree::outline(&source, depth, gauge);
        let (checked, tree) = match source.text.len() > WORTH_A_THREAD {
            true => rayon::join(check, outline),
            false => (check(), outline()),
        };
        Self::of_tree(source, checked.and(tree), faults)
    }

    /// As `checked`, but the text may have comments and trailing commas.
    pub fn with_comments(
        source: Arc<Source>,
        depth: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        // Trying it as it is spares most files a pass and a copy.
        if let Ok(document) = Self::checked(source.clone(), depth, gauge, &mut faults.fork()) {
            return Ok(document);
        }
        let (text, has_comments) = comments::blank(&source.text).map_err(|start| {
            let fault = || {
                Fault::new(Code::JsonSyntax, source.place(start), "this comment is never closed")
            };
            faults.error(|| fault().help("end it with `*/`"));
            UnusableFile(Some(source.clone()))
        })?;
        let (written, has_bom) = (Some(source.text.clone()), source.has_bom);
        let blanked =
            Source { written, has_comments, has_bom, ..Source::plain(&source.name, text) };
        Self::checked(Arc::new(blanked), depth, gauge, faults)
    }

    /// As `checked`, for text that is known to be JSON. It must still be within the limits.
    pub fn well_formed(
        source: Arc<Source>,
        depth: usize,
        gauge: &Gauge,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        let tree = Tree::outline(&source, depth, &faults.gauge(gauge));
        Self::of_tree(source, tree, faults)
    }

    fn of_tree(
        source: Arc<Source>,
        tree: Result<Tree, Box<Fault>>,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        match tree {
            Ok(tree) => Ok(Self {
                source,
                tree,
                tile_data: None,
                file_id: None,
                unread: None,
                rest: Vec::new(),
                trace: None,
            }),
            Err(fault) => {
                faults.error(|| *fault);
                Err(UnusableFile(Some(source)))
            }
        }
    }

    /// It and the `rest`.
    pub fn pieces(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.rest)
    }

    /// The size of its JSON.
    pub fn bytes(&self) -> usize {
        self.pieces().map(|piece| piece.source.text.len()).sum()
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root(&self.source.text)
    }
}
