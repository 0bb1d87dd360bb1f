//! Writing a save never harms the one that it replaces.

use std::time::Duration;

use precast::Save;
use precast_tests::Content;
use serde_json::json;

use super::stormy;
use crate::support::{command, run, run_ok};

#[test]
fn killing_a_save_midway_leaves_the_last_one_whole() {
    let content = Content::copy_of(precast_tests::ARENA, None);
    let exit = |n| json!({ "id": format!("e{n}"), "kind": "exit", "transform": { "position": [0, 0], "rotation": 0, "scale": [1, 1] }, "properties": { "half_extent": [1, 1], "next_level": "big" } });
    content.write(
        "levels/big.json",
        precast_tests::level("big", (0..20_000).map(exit).collect()).to_string(),
    );
    run_ok(&content, "tool build content -o a.pack");
    let line = |ticks| format!("tool run a.pack --level big --ticks {ticks} --save saves/a.save");
    let path = content.outside("saves/a.save");
    run_ok(&content, &line(0));

    // Each write removes the temporary file that the last one left, so they are told apart by name.
    let temporary = || {
        let entries = content.outside("saves").read_dir().unwrap();
        entries.map(|entry| entry.unwrap().path()).find(|file| *file != path)
    };
    let mut interrupted = 0;
    for ticks in 1..=40 {
        let last = Save::read(&path).unwrap().ticks();
        let before = temporary();
        let is_midway = || temporary().is_some_and(|file| Some(file) != before);
        let mut child =
            command(&content, &line(ticks)).stdout(std::process::Stdio::null()).spawn().unwrap();
        while !is_midway() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(20));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(Save::read(&path).unwrap().ticks(), if is_midway() { last } else { ticks });
        interrupted += usize::from(is_midway());
        if interrupted == 3 {
            break;
        }
    }
    assert!(interrupted > 0);
}

#[test]
fn a_failed_write_names_the_file_and_touches_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let save = stormy().save().unwrap();
    let path = folder.path().join("slot/1.save");
    save.write(&path).unwrap();
    for blocked in [folder.path().join("slot"), path.join("under-a-file")] {
        assert!(
            save.write(&blocked).unwrap_err().to_string().starts_with(blocked.to_str().unwrap())
        );
    }
    assert_eq!(
        (Save::read(&path).unwrap().hash(), folder.path().join("slot").read_dir().unwrap().count()),
        (save.hash(), 1)
    );
}

#[cfg(unix)]
#[test]
fn a_private_save_stays_private_when_it_is_replaced() {
    use std::os::unix::fs::PermissionsExt;
    let file = tempfile::NamedTempFile::new().unwrap();
    let save = stormy().save().unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    save.write(file.path()).unwrap();
    assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_plain_command_does_not_save_a_game_without_the_game_s_own_state() {
    let content = Content::workshop();
    let status = |line| run(&content, line).status;
    assert_eq!(
        [status("build content -o a.pack"), status("run a.pack --ticks 2 --save s")],
        [0, 0]
    );
    let before = std::fs::read(content.outside("s")).unwrap();
    let refused = run(&content, "tool run a.pack --ticks 1 --load s --save s");
    assert!(
        refused.status == 1 && refused.stderr.contains("the component `charge`"),
        "{}",
        refused.stderr
    );
    assert_eq!(std::fs::read(content.outside("s")).unwrap(), before);
    assert_eq!(status("tool run a.pack --ticks 1 --load s"), 0);
    assert_eq!(
        [
            status("tool run a.pack --ticks 1 --save own"),
            status("tool run a.pack --ticks 1 --load own --save own")
        ],
        [0, 0]
    );
}
