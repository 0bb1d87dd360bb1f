//! The lists of contacts at each checkpoint. A snapshot would hold memory for their whole capacity, which is seldom used.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{LazyBuffer, SnapshotCopier, try_vec};

use super::sort::take;

pub(super) struct ContactCopies<T> {
    /// One more than that of the checkpoint before, as in a timeline. It picks a copy.
    depth: usize,
    copies: Vec<LazyBuffer<T>>,
}

impl<T: Copy + bytemuck::Zeroable> ContactCopies<T> {
    /// Each copy has room for `capacity` items, of which `expected` take memory now.
    pub async fn new(
        checkpoints: usize,
        capacity: usize,
        expected: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let mut copies = try_vec(checkpoints)?;
        for _ in 0..checkpoints {
            copies.push(LazyBuffer::new(capacity, expected, budget).await?);
        }
        Ok(Self { depth: 0, copies })
    }

    /// Captures or restores some lists, whose lengths the caller keeps.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>, lists: [&mut [T]; 3]) {
        let mut depth = self.depth.wrapping_add(1);
        copier.value(&mut depth);
        if copier.is_measuring() {
            return;
        }
        self.depth = depth;
        let at = depth % self.copies.len();
        let mut copy = self.copies[at].first_mut(lists.iter().map(|list| list.len()).sum());
        for list in lists {
            let kept = take(&mut copy, list.len());
            let (to, from) = if copier.is_restoring() { (list, kept) } else { (kept, list) };
            to.copy_from_slice(from);
        }
    }

    pub fn untouched_bytes(&self) -> usize {
        self.copies.iter().map(LazyBuffer::untouched_bytes).sum()
    }
}
