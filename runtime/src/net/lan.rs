//! A game for two on a local network, which the guest can join, leave and join again at any time.
//!
//! ggrs cannot add a player to a session. So the host sends a save over TCP, and both start a new session from that,
//! over UDP on the ports that the connection used.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use ggrs::{Message, NonBlockingSocket, PlayerType, UdpNonBlockingSocket};

use super::error::NetError;
use super::session::Session;
use crate::engine::Engine;
use crate::loading::Assets;
use crate::persistence::Save;

/// How long either waits for the other while they connect.
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_SAVE_BYTES: u64 = 1 << 30;

/// The host or the guest of a game for two over IPv4. The host is player 0, and plays on alone while it has no guest.
///
/// Anyone who can reach the host's address can join, and nothing is encrypted.
pub struct Lan {
    /// Only the host has one.
    listener: Option<TcpListener>,
    session: Session<SocketAddr>,
    /// When the peers began to connect.
    since: Instant,
}

impl Lan {
    /// Opens the engine's game to a guest, at an address such as `0.0.0.0:7000`.
    pub fn host(engine: &mut Engine, address: impl ToSocketAddrs) -> Result<Self, NetError> {
        let listener = TcpListener::bind(&ipv4(address)?[..])?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener: Some(listener), session: alone(engine)?, since: Instant::now() })
    }

    /// Replaces the engine's world with the host's. It returns once that has been sent and loaded.
    pub fn join(
        engine: &mut Engine,
        assets: &mut impl Assets,
        address: impl ToSocketAddrs,
    ) -> Result<Self, NetError> {
        let mut stream = TcpStream::connect(&ipv4(address)?[..])?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let (own, host) = (stream.local_addr()?, stream.peer_addr()?);
        let mut content = [0; 16];
        stream.read_exact(&mut content).map_err(|_| NetError::Refused)?;
        if content != content_hash(engine) {
            return Err(NetError::OtherContent);
        }
        let socket = UdpNonBlockingSocket::bind_to_port(own.port())?;
        let mut save = Vec::new();
        stream.take(MOST_SAVE_BYTES).read_to_end(&mut save)?;
        engine.load_save(&Save::from_bytes(&save)?);
        engine.activate(assets)?;
        let session = Session::new(engine, &[PlayerType::Remote(host), PlayerType::Local], socket)?;
        Ok(Self { listener: None, session, since: Instant::now() })
    }

    /// Lets in a guest who is waiting, if there is none already. Call it once a frame. It returns whether one has come.
    /// The game then stands still until they have loaded it, for ten seconds at most.
    pub fn admit(&mut self, engine: &mut Engine) -> Result<bool, NetError> {
        if self.session.is_connecting() && self.since.elapsed() > PATIENCE {
            if self.listener.is_none() {
                return Err(io::Error::from(io::ErrorKind::TimedOut).into());
            }
            let mut without = alone(engine)?;
            std::mem::swap(&mut without.orders, &mut self.session.orders);
            self.session = without;
        }
        // A guest waits while the world is being replaced or an order is on its way, since a save would miss those.
        let listener = self
            .listener
            .as_ref()
            .filter(|_| self.session.is_idle() && engine.world().fault().is_none());
        let Some((stream, guest)) = listener.and_then(|it| it.accept().ok()) else {
            return Ok(false);
        };
        if self.session.has_peer() {
            return Ok(false);
        }
        let (port, save) = (stream.local_addr()?.port(), engine.save()?);
        let content = content_hash(engine);
        // A guest who goes away now never completes the handshake, so a failure to send needs no other answer.
        std::thread::spawn(move || send(stream, content, &save));
        // The socket for an earlier guest may still have the port, and this closes it.
        self.session = alone(engine)?;
        let socket = UdpNonBlockingSocket::bind_to_port(port)?;
        self.session =
            Session::new(engine, &[PlayerType::Local, PlayerType::Remote(guest)], socket)?;
        self.since = Instant::now();
        Ok(true)
    }

    /// The session to [step](Session::step) and to give orders to.
    pub fn session(&mut self) -> &mut Session<SocketAddr> {
        &mut self.session
    }

    /// The address that a host listens on.
    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }
}

/// The addresses that ggrs's socket can reach.
fn ipv4(address: impl ToSocketAddrs) -> io::Result<Vec<SocketAddr>> {
    let found = Vec::from_iter(address.to_socket_addrs()?.filter(SocketAddr::is_ipv4));
    if found.is_empty() {
        Err(io::Error::other("netplay needs an IPv4 address"))
    } else {
        Ok(found)
    }
}

fn content_hash(engine: &Engine) -> [u8; 16] {
    engine.world().revision().content_hash().to_le_bytes()
}

fn send(mut stream: TcpStream, content: [u8; 16], save: &Save) -> Result<(), NetError> {
    // On some systems a connection inherits its listener's non-blocking mode.
    stream.set_nonblocking(false)?;
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(&content)?;
    Ok(stream.write_all(&save.to_bytes()?)?)
}

fn alone(engine: &mut Engine) -> Result<Session<SocketAddr>, NetError> {
    struct Nobody;
    impl NonBlockingSocket<SocketAddr> for Nobody {
        fn send_to(&mut self, _: &Message, _: &SocketAddr) {}

        fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
            Vec::new()
        }
    }
    Session::new(engine, &[PlayerType::Local], Nobody)
}
