//! Runs a program in fixed memory and bounded work. The compiler and the tick share it.

use precast::Pad;
use precast::prelude::*;

use crate::board::{Board, Direction, Pose};
use crate::program::{Block, Program};

/// The most cells that a map may have.
pub const MAX_CELLS: usize = 1 << 16;
/// Enough for any solution, since one has 99 blocks at most.
const MAX_DEPTH: usize = 100;
/// A step that has done this much work without moving the mouse starts to skip repeated passes.
const WORK_BEFORE_SKIPPING: u32 = 1000;
/// How many blocks, passes and cells of ice one step or one proof may go through.
const MAX_WORK: u32 = 5_000_000;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
pub enum Outcome {
    /// The mouse has the cheese, and the program has finished.
    Won,
    /// A move's first step met a wall or the edge.
    Blocked,
    /// A move ended on lava or a hole.
    Trapped,
    /// The program finished first.
    NotReached,
    /// A `while` saw one pose for the third time.
    InfiniteLoop,
    /// The program is nested too deeply, or takes too much work, to be run.
    TooComplex,
}

#[derive(Clone, Copy, PartialEq, Record)]
#[repr(u8)]
enum Repeat {
    Once,
    For,
    While,
}

/// A body that is being run.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Frame {
    /// The cycles and pose after pass `marked`. If the pose comes again, so do the passes between.
    mark_cycles: u64,
    mark: Pose,
    body: Program,
    next: u32,
    marked: u8,
    passes: u8,
    count: u8,
    repeat: Repeat,
}

/// A program's progress.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Run {
    cycles: u64,
    stack: [Frame; MAX_DEPTH],
    pose: Pose,
    depth: u32,
    work: u32,
    outcome: Maybe<Outcome>,
    /// For each cell, two bits a facing: how often the innermost `while` has seen it. One table is
    /// enough, since a `while` ends only with the win.
    seen: [u8; MAX_CELLS],
    _pad: Pad<2>,
}

impl Run {
    pub(crate) fn new(pose: Pose, program: Program) -> Self {
        let mut run = Self {
            cycles: 0,
            stack: [Frame::new(program, Repeat::Once, 0); MAX_DEPTH],
            pose,
            depth: 0,
            work: 0,
            outcome: Maybe::NONE,
            _pad: Pad::default(),
            seen: [0; MAX_CELLS],
        };
        run.start(pose, program);
        run
    }

    /// Begins a run, in a value that must be all zeros.
    pub(crate) fn start(&mut self, pose: Pose, program: Program) {
        self.pose = pose;
        self.depth = 1;
        self.stack[0] = Frame::new(program, Repeat::Once, 0);
    }

    /// Where the mouse is.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The cycles so far.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// How it ended, once it has.
    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome.get()
    }

    /// Runs up to and including the next move or turn. After the win, it runs to the end.
    pub(crate) fn step(&mut self, board: &Board<'_>) {
        let before = self.pose;
        self.work = 0;
        while self.outcome().is_none() && (self.pose == before || board.is_target(self.pose)) {
            let skips_repeats = board.is_target(self.pose) || self.work > WORK_BEFORE_SKIPPING;
            self.outcome = self.advance(board, skips_repeats).err().into();
        }
    }

    /// Runs to the end. Passes that repeat earlier ones are counted without being run.
    pub(crate) fn finish(&mut self, board: &Board<'_>) -> Outcome {
        loop {
            if let Err(outcome) = self.advance(board, true) {
                return outcome;
            }
        }
    }

    /// Runs one block, or ends one pass. An `Err` is how the run ended.
    fn advance(&mut self, board: &Board<'_>, skips_repeats: bool) -> Result<(), Outcome> {
        self.work += 1;
        if self.work > MAX_WORK {
            return Err(Outcome::TooComplex);
        }
        let Some(frame) = self.stack[..self.depth as usize].last_mut() else {
            return Err(if board.is_target(self.pose) {
                Outcome::Won
            } else {
                Outcome::NotReached
            });
        };
        match board.catalog[frame.body].get(frame.next as usize) {
            Some(block) => {
                frame.next += 1;
                self.execute(block.get(), board)
            }
            None => self.next_pass(board, skips_repeats),
        }
    }

    fn execute(&mut self, block: Block, board: &Board<'_>) -> Result<(), Outcome> {
        let pose = self.pose;
        let is_frozen = board.is_target(self.pose);
        self.charge(if matches!(block, Block::For { .. }) { 2 } else { 1 });
        match block {
            Block::MoveForward | Block::TurnLeft | Block::TurnRight if is_frozen => {}
            Block::TurnLeft => self.pose = pose.left(),
            Block::TurnRight => self.pose = pose.right(),
            Block::MoveForward => {
                self.pose = board.forward(pose).ok_or(Outcome::Blocked)?;
                self.work += pose.x.abs_diff(self.pose.x) + pose.y.abs_diff(self.pose.y) - 1;
                if board.cell(self.pose.x, self.pose.y).is_trap() {
                    return Err(Outcome::Trapped);
                }
            }
            Block::For { count, children } => self.enter(children, Repeat::For, count)?,
            Block::While { .. } if is_frozen => {}
            Block::While { children } => {
                self.seen.fill(0);
                self.enter(children, Repeat::While, 0)?;
            }
            Block::If { condition, children, else_children } => {
                let body = if board.holds(condition, pose) { children } else { else_children };
                self.enter(body, Repeat::Once, 0)?;
            }
            Block::Switch { branches, .. } => {
                let holds = |condition: Option<_>| condition.is_none_or(|it| board.holds(it, pose));
                let mut branches = board.catalog[branches].iter();
                if let Some(taken) = branches.find(|branch| holds(branch.condition.condition())) {
                    self.enter(taken.children, Repeat::Once, 0)?;
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, body: Program, repeat: Repeat, count: u8) -> Result<(), Outcome> {
        let frame = self.stack.get_mut(self.depth as usize).ok_or(Outcome::TooComplex)?;
        *frame = Frame::new(body, repeat, count);
        self.depth += 1;
        Ok(())
    }

    /// Starts the innermost body again, or leaves it.
    fn next_pass(&mut self, board: &Board<'_>, skips_repeats: bool) -> Result<(), Outcome> {
        let frame = &mut self.stack[self.depth as usize - 1];
        if skips_repeats && frame.repeat == Repeat::For {
            self.cycles = frame.skip_repeats(self.pose, self.cycles);
        }
        frame.next = 0;
        match frame.repeat {
            Repeat::For if frame.passes < frame.count => {
                frame.passes += 1;
                self.charge(2);
            }
            Repeat::While if !board.is_target(self.pose) => {
                self.count_visit(board)?;
                self.charge(1);
            }
            _ => self.depth -= 1,
        }
        Ok(())
    }

    /// Notes that the innermost `while` has seen the present pose. The third time, the loop can never end.
    fn count_visit(&mut self, board: &Board<'_>) -> Result<(), Outcome> {
        let Pose { x, y, facing, .. } = self.pose;
        let cell = &mut self.seen[(y * board.width + x) as usize];
        let shift = 2 * facing as u8;
        *cell += 1 << shift;
        if *cell >> shift & 3 == 3 { Err(Outcome::InfiniteLoop) } else { Ok(()) }
    }

    fn charge(&mut self, cycles: u64) {
        self.cycles = self.cycles.saturating_add(cycles);
    }
}

impl Frame {
    /// A loop starts at the end of its body, as if a pass had just ended. Its mark starts at a pose that no map
    /// has.
    fn new(body: Program, repeat: Repeat, count: u8) -> Self {
        Self {
            mark_cycles: 0,
            mark: Pose::new(u32::MAX, 0, Direction::Up),
            body,
            next: if repeat == Repeat::Once { 0 } else { u32::MAX },
            marked: 0,
            passes: 0,
            count,
            repeat,
        }
    }

    /// A pass depends only on the pose, so once a pose recurs, whole rounds of passes can be counted without being
    /// run. The mark moves at each power of two, as in Brent's cycle detection. Returns the new count of cycles.
    fn skip_repeats(&mut self, pose: Pose, mut cycles: u64) -> u64 {
        let has_come_round = pose == self.mark;
        if has_come_round {
            let length = self.passes - self.marked;
            let rounds = (self.count - self.passes) / length;
            self.passes += rounds * length;
            cycles =
                cycles.saturating_add((cycles - self.mark_cycles).saturating_mul(rounds.into()));
        }
        if has_come_round || self.passes.count_ones() <= 1 {
            self.mark = pose;
            self.marked = self.passes;
            self.mark_cycles = cycles;
        }
        cycles
    }
}
