//! Who is answered, and what a bad client can do to the game.

use std::io::Write;
use std::net::TcpStream;

use precast::Limits;
use precast::inspector::Inspector;
use precast_tests::page::Page;
use precast_tests::storm;
use serde_json::json;

use super::Served;

#[test]
fn only_its_own_address_with_the_token_is_answered() {
    let served = Served::new(storm::engine(Limits::default()));
    let Page { host, token } = &served.page;
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let (own, page, script) = (
        format!("Host: {host}\r\n"),
        format!("GET /?token={token}"),
        format!("GET /{token}/main.js"),
    );
    for (line, headers, status) in [
        (&*page, &*own, 200),
        (&script, &format!("{own}Origin: http://{host}\r\n"), 200),
        (&page, &format!("Host: localhost:{port}\r\n"), 200),
        (&page, &format!("Host: elsewhere.invalid:{port}\r\n"), 403),
        (&page, "Host: 127.0.0.1:1\r\n", 403),
        (&page, "", 403),
        (&page, &format!("{own}{own}"), 403),
        (&script, &format!("{own}Origin: http://elsewhere.invalid\r\n"), 403),
        (&script, &format!("{own}Origin: null\r\n"), 403),
        ("GET /", &own, 403),
        ("GET /?token=", &own, 403),
        (&page[..page.len() - 1], &own, 403),
        ("GET /main.js", &own, 403),
        ("POST //ask", &own, 403),
        (&format!("GET /{token}/../Cargo.toml"), &own, 404),
        (&format!("GET /{token}/ask"), &own, 404),
    ] {
        let (given, response) = served.page.send(line, headers, "");
        assert_eq!(given, status, "{line} {headers}");
        assert!(status == 200 || !response.contains(token), "{response}");
    }
    let (_, response) = served.page.send(&page, &own, "");
    assert!(response.contains("Content-Security-Policy: default-src 'self'"), "{response}");
    assert_ne!(Served::new(storm::engine(Limits::default())).page.token, *token);
}

#[test]
fn bad_and_stalled_requests_neither_stop_nor_change_the_game() {
    let mut served = Served::new(storm::engine(Limits::default()));
    let Page { host, token } = served.page.clone();
    let head = format!("POST /{token}/ask HTTP/1.1\r\nHost: {host}\r\nContent-Length:");
    let unfinished = [
        "POST /".into(),
        format!("{head} 5000\r\n\r\n{{"),
        format!("{head} {}\r\n\r\n", u64::MAX / 2),
    ];
    let _stalled = unfinished.map(|text| {
        let mut stream = TcpStream::connect(&host).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    });
    for body in
        ["", "{", r#"{"ask": "sink"}"#, r#"{"ask": "scene", "tick": -1}"#, &"[".repeat(9999)]
    {
        assert_eq!(
            served.page.send(&format!("POST /{token}/ask"), &format!("Host: {host}\r\n"), body).0,
            400
        );
    }

    served.step(5);
    let (most, nowhere) =
        (u64::MAX, json!({ "entity": "4294967295v4294967295", "path": ["hull", u64::MAX] }));
    for question in [
        json!({ "ask": "entities", "filter": { "field": "spot.value[18446744073709551615]" }, "offset": most }),
        json!({ "ask": "items", "field": { "path": ["timers", "bell"] }, "offset": most }),
        json!({ "ask": "value", "field": { "path": [] } }),
        json!({ "ask": "set", "field": nowhere, "text": "1" }),
        json!({ "ask": "changes", "field": nowhere, "from": most, "to": most }),
        json!({ "ask": "changes", "field": nowhere, "from": 4, "to": 1 }),
        json!({ "ask": "compare", "from": 0, "to": most, "offset": most }),
        json!({ "ask": "map", "view": [1e38, 1e38, -1e38, -1e38], "grid": "?", "shows_z": true }),
        json!({ "ask": "definition", "table": "class", "key": "", "offset": most }),
        json!({ "ask": "load", "level": "atlantis" }),
    ] {
        let error = served.try_ask(question.clone()).err().unwrap_or_default();
        assert!(!error.contains("panicked"), "{question}");
    }
    let deep = served.try_ask(json!({ "ask": "value", "field": { "path": vec!["a"; 9000] } }));
    assert_eq!(deep.unwrap_err(), "a path can have up to 64 steps");
    served.step(5);
    let mut alone = storm::engine(Limits::default());
    (0..10).for_each(|_| _ = alone.step(&[]).unwrap());
    assert_eq!(served.engine.hash(), alone.hash());
}

#[test]
fn a_port_that_is_taken_is_named_and_is_free_once_the_inspector_is_dropped() {
    let Served { mut engine, inspector, page } = Served::new(storm::engine(Limits::default()));
    let port = page.host.rsplit(':').next().unwrap().parse().unwrap();
    let error = Inspector::start(&mut storm::engine(Limits::default()), port).err().unwrap();
    assert!(error.to_string().contains(&format!("cannot listen on port {port}")), "{error}");
    drop(inspector);
    let retry = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        Inspector::start(&mut engine, port).is_ok()
    };
    assert!((0..500).any(retry));
}
