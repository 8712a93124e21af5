//! Keeping tabs up to date.
//!
//! Nothing is queued for a tab. Each draws its page when its connection can take more, so a slow one skips to the
//! present state and holds up nobody.
//!
//! Tabs use a WebSocket, because a browser keeps only six HTTP connections to a server, for all its tabs together.

use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use planrail_acp::client::Dialogue;
use planrail_store::Store;
use serde::Serialize;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::Site;
use crate::pages::{Focus, Page, Visit};
use crate::parts::{Parts, Patch};

const POLL: Duration = Duration::from_millis(15);
/// Clocks move, so a page is drawn this often even when nothing is stored.
const TICK: Duration = Duration::from_secs(1);
/// After drawing, a tab rests for as long as that took, and at least this long.
const LEAST_REST: Duration = Duration::from_millis(15);
/// A tab hears this often even when nothing changed, so that it can tell a quiet board from a dead one.
const HEARTBEAT: Duration = Duration::from_millis(1500);
/// A tab sends only the query of its URL.
const LONGEST_MESSAGE: usize = 64 * 1024;

/// Tells of commits to the store, by any process. It polls only while a tab listens.
pub struct Changes {
    signal: Arc<watch::Sender<()>>,
    poller: Thread,
}

impl Changes {
    pub fn watch(store: Store) -> Changes {
        let signal = Arc::new(watch::Sender::new(()));
        let weak = Arc::downgrade(&signal);
        Changes { signal, poller: thread::spawn(move || poll(&store, &weak)).thread().clone() }
    }

    fn listen(&self) -> watch::Receiver<()> {
        let receiver = self.signal.subscribe();
        self.poller.unpark();
        receiver
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        self.signal = Arc::default();
        self.poller.unpark();
    }
}

fn poll(store: &Store, signal: &Weak<watch::Sender<()>>) {
    let mut seen = None;
    while let Some(listened) = signal.upgrade().map(|signal| {
        let version = store.data_version().ok();
        if std::mem::replace(&mut seen, version) != version {
            signal.send_replace(());
        }
        signal.receiver_count() > 0
    }) {
        if listened { thread::sleep(POLL) } else { thread::park() }
    }
}

struct Tab {
    site: Arc<Site>,
    visit: Visit,
    parts: Parts,
    commits: watch::Receiver<()>,
    dialogue: Option<watch::Receiver<Dialogue>>,
    /// The store's version at the last drawing.
    version: i64,
    /// When the last drawing began and ended.
    drawn: Option<(Instant, Instant)>,
}

#[derive(Serialize)]
struct Update {
    #[serde(flatten)]
    patch: Patch,
    /// How many of the tab's messages the page now reflects.
    heard: u64,
}

/// The whole page, then each change to it. The tab sends its URL's query whenever that changes.
pub fn socket(upgrade: WebSocketUpgrade, site: Arc<Site>, visit: Visit) -> Response {
    let upgrade = upgrade.read_buffer_size(1024).max_frame_size(LONGEST_MESSAGE).max_message_size(LONGEST_MESSAGE);
    upgrade.on_upgrade(|socket| async { converse(socket, Tab::new(site, visit, Parts::spliced())).await.unwrap_or(()) })
}

async fn converse(mut socket: WebSocket, mut tab: Tab) -> Option<()> {
    let (mut heard, mut next_beat) = (0, Instant::now());
    loop {
        let due = tokio::select! {
            due = tab.wait() => due,
            message = socket.recv() => {
                let Message::Text(query) = message?.ok()? else { continue };
                (tab.visit.focus, heard, next_beat) = (Focus::read(&query), heard + 1, Instant::now());
                true
            }
        };
        let patch;
        (patch, tab) = tab.draw_aside(due).await?;
        if !patch.is_empty() || Instant::now() >= next_beat {
            socket.send(Message::text(serde_json::to_string(&Update { patch, heard }).ok()?)).await.ok()?;
            next_beat = Instant::now() + HEARTBEAT;
        }
    }
}

/// The same for programs, as events whose data is a JSON string: the HTML of each part that changed.
pub fn events(site: Arc<Site>, visit: Visit) -> Response {
    let events = futures_util::stream::unfold(Tab::new(site, visit, Parts::whole()), |mut tab| async {
        let mut html = String::new();
        while html.is_empty() {
            let due = tab.wait().await;
            (html, tab) = tab.draw_aside(due).await.map(|(patch, tab)| (patch.into_text(), tab))?;
        }
        Some((Ok::<_, Infallible>(Event::default().json_data(html).ok()?), tab))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

impl Tab {
    fn new(site: Arc<Site>, visit: Visit, parts: Parts) -> Tab {
        let dialogue = site.client.as_ref().map(|client| client.watch());
        Tab { commits: site.changes.listen(), dialogue, site, visit, parts, version: 0, drawn: None }
    }

    async fn draw_aside(mut self, due: bool) -> Option<(Patch, Tab)> {
        tokio::task::spawn_blocking(move || (self.draw(due), self)).await.ok()
    }

    /// Returns whether the page must be drawn whatever the store holds.
    async fn wait(&mut self) -> bool {
        let Some((began, ended)) = self.drawn else { return true };
        sleep_until(ended + LEAST_REST.max(ended - began)).await;
        let tick = began + TICK;
        let spoken = async { self.dialogue.as_mut()?.changed().await.ok() };
        tokio::select! {
            Some(()) = spoken => {
                self.site.client.iter().for_each(|client| client.hurry());
                matches!(self.visit.page, Page::Session) || Instant::now() >= tick
            }
            commit = timeout_at(tick, self.commits.changed()) => commit.is_err() || Instant::now() >= tick,
        }
    }

    fn draw(&mut self, due: bool) -> Patch {
        if !(due || self.is_concerned()) {
            return Patch::default();
        }
        let began = Instant::now();
        self.version = self.site.store().version().unwrap_or(0);
        self.visit.draw(&self.site, &self.parts);
        self.drawn = Some((began, Instant::now()));
        self.parts.take_patch()
    }

    /// A tab that shows one plan lets the saves of others pass. What is not a save, such as a removal, waits for the tick.
    fn is_concerned(&self) -> bool {
        let saved = self.site.store().saved_since(self.version).unwrap_or_default();
        saved.iter().any(|(_, plan)| self.visit.only_plan().is_none_or(|shown| plan == shown))
    }
}
