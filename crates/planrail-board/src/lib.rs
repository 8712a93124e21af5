//! The board: every plan in a store, live in the browser.
//!
//! Pages are drawn here, whole. A tab asks for its own URL again as a WebSocket, and is sent what changed in each
//! part of the page. The scripts in `assets/` apply that, and know nothing of plans.

mod access;
mod assets;
mod commands;
mod journal;
mod layout;
mod live;
mod markdown;
mod pages;
mod parts;
mod plain;
mod routes;
mod session;
mod splice;
mod svg;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use anyhow::Context;
use axum::serve::ListenerExt;
use planrail_acp::client::Client;
use planrail_core::{PlanId, Timestamp};
use planrail_store::Store;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// Tried first, so that bookmarks and open tabs find a restarted board.
const USUAL_PORT: u16 = 7245;
/// How often the board looks for owners of plans that have died.
const SWEEP: Duration = Duration::from_secs(1);

/// A board that is being served. Dropping it stops it.
pub struct Board {
    /// The first page, without the token.
    address: String,
    access: Arc<access::Access>,
    server: JoinHandle<()>,
}

/// What all requests share.
struct Site {
    store: Mutex<Store>,
    changes: live::Changes,
    layouts: layout::Layouts,
    client: Option<Arc<Client>>,
}

impl Board {
    /// Serves the store in the folder `home` on loopback, from a task of the current tokio runtime.
    /// With no `port`, it takes the usual one or else any that is free.
    pub async fn serve(home: &Path, port: Option<u16>) -> anyhow::Result<Board> {
        Board::start(home, port, None, true).await
    }

    /// The same, with the session of `client` as the first page.
    pub async fn serve_session(home: &Path, port: Option<u16>, client: Arc<Client>) -> anyhow::Result<Board> {
        let lasts = !client.is_recording();
        Board::start(home, port, Some(client), lasts).await
    }

    /// The same, with the graph of `plan` as the first page.
    pub async fn serve_plan(home: &Path, port: Option<u16>, plan: &PlanId) -> anyhow::Result<Board> {
        let mut board = Board::start(home, port, None, false).await?;
        board.address += &format!("plans/{}", pages::escape_segment(plan));
        Ok(board)
    }

    /// Only a board that `lasts` remembers a browser, which has one key for each port. A demo must not replace it.
    async fn start(home: &Path, port: Option<u16>, client: Option<Arc<Client>>, lasts: bool) -> anyhow::Result<Board> {
        let first_page = if client.is_some() { "session" } else { "" };
        let (store, changes) = (Mutex::new(Store::open(home)?), live::Changes::watch(Store::open(home)?));
        let site = Arc::new(Site { store, changes, layouts: Default::default(), client });
        site.sweep();
        tokio::spawn(keep_sweeping(Arc::downgrade(&site)));
        let listener = listen(port).await?;
        let local = listener.local_addr()?;
        let access = Arc::new(access::Access::new(local.port(), lasts.then_some(home))?);
        let routes = routes::all(site, access.clone());
        // Patches are small, and must not wait for the one before to be acknowledged.
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server = tokio::spawn(async { drop(axum::serve(listener, routes).await) });
        Ok(Board { address: format!("http://{local}/{first_page}"), access, server })
    }

    /// The first page, with the token that lets a browser in.
    pub fn url(&self) -> String {
        format!("{}?token={}", self.address, self.access.token)
    }

    /// Shows the board in the default browser. A machine without one only gets a warning.
    pub fn open_in_browser(&self) {
        let open = |ticket| Ok(open::that_detached(format!("{}?token={ticket}", self.address))?);
        if let Err(error) = self.access.issue_ticket().and_then(open) {
            tracing::warn!("no browser could be started ({error}). Open the URL yourself.");
        }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Site {
    /// A recording keeps its own time.
    fn now(&self) -> Timestamp {
        let recording = self.client.as_ref().filter(|client| client.is_recording());
        recording.map_or_else(planrail_store::now, |client| client.watch().borrow().heard_at)
    }

    /// A store that cannot be read is for the pages to report.
    fn sweep(&self) {
        self.store().sweep(planrail_store::now()).unwrap_or_default();
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn keep_sweeping(site: Weak<Site>) {
    loop {
        tokio::time::sleep(SWEEP).await;
        let Some(site) = site.upgrade() else { return };
        drop(tokio::task::spawn_blocking(move || site.sweep()).await);
    }
}

async fn listen(port: Option<u16>) -> anyhow::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    match (bind(port.unwrap_or(USUAL_PORT)).await, port) {
        (Ok(listener), _) => Ok(listener),
        (Err(_), None) => bind(0).await.context("cannot listen on 127.0.0.1"),
        (Err(cause), Some(port)) => Err(cause).context(format!("cannot listen on port {port}; choose another --port")),
    }
}
