//! A bounding volume hierarchy for things that seldom move: an R-tree with 16 entries in each node.
//!
//! It needs no cell size, and adding or removing an item takes a bounded time. Each entry has *tags*, a set of bits
//! that its ancestors have too, so a search passes over whatever has none of the tags that it wants.

mod build;
mod edit;
mod node;
mod search;
#[cfg(test)]
mod tests;

pub(super) use node::Entry;
use node::{Node, Place};
use precast_core::fault::OutOfMemory;
use precast_core::memory::LazyBuffer;
use precast_core::memory::budget::Budget;

/// The tags of a tree that tells nothing apart.
pub(super) const ANY: u32 = 1;

pub(super) struct Tree {
    nodes: LazyBuffer<Node>,
    /// For each node but the root, its entry in its parent.
    parents: Vec<Place>,
    lens: Vec<u8>,
    /// For each item in the tree, its entry in a leaf.
    places: Vec<Place>,
    /// How many nodes have been used since it was last empty, and which of those are free again.
    used: usize,
    free: Vec<u32>,
    root: usize,
    /// How many nodes lie between the root and an item, the root included. It is 0 in an empty tree.
    height: usize,
    len: usize,
}

impl Tree {
    /// A tree in which `build` can put `capacity` items, whose numbers are below `numbers`. Only those can be removed.
    pub async fn new(
        capacity: usize,
        numbers: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        // A build fills every node. Inserting fills them to about two thirds, and takes that memory when it needs it.
        let room = |per_node: usize| if capacity > 0 { capacity / per_node + 2 } else { 0 };
        let nodes = room(if numbers > 0 { 9 } else { 12 });
        if nodes >= Place::NODES {
            return Err(OutOfMemory::of::<Node>(nodes));
        }
        Ok(Self {
            nodes: LazyBuffer::new(nodes, room(12).max(32), budget).await?,
            parents: budget.filled(nodes, Place::new(0, 0)).await?,
            lens: budget.filled(nodes, 0).await?,
            places: budget.filled(numbers, Place::new(0, 0)).await?,
            used: 0,
            free: budget.empty_vec(nodes, 0).await?,
            root: 0,
            height: 0,
            len: 0,
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn untouched_bytes(&self) -> usize {
        self.nodes.untouched_bytes()
    }

    pub fn clear(&mut self) {
        self.free.clear();
        (self.used, self.height, self.len) = (0, 0, 0);
    }

    /// The entry of an item that is in the tree.
    pub fn get(&self, item: usize) -> Entry {
        let place = self.places[item];
        self.nodes[place.node()].get(place.slot())
    }

    /// The bounds and the tags of all the items together.
    pub fn root_entry(&self) -> Entry {
        if self.len == 0 { Entry::NONE } else { self.entry_of(self.root) }
    }

    /// The entry that a node's parent should have for it.
    fn entry_of(&self, node: usize) -> Entry {
        Entry { item: node as u32, ..self.nodes[node].union() }
    }

    fn new_node(&mut self) -> usize {
        let node = self.free.pop().map_or_else(
            || {
                self.used += 1;
                self.used - 1
            },
            |node| node as usize,
        );
        self.nodes.first_mut(self.used)[node] = Node::EMPTY;
        self.lens[node] = 0;
        node
    }

    /// Adds an entry to a node that has room. `level` is 1 for a leaf.
    fn push(&mut self, node: usize, level: usize, entry: Entry) {
        self.lens[node] += 1;
        self.put(Place::new(node, usize::from(self.lens[node]) - 1), level, entry);
    }

    fn put(&mut self, place: Place, level: usize, entry: Entry) {
        self.nodes[place.node()].set(place.slot(), entry);
        let places = if level == 1 { &mut self.places } else { &mut self.parents };
        places.get_mut(entry.item as usize).into_iter().for_each(|kept| *kept = place);
    }
}
