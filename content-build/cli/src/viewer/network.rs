//! `play --host` and `play --join`.

use std::net::SocketAddr;
use std::time::Duration;

use precast::net::{Lan, NetError, Session};
use precast::{Assets, Engine, Input};

use crate::output::Console;

/// The part that the command line gives this peer, and the host's address.
pub(crate) enum Role {
    Host(String),
    Guest(String),
}

pub(super) struct Network {
    lan: Lan,
    console: Console,
    had_company: bool,
}

impl Network {
    pub fn open(
        role: &Role,
        engine: &mut Engine,
        assets: &mut impl Assets,
        console: Console,
    ) -> Result<Self, NetError> {
        let lan = match role {
            Role::Host(address) => Lan::host(engine, address)?,
            Role::Guest(address) => Lan::join(engine, assets, address)?,
        };
        lan.address().inspect(|address| console.note(&format!("a guest can join at {address}")));
        Ok(Self { lan, console, had_company: false })
    }

    pub fn session(&mut self) -> &mut Session<SocketAddr> {
        self.lan.session()
    }

    /// Runs the ticks that are due, and returns how many there were.
    pub fn frame(
        &mut self,
        engine: &mut Engine,
        assets: &mut impl Assets,
        elapsed: Duration,
    ) -> Result<u32, NetError> {
        self.lan.admit(engine)?;
        let session = self.lan.session();
        session.poll()?;
        let mut ticks = 0;
        for _ in 0..session.due(elapsed) {
            ticks += u32::from(session.step(engine, assets, Input::default())?);
        }
        let has_peer = session.has_peer() && !session.is_connecting();
        if std::mem::replace(&mut self.had_company, has_peer) != has_peer {
            self.console.note(if has_peer {
                "the other player is here"
            } else {
                "the other player has left"
            });
        }
        Ok(ticks)
    }
}
