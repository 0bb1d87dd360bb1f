//! Sessions between peers: on a bad link in memory, and over the loopback address.

use std::time::Duration;

use precast::net::{Lan, LossyLink, MAX_ROLLBACK, NetError, PlayerType, Session};
use precast::prelude::*;
use precast::{FrameError, Rng};
use precast_tests::Content;
use serde_json::json;

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Score(u32);

#[derive(Clone, Copy, Kind)]
struct Pawn(Score);

/// An order to add to the score of each pawn that is listed.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Award(u32);

const PAWNS: usize = 2000;

/// Player 0's button 0 faults the game, unless player 1 holds theirs.
fn game() -> Game {
    let spawn = |world: &mut precast::Edit| {
        world.commands.spawn_batch((0..PAWNS).map(|_| Pawn(Score(0)))).map(drop)
    };
    Game::new("pawns")
        .kind::<Pawn>(PAWNS)
        .order::<Award>(64)
        .order_entities(1 << 16)
        .populate(spawn)
        .system(|t| {
            for order in t.input.orders::<Award>() {
                for &pawn in order.entities {
                    t.entities.get_mut::<Score>(pawn)?.0 += order.value.0;
                }
            }
            match [0, 1].map(|player| t.input.player(player).held(0)) {
                [true, false] => Err(Fault::Game("alone")),
                _ => Ok(()),
            }
        })
}

fn limits() -> Limits {
    Limits::default().threads(1).checkpoints(MAX_ROLLBACK + 1)
}

fn engine() -> Engine {
    Engine::new(&game(), Content::of(&game(), json!([])).pack(), limits()).unwrap()
}

fn pawns(engine: &Engine) -> Vec<Entity> {
    engine.world().entities().read::<Entity>().into_iter().collect()
}

fn total(engine: &Engine) -> u32 {
    engine.world().entities().read::<&Score>().into_iter().map(|score| score.0).sum()
}

struct Peers([(Engine, Session<usize>); 2]);

impl Peers {
    /// With no delay of input. No time passes for them, so neither gives up on the other.
    fn new(engines: [Engine; 2], seed: u64) -> Self {
        let mut links = LossyLink::pair(seed, 2..=9, 0.1).into_iter().enumerate();
        Self(engines.map(|mut engine| {
            let (own, link) = links.next().unwrap();
            let players =
                [0, 1].map(|it| if it == own { PlayerType::Local } else { PlayerType::Remote(it) });
            let session = Session::with_input_delay(&mut engine, &players, link, 0);
            (engine, session.unwrap())
        }))
    }

    /// Steps both up to a frame. `input` is given the peer and its frame, perhaps more than once.
    fn play(
        &mut self,
        end: i32,
        mut input: impl FnMut(&Engine, &mut Session<usize>, i32) -> Input,
    ) -> Result<(), NetError> {
        while self.0.iter().any(|(_, session)| session.frame() < end) {
            for (engine, session) in &mut self.0 {
                match session.frame() {
                    frame if frame == end => session.poll()?,
                    frame => {
                        let input = input(engine, session, frame);
                        session.step(engine, &mut (), input)?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[test]
fn each_order_is_obeyed_once_however_large_or_late() {
    for seed in 0..3 {
        let mut peers = Peers::new([engine(), engine()], seed);
        let (mut rng, mut awarded, mut next) = (Rng::new(seed), 0, [0; 2]);
        let orders = |engine: &Engine, session: &mut Session<usize>, frame| {
            if (next[session.player()]..150).contains(&frame) {
                next[session.player()] = frame + rng.range(1, 12);
                let (award, count) = (rng.below(9), *rng.pick(&[0, 1, 5, 80, 90, PAWNS]).unwrap());
                session.send(Award(award), &pawns(engine)[..count]).unwrap();
                awarded += award * count as u32;
            }
            Input::default()
        };
        peers.play(500, orders).unwrap();
        let [(first, session), (second, other)] = &peers.0;
        assert_eq!(([total(first), total(second)], first.hash()), ([awarded; 2], second.hash()));
        assert!(session.rollbacks() + other.rollbacks() > 10);
    }
}

#[test]
fn an_order_that_a_pause_has_no_room_for_is_refused_and_not_lost() {
    let game = game().unpaused_system(|t| {
        t.play.set_paused(!t.input.player(0).held(1));
        Ok(())
    });
    let engine = || Engine::new(&game, Content::of(&game, json!([])).pack(), limits()).unwrap();
    let mut peers = Peers::new([engine(), engine()], 1);
    let (mut accepted, mut refused) = (0, 0);
    let orders = |engine: &Engine, session: &mut Session<usize>, frame| {
        if session.player() == 1 && (20..150).contains(&frame) {
            *session
                .send(Award(1), &pawns(engine)[..1])
                .map_or(&mut refused, |()| &mut accepted) += 1;
        }
        Input::default().button(1, frame > 170)
    };
    peers.play(220, orders).unwrap();
    assert_eq!((accepted, peers.0.each_ref().map(|it| total(&it.0))), (64, [64; 2]));
    assert!(refused > 0);
}

#[test]
fn peers_cross_to_the_next_level_as_one_player_alone_does() {
    let content = Content::arena();
    let engine = || Engine::new(&arena::game(), content.pack(), limits()).unwrap();
    let keys = |frame: i32| {
        let is_walking = frame < 400 && Rng::new(1).fork(frame as u64 / 3).chance(0.9);
        Input::default()
            .axis(arena::controls::MOVE_X, is_walking.into())
            .button(arena::controls::ATTACK, true)
    };
    let (mut alone, [link, _]) = (engine(), LossyLink::pair(0, 1..=1, 0.0));
    let mut session = Session::with_input_delay(&mut alone, &[PlayerType::Local], link, 0).unwrap();
    (0..430).for_each(|frame| _ = session.step(&mut alone, &mut (), keys(frame)).unwrap());
    assert_eq!(alone.world().level().name(), "second-room");

    let mut peers = Peers::new([engine(), engine()], 1);
    peers
        .play(
            430,
            |_, session, frame| if session.player() == 0 { keys(frame) } else { Input::default() },
        )
        .unwrap();
    assert_eq!(peers.0.each_ref().map(|(engine, _)| engine.hash()), [alone.hash(); 2]);
    assert!(peers.0[1].1.rollbacks() > 10);
}

#[test]
fn a_fault_counts_only_when_no_rollback_can_undo_it() {
    let mut peers = Peers::new([engine(), engine()], 1);
    peers.play(100, |_, _, frame| Input::default().button(0, (20..40).contains(&frame))).unwrap();
    assert_eq!(peers.0.each_ref().map(|(engine, _)| engine.world().ticks()), [100; 2]);

    let fault = peers.play(200, |_, session, _| Input::default().button(0, session.player() == 0));
    assert!(matches!(fault, Err(NetError::Frame(FrameError::Faulted { .. }))), "{fault:?}");
}

#[test]
fn orders_that_come_while_a_level_is_being_prepared_wait_for_it() {
    let game = game().instances(1).system(|t| {
        if t.number == 30 {
            t.play.prepare(t.catalog.find_level("cellar").unwrap())?;
        }
        Ok(())
    });
    let content = Content::of(&game, json!([]));
    content.write("levels/cellar.json", precast_tests::level("cellar", json!([])).to_string());
    let engine = || Engine::new(&game, content.pack(), limits()).unwrap();
    let (mut peers, mut next) = (Peers::new([engine(), engine()], 1), [0; 2]);
    let orders = |engine: &Engine, session: &mut Session<usize>, frame| {
        if frame == next[session.player()] && frame < 60 {
            next[session.player()] += 1;
            session.send(Award(1), &pawns(engine)[..1]).unwrap();
        }
        Input::default()
    };
    peers.play(100, orders).unwrap();
    let [(first, _), (second, _)] = &peers.0;
    assert!(first.world().ticks() < 100, "the world has stood still");
    assert_eq!((total(first), first.hash()), (120, second.hash()));
}

#[test]
fn a_peer_that_leaves_while_the_other_only_polls_is_dropped() {
    let mut peers = Peers::new([engine(), engine()], 1);
    peers.play(20, |_, _, _| Input::default()).unwrap();
    let [(mut engine, mut session), _] = peers.0;
    for _ in 0..200 {
        session.poll().unwrap();
        session.due(Duration::from_secs(1));
        std::thread::sleep(Duration::from_millis(5));
    }
    (0..40).for_each(|_| _ = session.step(&mut engine, &mut (), Input::default()).unwrap());
    assert!(!session.has_peer() && engine.world().ticks() > 50);
}

#[test]
fn peers_that_differ_are_told() {
    let mut other = engine();
    let pawn = pawns(&other)[7];
    other.edit(|world| Ok(world.entities.get_mut::<Score>(pawn)?.0 = 1)).unwrap();
    let result = Peers::new([engine(), other], 1).play(600, |_, _, _| Input::default());
    assert!(matches!(result, Err(NetError::Desync { .. })), "{result:?}");
}

#[test]
fn a_session_names_the_limit_that_it_needs() {
    let start = |limits, players: &[PlayerType<usize>]| {
        let [link, _] = LossyLink::pair(0, 1..=1, 0.0);
        Session::new(&mut Engine::empty(&game(), limits).unwrap(), players, link)
            .err()
            .unwrap()
            .to_string()
    };
    let pair = [PlayerType::Local, PlayerType::Remote(1)];
    assert_eq!(
        start(limits().checkpoints(8), &pair),
        "netplay needs `Limits::checkpoints(9)` or more"
    );
    assert!(start(limits().players(1), &pair).contains("Limits::players"));
    assert!(start(limits(), &[PlayerType::Local; 2]).contains("one local player"));
    assert!(
        start(limits(), &[pair[0], pair[1], PlayerType::Remote(2)]).contains("one other at most")
    );
}

/// Has a guest join on another thread, while the host goes on with its frames.
fn join(host: &mut (Engine, Lan), mut guest: Engine) -> Result<(Engine, Lan), NetError> {
    let address = host.1.address().unwrap();
    let joining =
        std::thread::spawn(move || Lan::join(&mut guest, &mut (), address).map(|lan| (guest, lan)));
    while !joining.is_finished() {
        frame(host);
    }
    joining.join().unwrap()
}

fn frame((engine, lan): &mut (Engine, Lan)) {
    lan.admit(engine).unwrap();
    lan.session().due(Duration::from_millis(2));
    lan.session().step(engine, &mut (), Input::default()).unwrap();
    std::thread::sleep(Duration::from_millis(1));
}

#[test]
fn a_guest_joins_a_game_under_way_and_leaves_and_joins_again() {
    let mut own = engine();
    let lan = Lan::host(&mut own, "127.0.0.1:0").unwrap();
    let mut host = (own, lan);
    for visit in 1..=2 {
        let mut guest = join(&mut host, engine()).unwrap();
        let pawn = pawns(&guest.0)[0];
        guest.1.session().send(Award(5), &[pawn]).unwrap();
        let end = host.0.world().ticks() + 100;
        while [&host, &guest].iter().any(|peer| peer.0.world().ticks() < end) {
            for peer in [&mut host, &mut guest] {
                if peer.0.world().ticks() < end {
                    frame(peer)
                } else {
                    peer.1.session().poll().unwrap()
                }
            }
        }
        assert_eq!((total(&host.0), host.0.hash()), (5 * visit, guest.0.hash()));
        assert!(matches!(join(&mut host, engine()), Err(NetError::Refused)));
        drop(guest);
        while host.1.session().has_peer() {
            frame(&mut host);
        }
    }
    let content = Content::of(&game(), json!([]));
    content.edit("levels/main.json", r#""seed":1"#, r#""seed":2"#);
    let stranger = Engine::new(&game(), content.pack(), limits()).unwrap();
    assert!(matches!(join(&mut host, stranger), Err(NetError::OtherContent)));
}
