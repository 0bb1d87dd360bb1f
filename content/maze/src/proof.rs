//! The rules between a level's fields, and the proof of its solution.

use precast::Review;
use precast::prelude::*;

use crate::board::{Board, Cell, Pose};
use crate::level::Puzzle;
use crate::machine::{MAX_CELLS, Outcome, Run};
use crate::program::{Action, Body, Tree, count_blocks};

const MAX_TITLE: usize = 80;

pub fn check(puzzle: &Puzzle, review: &mut Review) {
    let catalog = review.catalog();
    for (locale, &title) in catalog.map(puzzle.title).iter() {
        let length = catalog[title].chars().count();
        if !(1..=MAX_TITLE).contains(&length) {
            let message =
                format_args!("a title has 1 to {MAX_TITLE} characters, and this has {length}");
            review.out_of_range(&format!("title.{locale}"), message);
        }
    }
    let allowed = &catalog[puzzle.allowed_actions];
    check_actions(puzzle.default_actions, "defaultActions", allowed, review);
    check_actions(puzzle.optimal_solution, "optimalSolution", allowed, review);

    let blocks = count_blocks(puzzle.optimal_solution, catalog);
    if blocks != u64::from(puzzle.optimal_action_count) {
        let message = format_args!("the solution has {blocks} blocks, `start` included");
        review.out_of_range("optimalActionCount", message);
    }
    let Puzzle { player, target, .. } = puzzle;
    if has_its_size(puzzle, review)
        && (is_safe(puzzle, "player", [player.x, player.y], review)
            & is_safe(puzzle, "target", [target.x, target.y], review))
    {
        prove(puzzle, review);
    }
}

fn check_actions<T: Tree>(blocks: List<T>, path: &str, allowed: &[Action], review: &mut Review) {
    let catalog = review.catalog();
    for (index, block) in catalog[blocks].iter().enumerate() {
        if !allowed.contains(&block.action()) {
            review.refuse(
                &format!("{path}[{index}].action"),
                "this action is not in `allowedActions`",
            );
        }
        block.each_body(catalog, &mut |which, body| {
            let path = match which {
                Body::Children => format!("{path}[{index}].children"),
                Body::ElseChildren => format!("{path}[{index}].elseChildren"),
                Body::Branch(branch) => format!("{path}[{index}].branches[{branch}].children"),
            };
            check_actions(body, &path, allowed, review);
        });
    }
}

fn has_its_size(puzzle: &Puzzle, review: &mut Review) -> bool {
    let catalog = review.catalog();
    let width = puzzle.width as usize;
    let height = puzzle.height as usize;
    let rows = &catalog[puzzle.map];
    let mut fits = true;
    let mut refuse = |field: &str, message: String| {
        review.out_of_range(field, message);
        fits = false;
    };
    if rows.len() != height {
        refuse("height", format!("the map has {} rows", rows.len()));
    }
    let lengths = rows.iter().map(|&row| catalog[row].len());
    match lengths.clone().min() {
        Some(all) if all != width && lengths.clone().max() == Some(all) => {
            refuse("width", format!("each row of the map has {all} cells"));
        }
        _ => {
            for (y, length) in lengths.clone().enumerate().filter(|&(_, length)| length != width) {
                refuse(
                    &format!("map[{y}]"),
                    format!("this row has {length} cells, and `width` is {width}"),
                );
            }
        }
    }
    if lengths.sum::<usize>() > MAX_CELLS {
        refuse("map", format!("a map may have {MAX_CELLS} cells at most"));
    }
    fits
}

fn is_safe(puzzle: &Puzzle, who: &str, [x, y]: [u32; 2], review: &mut Review) -> bool {
    for (axis, at, size) in [("x", x, puzzle.width), ("y", y, puzzle.height)] {
        if at >= size {
            let message =
                format_args!("this is outside the map, whose last `{axis}` is {}", size - 1);
            review.out_of_range(&format!("{who}.{axis}"), message);
            return false;
        }
    }
    let cell = Board::new(puzzle, review.catalog()).cell(x, y);
    let is_safe = cell != Cell::Wall && !cell.is_trap();
    if !is_safe {
        review.refuse(
            who,
            format_args!("the {who} must stand on ground or ice, and `map[{y}][{x}]` is neither"),
        );
    }
    is_safe
}

fn prove(puzzle: &Puzzle, review: &mut Review) {
    let mut run = Run::new(puzzle.player.pose(), puzzle.optimal_solution);
    let outcome = run.finish(&Board::new(puzzle, review.catalog()));
    let Pose { x, y, .. } = run.pose();
    let how = match outcome {
        Outcome::Won if run.cycles() == puzzle.optimal_iterations => return,
        Outcome::Won => {
            let more = if run.cycles() == u64::MAX { "more than " } else { "" };
            let message = format_args!("the solution takes {more}{} cycles", run.cycles());
            return review.out_of_range("optimalIterations", message);
        }
        Outcome::TooComplex => {
            return review.refuse(
                "optimalSolution",
                "the solution takes too much work to run; nest fewer loops",
            );
        }
        Outcome::Blocked => "is blocked",
        Outcome::Trapped => "is trapped",
        Outcome::NotReached => "stops short",
        Outcome::InfiniteLoop => "loops for ever",
    };
    review.refuse(
        "optimalSolution",
        format_args!("the solution does not win: the mouse {how} at x {x}, y {y}"),
    );
}
