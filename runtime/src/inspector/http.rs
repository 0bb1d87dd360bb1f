//! Serves the page and its answers, to this machine only, and only to whoever has the address.

use std::io::{self, Read};
use std::net::Ipv4Addr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Method, Request, Response};

use super::json::{Json, object};
use super::requests::Answerer;

/// The largest request. The page's are a few hundred bytes.
const MOST_BYTES: usize = 1 << 16;
/// The most requests that are answered at once. A browser opens six connections.
const MOST_AT_ONCE: usize = 32;
/// A debug build needs this much to load a world.
pub(super) const STACK: usize = 16 << 20;

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files!(
    "style.css" "main.js" "app.js" "dom.js" "values.js" "timeline.js" "entities.js" "map.js" "world.js" "field.js"
    "plot.js" "definitions.js" "compare.js" "profile.js"
);

const HEADERS: [(&str, &str); 4] = [
    (
        "Content-Security-Policy",
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

/// Serves until it is dropped.
pub(super) struct Server {
    server: Arc<tiny_http::Server>,
    pub url: String,
}

struct Site {
    port: u16,
    token: String,
    answerer: Arc<Answerer>,
}

impl Server {
    pub fn start(port: u16, answerer: Arc<Answerer>) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let listener =
            std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("the inspector cannot listen on port {port}: {error}"),
                )
            })?;
        let address = listener.local_addr()?;
        let server =
            Arc::new(tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?);
        let url = format!("http://{address}/?token={token}");
        let site = Arc::new(Site { port: address.port(), token, answerer });
        let incoming = server.clone();
        thread::Builder::new()
            .name("precast-inspector".into())
            .spawn(move || accept(&incoming, &site))?;
        Ok(Self { server, url })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// Gives each request a thread, since reading or answering one waits for as long as its client likes.
fn accept(server: &tiny_http::Server, site: &Arc<Site>) {
    for mut request in server.incoming_requests() {
        let site = site.clone();
        _ = thread::Builder::new().stack_size(STACK).spawn(move || {
            let (status, content_type, body) = site.respond(&mut request);
            // It holds the game's systems, which a slow client must not keep alive.
            drop(site);
            let mut response = Response::from_data(body)
                .with_status_code(status)
                .with_chunked_threshold(usize::MAX);
            for (name, value) in HEADERS.into_iter().chain([("Content-Type", content_type)]) {
                Header::from_bytes(name, value).into_iter().for_each(|it| response.add_header(it));
            }
            _ = request.respond(response);
        });
    }
}

impl Site {
    /// The status, the type and the body of the response.
    fn respond(&self, request: &mut Request) -> (u16, &'static str, Vec<u8>) {
        let refusal = |status, why: &str| (status, "text/plain; charset=utf-8", why.into());
        if !self.is_own(request) {
            return refusal(403, "The inspector answers only at the address that it has printed.");
        }
        // The page has its token in the query. What it then asks for has it as a folder, which imports keep.
        let url = request.url().to_owned();
        let (token, file) = match url.strip_prefix("/?token=") {
            Some(token) => (token, ""),
            None => url.get(1..).and_then(|path| path.split_once('/')).unwrap_or_default(),
        };
        if !is_same(token, &self.token) {
            return refusal(
                403,
                "The token is missing or wrong. Open the address that the game has printed.",
            );
        }
        match (request.method(), file, FILES.iter().find(|known| known.0 == file)) {
            (Method::Get, "", _) => {
                let page = include_str!("page/index.html").replace("{token}", &self.token);
                (200, "text/html; charset=utf-8", page.into())
            }
            (Method::Get, "style.css", Some(&(_, text))) => {
                (200, "text/css; charset=utf-8", text.into())
            }
            (Method::Get, _, Some(&(_, text))) => {
                (200, "text/javascript; charset=utf-8", text.into())
            }
            (Method::Post, "ask", _)
                if request.body_length().is_none_or(|len| len > MOST_BYTES) =>
            {
                refusal(413, "The request is too large, or does not give its length.")
            }
            (Method::Post, "ask", _) if Arc::strong_count(&self.answerer) > MOST_AT_ONCE => {
                refusal(503, "The inspector is busy.")
            }
            (Method::Post, "ask", _) => {
                match serde_json::from_reader(request.as_reader().take(MOST_BYTES as u64)) {
                    Ok(asked) => (200, "application/json", self.answer(asked)),
                    Err(error) => refusal(400, &error.to_string()),
                }
            }
            _ => refusal(404, "There is no such page."),
        }
    }

    fn answer(&self, request: super::requests::Request) -> Vec<u8> {
        let answerer = self.answerer.clone();
        let answer = catch_unwind(AssertUnwindSafe(|| answerer.answer(request)));
        let answer = match answer
            .unwrap_or_else(|_| Err("the game's code panicked while it was run again".into()))
        {
            Ok(value) => object! { ok: value },
            Err(message) => object! { error: message },
        };
        serde_json::to_vec(&Json(&answer)).unwrap_or_default()
    }

    /// Whether a request names this server, and comes from its own page or from no page. Another site can make a browser
    /// send requests here, under its own name or from its own origin.
    fn is_own(&self, request: &Request) -> bool {
        let values = |name: &'static str| {
            request
                .headers()
                .iter()
                .filter(move |it| it.field.equiv(name))
                .map(|it| it.value.as_str())
        };
        let [host] = Vec::from_iter(values("Host"))[..] else { return false };
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name)
            && port.parse() == Ok(self.port)
            && values("Origin").all(|origin| origin.strip_prefix("http://") == Some(host))
    }
}

/// Takes as long wherever the two differ, so that the time gives nothing away.
fn is_same(given: &str, token: &str) -> bool {
    let differences = given.bytes().zip(token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    given.len() == token.len() && differences == 0
}
