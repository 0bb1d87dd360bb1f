//! The checks that a level's rule is made of, and the proof of its solution.

use precast::Review;
use precast::prelude::*;

use crate::board::{Board, Cell, Pose};
use crate::machine::{MAX_CELLS, Outcome, Run};
use crate::program::{Action, Body, Program, Tree};

/// Refuses each block, at any depth, whose action is not allowed. `path` is the field that holds `blocks`.
pub fn check_actions<T: Tree>(
    blocks: List<T>,
    path: &str,
    allowed: &[Action],
    review: &mut Review,
) {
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

/// Checks that the map has the size that the level states, and is not too large. Returns whether it passed.
pub fn check_size(board: &Board, review: &mut Review) -> bool {
    let Board { catalog, rows, .. } = *board;
    let width = board.width as usize;
    let height = board.height as usize;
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

/// Checks that the player or the target stands on a safe cell of the map. Returns whether it passed.
pub fn check_place(board: &Board, who: &str, [x, y]: [u32; 2], review: &mut Review) -> bool {
    for (axis, at, size) in [("x", x, board.width), ("y", y, board.height)] {
        if at >= size {
            let message =
                format_args!("this is outside the map, whose last `{axis}` is {}", size - 1);
            review.out_of_range(&format!("{who}.{axis}"), message);
            return false;
        }
    }
    let cell = board.cell(x, y);
    let is_safe = cell != Cell::Wall && !cell.is_trap();
    if !is_safe {
        review.refuse(
            who,
            format_args!("the {who} must stand on ground or ice, and `map[{y}][{x}]` is neither"),
        );
    }
    is_safe
}

/// Runs a solution, and refuses it unless it wins in exactly `cycles` cycles.
pub fn prove(board: &Board, start: Pose, solution: Program, cycles: u64, review: &mut Review) {
    let mut run = Run::new(start, solution);
    let outcome = run.finish(board);
    let Pose { x, y, .. } = run.pose();
    let how = match outcome {
        Outcome::Won if run.cycles() == cycles => return,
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
