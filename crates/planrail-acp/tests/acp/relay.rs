//! What goes into the proxy comes out.

use std::io::{self, BufReader, Read, Write};
use std::sync::{Arc, LazyLock, Mutex};

use planrail_acp::proxy::Relay;
use planrail_acp::{Side, ToolServer, transcript};
use planrail_core::limits::MESSAGE_BYTES;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lists::own_write;
use crate::wire::{Wire, recordings, seeded};

/// Gives its bytes in pieces of the sizes that it is told, over and over.
struct Chunked<'a>(&'a [u8], std::iter::Cycle<std::slice::Iter<'a, usize>>);

impl Read for Chunked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = buffer.len().min(*self.1.next().unwrap());
        self.0.read(&mut buffer[..size])
    }
}

/// Takes at most so many bytes a write, as a pipe may.
#[derive(Clone)]
struct Narrow(Arc<Mutex<Vec<u8>>>, usize);

impl Write for Narrow {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(&bytes[..bytes.len().min(self.1)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// What the other side gets.
fn relayed(from: Side, bytes: &[u8], sizes: &[usize], tools: Option<ToolServer>) -> Vec<u8> {
    let [client, agent] = [(); 2].map(|()| Narrow(Arc::default(), sizes[0]));
    let home = TempDir::new().unwrap();
    let relay = Relay::new(client.clone(), agent.clone(), Some(home.path().into()), None, tools);
    relay.carry(from, BufReader::new(Chunked(bytes, sizes.iter().cycle()))).unwrap();
    relay.finish();
    let other = if from == Side::Client { agent } else { client };
    std::mem::take(&mut other.0.lock().unwrap())
}

/// Real messages, but for those that make the proxy add a `plan` update.
static MESSAGES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let transcripts = recordings().into_iter().filter(|(name, _)| !name.ends_with("-tools"));
    let messages = transcripts.flat_map(|(_, text)| transcript::read(text.as_bytes()).unwrap());
    messages.map(|message| message.line.into_bytes()).collect()
});

fn stream() -> impl Strategy<Value = Vec<u8>> {
    let odd = ["", "\u{feff}", r#"{ "id" : 1.0e0, "x":"\ud83d\u00e9", "x":[] }"#, "[{}]", "\u{2028}", "\0"];
    let body = prop_oneof![
        3 => prop::sample::select(&MESSAGES[..]),
        1 => prop::sample::select(odd.to_vec()).prop_map(Vec::from),
        2 => vec(any::<u8>(), 0..200),
    ];
    let end = prop::sample::select(vec!["\n", "\n", "\n", "\r\n", "\n\n", "\r", ""]);
    vec((body, end), 0..24)
        .prop_map(|lines| lines.into_iter().flat_map(|(body, end)| [body, end.into()]).flatten().collect())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_bytes_pass_exactly_in_any_chunks(
        bytes in stream(),
        sizes in vec(prop_oneof![1..8_usize, 1..9000_usize], 1..8),
        from in prop::sample::select(vec![Side::Client, Side::Agent]),
    ) {
        prop_assert!(relayed(from, &bytes, &sizes, None) == bytes);
    }
}

#[test]
fn a_line_past_the_limit_passes_exactly() {
    let bytes = [&b"{}\n"[..], &vec![b'x'; MESSAGE_BYTES + (3 << 20)], b"\n{}\n"].concat();
    assert!(relayed(Side::Agent, &bytes, &[1 << 20], None) == bytes);
}

#[test]
fn a_plan_update_follows_the_call_that_wrote_it_unless_that_line_is_torn() {
    let wire = own_write(Wire::default(), "c", 1, json!([{"id": "a", "content": "Read"}]));
    let lines: Vec<_> = transcript::read(wire.text.as_bytes()).unwrap().into_iter().map(|it| it.line).collect();
    let torn = lines.join("\n");
    assert_eq!(relayed(Side::Agent, torn.as_bytes(), &[99], None), torn.as_bytes());

    let whole = torn + "\n";
    let added = relayed(Side::Agent, whole.as_bytes(), &[99], None).strip_prefix(whole.as_bytes()).unwrap().to_vec();
    assert_eq!(serde_json::from_slice::<Value>(&added).unwrap()["params"]["update"]["entries"][0]["content"], "Read");
    assert!(added.ends_with(b"}\n"));
}

#[cfg(unix)]
#[test]
fn with_tools_adds_the_server_and_changes_no_other_byte() {
    let tools = ToolServer::new("/bin/planrail".as_ref(), "/plans".as_ref()).unwrap();
    let offered =
        |line: &str| String::from_utf8(relayed(Side::Client, line.as_bytes(), &[99], Some(tools.clone()))).unwrap();
    let entry = r#"{"name":"planrail","command":"/bin/planrail","args":["mcp","--session","acp:s"],"env":[{"name":"PLANRAIL_HOME","value":"/plans"}]}"#;
    let load = |fields: &str| {
        format!("{{ \"params\": {{{fields} \"sessionId\":\"s\", \"n\": 1.0e0 }}, \"method\":\"session/load\"}}\r\n")
    };
    for (sent, got) in [
        (r#""mcpServers": [ ],"#, format!(r#""mcpServers": [ {entry}],"#)),
        (r#""mcpServers": [{"name": "\u00e9"} ],"#, format!(r#""mcpServers": [{{"name": "\u00e9"}} ,{entry}],"#)),
        (r#""mcpServers": null,"#, format!(r#""mcpServers": [{entry}],"#)),
        ("", format!(r#""mcpServers":[{entry}],"#)),
    ] {
        assert_eq!(offered(&load(sent)), load(&got));
    }
    let prompt = load(r#""mcpServers": [],"#).replace("session/load", "session/prompt");
    for untouched in [load(r#""mcpServers": [{"name": "planrail"}],"#), load(r#""mcpServers": 7,"#), prompt] {
        assert_eq!(offered(&untouched), untouched);
    }
    let session = || {
        let request: Value = serde_json::from_str(&offered(r#"{"method":"session/new","params":{ }}"#)).unwrap();
        request["params"]["mcpServers"][0]["args"][2].as_str().unwrap().to_owned()
    };
    assert_ne!(session(), session());
}
