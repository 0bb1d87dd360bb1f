//! A mouse follows a program of blocks to the cheese. Each level is a document of the game's own shape,
//! and the compiler proves its solution.

mod board;
mod level;
mod machine;
mod program;
mod proof;

use precast::prelude::*;

pub use board::{Board, Cell, Direction, Pose};
pub use level::{Looks, Puzzle, Terrain, in_order};
pub use machine::{Outcome, Run};
pub use program::count_blocks;

#[derive(Clone, Copy, Kind)]
#[precast(recipe = start)]
struct Mouse(Puzzle, Run);

fn start(Mouse(puzzle, run): &mut Mouse, _: &Catalog) -> Result<(), Fault> {
    run.start(puzzle.player.pose(), puzzle.optimal_solution);
    Ok(())
}

fn follow_program(t: &mut Tick) -> Result<(), Fault> {
    for (puzzle, run) in t.entities.query::<(&Puzzle, &mut Run)>() {
        run.step(&Board::new(puzzle, t.catalog));
    }
    Ok(())
}

fn read(engine: &Engine, figure: impl Fn(&Puzzle, &Run) -> u64) -> f64 {
    let entities = engine.world().entities();
    let mice = entities.read::<(&Puzzle, &Run)>().into_iter();
    mice.map(|(puzzle, run)| figure(puzzle, run)).sum::<u64>() as f64
}

/// The game. Each tick makes one move or turn of the level's solution.
pub fn game() -> Game {
    Game::new("maze")
        .kind::<Mouse>(0)
        .system(follow_program)
        .probe("won", |engine| read(engine, |_, run| (run.outcome() == Some(Outcome::Won)).into()))
        .probe("cycles", |engine| read(engine, |_, run| run.cycles()))
        .probe("blocks", |engine| {
            read(engine, |puzzle, _| {
                count_blocks(puzzle.optimal_solution, engine.world().revision())
            })
        })
}
