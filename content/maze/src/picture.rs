//! A run, as text.

use precast::Engine;

use crate::board::Cell;
use crate::level::Puzzle;
use crate::machine::{Outcome, Run};

/// Reads the one entity of a maze, or gives the default if it is missing.
pub(crate) fn read<R: Default>(engine: &Engine, read: impl FnOnce(&Puzzle, &Run) -> R) -> R {
    let entities = engine.world().entities();
    let mouse = entities.read::<(&Puzzle, &Run)>().into_iter().next();
    mouse.map(|(puzzle, run)| read(puzzle, run)).unwrap_or_default()
}

/// The title, and the map with the mouse and the cheese.
pub fn picture(engine: &Engine) -> String {
    read(engine, |puzzle, run| {
        let catalog = engine.world().revision();
        let pose = run.pose();
        let board = puzzle.board(catalog);
        let glyph = |x, y| match board.cell(x, y) {
            _ if (x, y) == (pose.x, pose.y) => ["^", ">", "v", "<"][pose.facing as usize],
            _ if (x, y) == (puzzle.target.x, puzzle.target.y) => "C",
            Cell::Ground => ".",
            Cell::Wall => "#",
            Cell::Ice => "~",
            Cell::Lava => "!",
            Cell::Hole => "o",
        };
        let row = |y| Vec::from_iter((0..puzzle.width).map(|x| glyph(x, y))).join(" ");
        let rows = Vec::from_iter((0..puzzle.height).map(row));
        format!("{}\n{}", puzzle.title("en", catalog), rows.join("\n"))
    })
}

/// How the run ended, in a word.
pub fn outcome(engine: &Engine) -> String {
    let name = match read(engine, |_, run| run.outcome()) {
        None => "running",
        Some(Outcome::Won) => "won",
        Some(Outcome::Blocked) => "blocked",
        Some(Outcome::Trapped) => "trapped",
        Some(Outcome::NotReached) => "not-reached",
        Some(Outcome::InfiniteLoop) => "infinite-loop",
        Some(Outcome::TooComplex) => "too-complex",
    };
    name.into()
}
