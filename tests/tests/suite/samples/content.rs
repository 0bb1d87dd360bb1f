//! The content that is committed for each sample.

use precast_tests::{ARENA, Content, LETTERS, MAZE, SIEGE, SWARM, WORKSHOP, workshop};

#[test]
fn committed_content_is_clean_and_canonical() {
    for (root, game) in [
        (SWARM, swarm::game()),
        (ARENA, arena::game()),
        (MAZE, maze::game()),
        (LETTERS, letters::game()),
        (SIEGE, siege::game()),
        (WORKSHOP, workshop::game()),
    ] {
        let content = Content::copy_of(root, Some(game));
        assert_eq!((content.faults(), content.format()), (vec![], vec![]), "{root}");
    }
}
