//! Two peers play siege over a link with delay and loss, so that each one's orders reach the other late and are rolled
//! in. The guest leaves, the host plays on, and the guest comes back from the host's save.
//!
//! ```sh
//! cargo run --release -p siege --example netplay
//! ```

use std::time::Duration;

use precast::net::{LossyLink, MAX_ROLLBACK, NetError, PlayerType, Session};
use precast::prelude::*;
use precast::{Rng, Save};
use siege::balance::Breed;
use siege::orders::{Task, Train, Verb};
use siege::parts::Owner;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A game would pass the time that each frame has really taken.
const FRAME: Duration = Duration::from_micros(16_667);

struct Peer {
    engine: Engine,
    session: Session<usize>,
}

fn engine(pack: &[u8]) -> Outcome<Engine> {
    let limits = Limits::default().checkpoints(MAX_ROLLBACK + 1);
    Ok(Engine::new(&siege::game(), Pack::from_bytes(pack.to_vec())?, limits)?)
}

/// Connects two engines that have the same state. A message takes 2 to 5 frames, and 15% never arrive.
fn connect([mut host, mut guest]: [Engine; 2], seed: u64) -> Result<[Peer; 2], NetError> {
    let [near, far] = LossyLink::pair(seed, 6..=15, 0.15);
    let hosts = Session::new(&mut host, &[PlayerType::Local, PlayerType::Remote(1)], near)?;
    let guests = Session::new(&mut guest, &[PlayerType::Remote(0), PlayerType::Local], far)?;
    Ok([Peer { engine: host, session: hosts }, Peer { engine: guest, session: guests }])
}

impl Peer {
    /// Stands in for a person: it trains a worker now and then, and sends its units to and fro.
    fn give_orders(&mut self) -> Outcome<()> {
        let (world, player) = (self.engine.world(), self.session.player());
        let mut rng = Rng::new(player as u64).fork(world.ticks());
        if world.ticks() % 300 == 10 {
            let breed = world.revision().table::<Breed>().find("worker").ok_or("no worker")?;
            self.session.send(Train { breed }, &[])?;
        }
        if rng.chance(0.05) {
            let entities = world.entities();
            let units = entities.read::<(Entity, &Owner)>().into_iter();
            let own = Vec::from_iter(
                units.filter(|it| usize::from(it.1.player) == player).map(|it| it.0),
            );
            let (keep, _) = siege::waves::keep(&entities, world.revision()).ok_or("no keep")?;
            let verb = [Verb::Attack, Verb::Chop, Verb::Dig][rng.below(3) as usize];
            self.session.send(Task::new(verb, keep + 10.0 * rng.in_disc()), &own)?;
        }
        Ok(())
    }
}

/// Plays until every peer has reached a tick. No order comes in the last second, so all predictions end up right.
fn play(peers: &mut [Peer], end: u64) -> Outcome<()> {
    while peers.iter().any(|peer| peer.engine.world().ticks() < end) {
        for peer in &mut *peers {
            peer.session.poll()?;
            for _ in 0..peer.session.due(FRAME) {
                let Peer { engine, session } = peer;
                let now = engine.world().ticks();
                if now < end && session.step(engine, &mut (), Input::default())? && now + 60 < end {
                    peer.give_orders()?;
                }
            }
        }
    }
    for Peer { engine, session } in peers {
        let (player, rollbacks) = (session.player(), session.rollbacks());
        println!(
            "tick {end:>4}: player {player} has {:016x} after {rollbacks} rollbacks",
            engine.hash()
        );
    }
    Ok(())
}

fn game() -> Outcome<[Peer; 2]> {
    let compiled = precast_build::Compiler::new(env!("CARGO_MANIFEST_DIR")).compile()?;
    let pack = compiled.pack.ok_or_else(|| compiled.report.render(false))?;
    let mut peers = connect([engine(&pack)?, engine(&pack)?], 1)?;
    play(&mut peers, 600)?;

    println!("the guest leaves");
    let [mut host, _] = peers;
    play(std::slice::from_mut(&mut host), 900)?;

    let save = host.engine.save()?.to_bytes()?;
    println!("the guest comes back, from a save of {} bytes", save.len());
    let mut guest = engine(&pack)?;
    guest.load_save(&Save::from_bytes(&save)?);
    guest.activate(&mut ())?;
    let mut peers = connect([host.engine, guest], 2)?;
    play(&mut peers, 1500)?;
    Ok(peers)
}

fn main() -> Outcome<()> {
    game().map(drop)
}

#[test]
fn both_peers_end_with_one_hash() {
    let [host, guest] = game().unwrap();
    assert_eq!(host.engine.hash(), guest.engine.hash());
    assert!(host.session.rollbacks() + guest.session.rollbacks() > 10);
    let entities = host.engine.world().entities();
    assert!(entities.read::<&Owner>().into_iter().any(|owner| owner.player == 1));
}
