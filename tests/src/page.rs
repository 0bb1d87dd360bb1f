//! Asks an inspector what its page would.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

/// A client of the inspector at one address.
#[derive(Clone)]
pub struct Page {
    /// The address and the port.
    pub host: String,
    /// The secret in the address.
    pub token: String,
}

impl Page {
    /// The client for an address that an inspector has printed.
    pub fn at(url: &str) -> Self {
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into() }
    }

    /// Sends a request line, these headers and a body. Returns the status, and the whole response.
    pub fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response["HTTP/1.1 ".len()..][..3].parse().unwrap(), response)
    }

    /// The answer to a question, or the message that says why there is none.
    #[track_caller]
    pub fn try_ask(&self, question: Value) -> Result<Value, String> {
        let (line, host) =
            (format!("POST /{}/ask", self.token), format!("Host: {}\r\n", self.host));
        let (status, response) = self.send(&line, &host, &question.to_string());
        assert_eq!(status, 200, "{response}");
        let mut answer: Value =
            serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap();
        answer["error"].as_str().map(String::from).map_or_else(|| Ok(answer["ok"].take()), Err)
    }

    /// The answer to a question that must have one.
    #[track_caller]
    pub fn ask(&self, question: Value) -> Value {
        self.try_ask(question).unwrap()
    }

    /// Waits until a replay has been played through, and returns how it stands.
    pub fn indexed(&self) -> Value {
        loop {
            let progress = self.ask(serde_json::json!({ "ask": "status" }))["progress"].take();
            if progress["indexed"].is_null() {
                return progress;
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}
