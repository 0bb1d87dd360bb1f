//! Arena under rollback netcode, through the ggrs crate: its sync test, then two peers on a bad link. One
//! player walks and the other attacks, and together they leave the first room.
//!
//! ```sh
//! cargo run -p arena --example netplay
//! ```

mod driver;
mod link;

use std::time::Duration;

use driver::{Arena, Driver, WINDOW, keys};
use ggrs::{
    DesyncDetection, Frame, GgrsError, GgrsEvent, PlayerType, SessionBuilder, SessionState,
};
use precast::Rng;

/// When the players let go of their keys. From then on every prediction is right.
const PLAYED: Frame = 400;
const FRAMES: Frame = PLAYED + 3 * WINDOW as Frame;

/// A player's keys in a frame. They change often, so that ggrs often predicts wrongly.
fn script(player: usize, frame: Frame) -> u8 {
    let mut rng = Rng::new(player as u64).fork(frame as u64 / 3);
    match (player, frame) {
        (_, PLAYED..) => 0,
        (0, _) => {
            [keys::UP, 0, keys::DOWN, 0][frame as usize / 2 % 4]
                | if rng.chance(0.9) { keys::RIGHT } else { 0 }
        }
        _ => keys::ATTACK * u8::from(rng.chance(0.5)),
    }
}

fn compile() -> Vec<u8> {
    precast_build::Compiler::new(env!("CARGO_MANIFEST_DIR")).compile().unwrap().pack.unwrap()
}

fn builder() -> SessionBuilder<Arena> {
    SessionBuilder::new().with_max_prediction_window(WINDOW)
}

/// Plays the script with no ggrs and no rollback, for the hash that the other runs must reach.
fn alone(pack: &[u8]) -> Driver {
    let mut driver = Driver::new(pack);
    (0..FRAMES).for_each(|frame| driver.advance(script(0, frame) | script(1, frame)));
    driver
}

/// ggrs rolls back in every frame, and fails if any checksum changes.
fn sync_test(pack: &[u8]) -> Result<Driver, GgrsError> {
    let mut session = builder().with_check_distance(WINDOW - 1).start_synctest_session()?;
    let mut driver = Driver::new(pack);
    for frame in 0..FRAMES {
        (0..2).try_for_each(|player| session.add_local_input(player, script(player, frame)))?;
        session.advance_frame()?.into_iter().for_each(|request| driver.handle(request));
    }
    Ok(driver)
}

/// Plays the script on two peers. Returns them, and how many messages the link lost.
fn two_peers(pack: &[u8], seed: u64) -> Result<([Driver; 2], usize), GgrsError> {
    let (sockets, network) = link::link(seed);
    let mut sessions = Vec::new();
    for (own, socket) in sockets.into_iter().enumerate() {
        let builder = builder()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(Duration::from_secs(600));
        sessions.push(
            builder
                .add_player(PlayerType::Local, own)?
                .add_player(PlayerType::Remote(1 - own), 1 - own)?
                .start_p2p_session(socket)?,
        );
    }
    // ggrs repeats a lost handshake only after a fifth of a second, so loss starts after that.
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        sessions.iter_mut().for_each(|session| session.poll_remote_clients());
    }
    network.borrow_mut().loss = 0.15;

    let mut drivers = [(); 2].map(|()| Driver::new(pack));
    while drivers.iter().any(|driver| driver.frame < FRAMES) {
        for (player, (session, driver)) in sessions.iter_mut().zip(&mut drivers).enumerate() {
            if driver.frame == FRAMES {
                session.poll_remote_clients();
                continue;
            }
            session.add_local_input(player, script(player, session.current_frame()))?;
            session.advance_frame()?.into_iter().for_each(|request| driver.handle(request));
            assert!(
                !session.events().any(|event| matches!(event, GgrsEvent::DesyncDetected { .. })),
                "the peers have desynced"
            );
        }
    }
    let lost = network.borrow().lost;
    Ok((drivers, lost))
}

fn main() -> Result<(), GgrsError> {
    let pack = compile();
    let ([first, second], lost) = two_peers(&pack, 1)?;
    for (name, Driver { engine, rollbacks, .. }) in [
        ("alone", alone(&pack)),
        ("sync test", sync_test(&pack)?),
        ("peer 0", first),
        ("peer 1", second),
    ] {
        println!(
            "{name:<9}  {:016x} in {} after {} ticks and {rollbacks} rollbacks",
            engine.hash(),
            engine.world().level().name(),
            engine.ticks()
        );
    }
    println!("the link lost {lost} messages");
    Ok(())
}

#[test]
fn the_sync_test_passes_across_a_change_of_level() {
    let alone = alone(&compile()).engine;
    let tested = sync_test(&compile()).unwrap();
    assert_eq!(
        (tested.engine.hash(), tested.engine.world().level().name()),
        (alone.hash(), "second-room")
    );
    assert!(tested.rollbacks > 400);
}

#[test]
fn two_peers_on_a_bad_link_end_on_the_same_hash() {
    let pack = compile();
    for seed in 0..3 {
        let (peers, lost) = two_peers(&pack, seed).unwrap();
        assert_eq!(
            peers.each_ref().map(|peer| peer.engine.hash()),
            [alone(&pack).engine.hash(); 2]
        );
        assert!(lost > 50 && peers.iter().all(|peer| peer.rollbacks > 20), "{lost}");
    }
}
