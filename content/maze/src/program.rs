//! Programs, which are trees in the pack.

use precast::prelude::*;
use precast::{Pad, Tagged};

pub type Program = List<Tagged<Block>>;

/// A player's program, which `run --program` gives.
#[derive(Clone, Copy, Definition)]
#[precast(name = "program")]
#[repr(C)]
pub struct Attempt {
    id: Text,
    pub blocks: Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Action {
    MoveForward,
    TurnLeft,
    TurnRight,
    For,
    If,
    While,
    Switch,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[expect(clippy::enum_variant_names, reason = "these are their names in content")]
#[repr(u8)]
pub enum Condition {
    PathAhead,
    PathLeft,
    PathRight,
}

/// A branch's condition.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Case {
    PathAhead,
    PathLeft,
    PathRight,
    Default,
}

impl Case {
    /// `None` for the default branch, which always holds.
    pub fn condition(self) -> Option<Condition> {
        match self {
            Self::PathAhead => Some(Condition::PathAhead),
            Self::PathLeft => Some(Condition::PathLeft),
            Self::PathRight => Some(Condition::PathRight),
            Self::Default => None,
        }
    }
}

/// One block of a complete program.
#[derive(Clone, Copy, Record)]
#[precast(tag = "action", camel_case)]
pub enum Block {
    MoveForward,
    TurnLeft,
    TurnRight,
    For {
        #[precast(range = 1..=99)]
        count: u8,
        #[precast(length = 1..)]
        children: Program,
    },
    If {
        condition: Condition,
        #[precast(default = [])]
        children: Program,
        #[precast(default = [])]
        else_children: Program,
    },
    While {
        #[precast(length = 1..)]
        children: Program,
    },
    Switch {
        #[precast(length = 1..)]
        branches: List<Branch>,
        /// The format lets any block with a body have children. In a switch they count as blocks, and never run.
        #[precast(default = [])]
        children: Program,
    },
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Branch {
    pub condition: Case,
    pub _pad: Pad<3>,
    #[precast(default = [])]
    pub children: Program,
}

/// A block that a player starts with, which need not be complete.
#[derive(Clone, Copy, Record)]
#[precast(camel_case)]
#[repr(C)]
pub struct Starter {
    pub action: Action,
    pub movable: bool,
    pub modifiable: Maybe<bool>,
    #[precast(range = 1..=99)]
    pub count: Maybe<u8>,
    pub condition: Maybe<Condition>,
    #[precast(default = [])]
    pub children: List<Starter>,
    #[precast(default = [])]
    pub else_children: List<Starter>,
    #[precast(default = [])]
    pub branches: List<StarterBranch>,
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct StarterBranch {
    pub condition: Maybe<Case>,
    pub _pad: Pad<2>,
    #[precast(default = [])]
    pub children: List<Starter>,
}

/// Which of a block's lists a body is.
#[derive(Clone, Copy)]
pub enum Body {
    Children,
    ElseChildren,
    Branch(usize),
}

/// A block of a complete program, or of a starter one.
pub trait Tree: precast::Plain {
    fn action(&self) -> Action;
    fn each_body(&self, catalog: &Catalog, visit: &mut dyn FnMut(Body, List<Self>));
}

impl Tree for Tagged<Block> {
    fn action(&self) -> Action {
        match self.get() {
            Block::MoveForward => Action::MoveForward,
            Block::TurnLeft => Action::TurnLeft,
            Block::TurnRight => Action::TurnRight,
            Block::For { .. } => Action::For,
            Block::If { .. } => Action::If,
            Block::While { .. } => Action::While,
            Block::Switch { .. } => Action::Switch,
        }
    }

    fn each_body(&self, catalog: &Catalog, visit: &mut dyn FnMut(Body, Program)) {
        match self.get() {
            Block::MoveForward | Block::TurnLeft | Block::TurnRight => {}
            Block::For { children, .. } | Block::While { children } => {
                visit(Body::Children, children)
            }
            Block::If { children, else_children, .. } => {
                visit(Body::Children, children);
                visit(Body::ElseChildren, else_children);
            }
            Block::Switch { branches, children } => {
                visit(Body::Children, children);
                for (index, branch) in catalog[branches].iter().enumerate() {
                    visit(Body::Branch(index), branch.children);
                }
            }
        }
    }
}

impl Tree for Starter {
    fn action(&self) -> Action {
        self.action
    }

    fn each_body(&self, catalog: &Catalog, visit: &mut dyn FnMut(Body, List<Self>)) {
        visit(Body::Children, self.children);
        visit(Body::ElseChildren, self.else_children);
        for (index, branch) in catalog[self.branches].iter().enumerate() {
            visit(Body::Branch(index), branch.children);
        }
    }
}

pub fn uses_only(allowed: &[Action], program: Program, catalog: &Catalog) -> bool {
    catalog[program].iter().all(|block| {
        let mut holds = allowed.contains(&block.action());
        block.each_body(catalog, &mut |_, body| holds &= uses_only(allowed, body, catalog));
        holds
    })
}

/// A program's size: one for `start`, and one for every action in the tree.
pub fn count_blocks(program: Program, catalog: &Catalog) -> u64 {
    let mut count = 1 + catalog[program].len() as u64;
    for block in &catalog[program] {
        block.each_body(catalog, &mut |_, body| count += count_blocks(body, catalog) - 1);
    }
    count
}
