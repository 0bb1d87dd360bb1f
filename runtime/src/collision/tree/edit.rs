//! Adds and removes a tree's items, one at a time.

use super::Tree;
use super::node::{Entry, Node, Place, WIDTH};
use crate::collision::shape::Aabb;

/// The fewest entries that a split leaves in a node. One with fewer joins a neighbour, if that has room.
const LEAST: usize = 6;

impl Tree {
    /// Whether this many items can surely be inserted.
    pub fn has_room(&self, items: usize) -> bool {
        self.nodes.len() - self.used + self.free.len() >= items * (self.height + items)
    }

    /// Adds an item. There must be room.
    pub fn insert(&mut self, entry: Entry) {
        if self.height == 0 || self.is_full(self.root) {
            let root = self.new_node();
            if self.height > 0 {
                self.push(root, self.height + 1, self.entry_of(self.root));
            }
            self.root = root;
            self.height += 1;
        }
        // Full nodes are split on the way down, so a parent always has room.
        let mut node = self.root;
        for level in (2..=self.height).rev() {
            let mut slot = self.best_slot(node, entry.aabb, None);
            let child = self.nodes[node].items[slot] as usize;
            if self.is_full(child) {
                self.split(child, level - 1);
                let last = usize::from(self.lens[node]) - 1;
                let costs = self.nodes[node].costs(entry.aabb);
                slot = if costs[last] < costs[slot] { last } else { slot };
            }
            let grown = self.nodes[node].get(slot).with(entry);
            self.nodes[node].set(slot, grown);
            node = grown.item as usize;
        }
        self.push(node, 1, entry);
        self.len += 1;
    }

    fn is_full(&self, node: usize) -> bool {
        usize::from(self.lens[node]) == WIDTH
    }

    /// The entry of a node that `aabb` suits best. There must be one besides `except`.
    fn best_slot(&self, node: usize, aabb: Aabb, except: Option<usize>) -> usize {
        let costs = self.nodes[node].costs(aabb);
        let slots = (0..usize::from(self.lens[node])).filter(|&slot| Some(slot) != except);
        slots.reduce(|best, slot| if costs[slot] < costs[best] { slot } else { best }).unwrap_or(0)
    }

    /// Cuts a full node in two, where the halves have the least perimeter. The second is its parent's last entry.
    fn split(&mut self, node: usize, level: usize) {
        let cut_along = |axis: usize| {
            let mut entries: [_; WIDTH] = std::array::from_fn(|slot| self.nodes[node].get(slot));
            let middle = |entry: &Entry| 0.5 * entry.aabb.min[axis] + 0.5 * entry.aabb.max[axis];
            entries.sort_unstable_by(|a, b| middle(a).total_cmp(&middle(b)));
            let perimeter = |entries: &[Entry]| {
                let aabb = entries.iter().fold(Aabb::EMPTY, |all, entry| all.union(entry.aabb));
                (aabb.max - aabb.min).element_sum()
            };
            let cuts = [WIDTH / 2, LEAST, WIDTH - LEAST]
                .map(|at| (perimeter(&entries[..at]) + perimeter(&entries[at..]), at));
            let [first, rest @ ..] = cuts;
            (
                rest.into_iter().fold(first, |best, cut| if cut.0 < best.0 { cut } else { best }),
                entries,
            )
        };
        let [across, up] = [0, 1].map(cut_along);
        let ((_, at), entries) = if up.0.0 < across.0.0 { up } else { across };
        let other = self.new_node();
        self.nodes[node] = Node::EMPTY;
        self.lens[node] = 0;
        for (index, entry) in entries.into_iter().enumerate() {
            self.push(if index < at { node } else { other }, level, entry);
        }
        let place = self.parents[node];
        self.put(place, level + 1, self.entry_of(node));
        self.push(place.node(), level + 1, self.entry_of(other));
    }

    /// Removes an item that is in the tree.
    pub fn remove(&mut self, item: usize) {
        self.len -= 1;
        if self.len == 0 {
            return self.clear();
        }
        let mut node = self.places[item].node();
        self.take_out(self.places[item], 1);
        for level in 1..self.height {
            let place = self.parents[node];
            self.join_neighbour(node, level);
            let entry = self.entry_of(node);
            if self.lens[node] == 0 {
                self.free.push(node as u32);
                self.take_out(place, level + 1);
            } else if entry.is(self.nodes[place.node()].get(place.slot())) {
                break;
            } else {
                self.put(place, level + 1, entry);
            }
            node = place.node();
        }
        while self.height > 1 && self.lens[self.root] == 1 {
            self.free.push(self.root as u32);
            self.root = self.nodes[self.root].items[0] as usize;
            self.height -= 1;
        }
    }

    /// Removes an entry from its node, and fills the gap with the last.
    fn take_out(&mut self, place: Place, level: usize) {
        self.lens[place.node()] -= 1;
        let last = usize::from(self.lens[place.node()]);
        self.put(place, level, self.nodes[place.node()].get(last));
        self.nodes[place.node()].set(last, Entry::NONE);
    }

    /// Moves the entries of a node that has too few to its nearest sibling, if they fit there.
    fn join_neighbour(&mut self, node: usize, level: usize) {
        let place = self.parents[node];
        let len = usize::from(self.lens[node]);
        if len >= LEAST - 1 || len == 0 || self.lens[place.node()] == 1 {
            return;
        }
        let slot = self.best_slot(place.node(), self.entry_of(node).aabb, Some(place.slot()));
        let sibling = self.nodes[place.node()].items[slot] as usize;
        if len + usize::from(self.lens[sibling]) <= WIDTH {
            (0..len).for_each(|slot| self.push(sibling, level, self.nodes[node].get(slot)));
            self.lens[node] = 0;
            self.put(Place::new(place.node(), slot), level + 1, self.entry_of(sibling));
        }
    }
}
