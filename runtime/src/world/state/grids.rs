//! Live grids as a part of a world's state.

use precast_core::memory::SnapshotCopier;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::storage::StateHasher;

use super::part::{SaveContext, StatePart};
use crate::grids::LiveGrids;

impl StatePart for LiveGrids {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        self.checkpoint(copier);
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash(hasher);
    }

    fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
        if !context.values_only {
            self.save(saver, context.level);
        }
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        let level = loader.root_level()?;
        self.load(loader, level)
    }
}
