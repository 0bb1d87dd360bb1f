//! A mouse follows a program of blocks to the cheese. Each level is a document of the game's own shape,
//! and the compiler proves its solution.

mod board;
mod level;
mod machine;
mod picture;
mod program;
mod proof;

pub use board::{Board, Cell, Direction, Pose};
pub use level::{Looks, Puzzle, Terrain, in_order};
pub use machine::{Outcome, Run};
use picture::read;
pub use picture::{outcome, picture};
use precast::prelude::*;
use program::{Attempt, Program, count_blocks, uses_only};

#[derive(Clone, Copy, Kind)]
#[precast(recipe = start)]
struct Mouse(Puzzle, Run);

fn program_for(puzzle: &Puzzle, catalog: &Catalog) -> Program {
    let given = catalog.table::<Attempt>().find("given");
    given.map_or(puzzle.optimal_solution, |given| catalog[given].blocks)
}

fn start(Mouse(puzzle, run): &mut Mouse, catalog: &Catalog) -> Result<(), Fault> {
    let program = program_for(puzzle, catalog);
    if !uses_only(&catalog[puzzle.allowed_actions], program, catalog) {
        return Err(Fault::Game("the program uses an action that this level does not allow"));
    }
    run.start(puzzle.player.pose(), program);
    Ok(())
}

fn follow_program(t: &mut Tick) -> Result<(), Fault> {
    for (puzzle, run) in t.entities.query::<(&Puzzle, &mut Run)>() {
        run.step(&puzzle.board(t.catalog));
    }
    Ok(())
}

/// The game. Each tick makes one move or turn of the given program, or else of the level's solution.
pub fn game() -> Game {
    Game::new("maze")
        .kind::<Mouse>(0)
        .definition::<Attempt>()
        .system(follow_program)
        .probe("blocks", |engine| {
            let catalog = engine.world().revision();
            read(engine, |puzzle, _| count_blocks(program_for(puzzle, catalog), catalog)) as f64
        })
        .probe("cycles", |engine| read(engine, |_, run| run.cycles()) as f64)
}
