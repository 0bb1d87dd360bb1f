//! Systems and the engine's steps appear in a profiler.

use precast::Limits;
use precast_tests::storm;
use profiling::puffin::{
    self, GlobalFrameView, GlobalProfiler, Reader, Scope, ScopeCollection, Stream,
};

/// Each zone under one at this offset, indented by its depth.
fn zones(stream: &Stream, offset: u64, names: &ScopeCollection, indent: &str) -> Vec<String> {
    let scopes = Reader::with_offset(stream, offset).unwrap().map(Result::unwrap);
    let with_children = |Scope { id, record, child_begin_position, .. }: Scope| {
        let own = format!("{indent}{} {}", names.fetch_by_id(&id).unwrap().name(), record.data);
        [
            vec![own.trim_end().to_owned()],
            zones(stream, child_begin_position, names, &format!("{indent}  ")),
        ]
        .concat()
    };
    scopes.flat_map(with_children).collect()
}

#[test]
fn a_tick_has_a_zone_for_each_step() {
    let mut engine = storm::engine(Limits::default().checkpoints(1));
    engine.step(&[]).unwrap();
    let view = GlobalFrameView::default();
    puffin::set_scopes_on(true);
    engine.step(&[]).unwrap();
    engine.capture().unwrap();
    GlobalProfiler::lock().new_frame();

    let view = view.lock();
    let frame = view.latest_frame().unwrap().unpacked().ok().unwrap();
    let streams = frame.thread_streams.values();
    let found =
        Vec::from_iter(streams.flat_map(|it| zones(&it.stream, 0, view.scope_collection(), "")));
    assert_eq!(found[..3], ["tick", "  system timers", "  system precast_tests::voyage::sail"]);
    assert_eq!(found[found.len() - 3..], ["  commit", "  hierarchy", "capture"]);
    assert!(found.contains(&"  system collision".into()), "{found:?}");
}
