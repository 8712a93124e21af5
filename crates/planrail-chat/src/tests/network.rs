//! The courier's own thread and HTTP client, against a socket on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use planrail_core::plan::{Item, Plan, Status};
use planrail_store::{Store, now};
use serde_json::json;

use super::rig::{plan_of, route};
use crate::{Accounts, Config, Courier, Ledger};

const PATIENCE: Duration = Duration::from_secs(60);
const SENT: &str = r#"{"ok":true,"result":{"message_id":1}}"#;

/// A proxy that gives every request `answer`, or hangs up, and reports its first line.
fn serve(answer: Option<&'static str>) -> (Config, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (report, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let head: Vec<String> =
                (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
            stream.read_exact(&mut vec![0; length]).unwrap();
            if let Some(answer) = answer {
                write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{answer}").unwrap();
            }
            report.send(head[0].replace(&url_of(stream.get_ref()), "ROOT")).unwrap_or_default();
        }
    });
    let channels = json!({"telegram": {"botToken": "1:secret", "apiRoot": url, "proxy": url}});
    (Config { accounts: Accounts::read_with(&channels, &|_| None), feishu_monthly_ticks: 0 }, requests)
}

fn url_of(stream: &std::net::TcpStream) -> String {
    format!("http://{}", stream.local_addr().unwrap())
}

fn commit(home: &Path, status: Status) -> Store {
    let plan =
        Plan { route: Some(route("telegram", 1)), ..plan_of("Fix it", vec![Item::new("a", "A", status)], now()) };
    let store = Store::open(home).unwrap();
    store.write(|write| write.save_plan(&plan).and_then(|()| write.mark_card_due(&plan.id))).unwrap();
    store
}

#[test]
fn two_couriers_on_one_store_make_one_card_through_the_proxy() {
    let (home, (config, requests)) = (tempfile::tempdir().unwrap(), serve(Some(SENT)));
    commit(home.path(), Status::Pending);
    let first = Courier::spawn(home.path(), config.clone()).unwrap();
    assert_eq!(requests.recv_timeout(PATIENCE).unwrap(), "POST ROOT/bot1:secret/sendMessage HTTP/1.1");
    let second = Courier::spawn(home.path(), config).unwrap();
    first.shutdown(PATIENCE);
    let store = commit(home.path(), Status::Completed);
    second.nudge();
    assert_eq!(requests.recv_timeout(PATIENCE).unwrap(), "POST ROOT/bot1:secret/editMessageText HTTP/1.1");
    second.shutdown(PATIENCE);
    assert_eq!((store.due_cards().unwrap().len(), requests.try_iter().count()), (0, 0));
}

#[test]
fn a_network_failure_is_recorded_without_the_token() {
    let (home, (config, requests)) = (tempfile::tempdir().unwrap(), serve(None));
    let store = commit(home.path(), Status::Pending);
    let _courier = Courier::spawn(home.path(), config).unwrap();
    // The retry proves that the first failure has been dealt with.
    requests.recv_timeout(PATIENCE).and_then(|_| requests.recv_timeout(PATIENCE)).unwrap();
    let ledger = Ledger::load(&store, "telegram", "default").unwrap();
    let trouble = ledger.troubles().next().unwrap();
    assert!(trouble.text.contains("connection") && !trouble.text.contains("bot1"), "{}", trouble.text);
}
