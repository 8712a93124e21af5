//! Passes bytes on, and reads a copy.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use planrail_core::limits::MESSAGE_BYTES;
use planrail_core::message;

use crate::transcript::Recorder;
use crate::{Heard, Options, ResumeCommand, Side, ToolServer, Tracker};

/// The buffer of a longer line is given back.
const KEPT_BYTES: usize = 1 << 20;

pub struct Relay {
    outlets: Arc<Outlets>,
    tracker: Tracker,
    tools: Option<ToolServer>,
}

struct Outlets {
    client: Mutex<Outlet>,
    agent: Mutex<Outlet>,
}

struct Outlet {
    /// `None` once it is closed.
    writer: Option<Box<dyn Write + Send>>,
    is_mid_line: bool,
}

impl Relay {
    /// `home` is the store's folder, if not the user's own.
    pub fn new(
        to_client: impl Write + Send + 'static,
        to_agent: impl Write + Send + 'static,
        home: Option<PathBuf>,
        recorder: Option<Recorder>,
        tools: Option<ToolServer>,
    ) -> Relay {
        let outlet = |writer: Box<dyn Write + Send>| Mutex::new(Outlet { writer: Some(writer), is_mid_line: false });
        let outlets = Arc::new(Outlets { client: outlet(Box::new(to_client)), agent: outlet(Box::new(to_agent)) });
        let for_tracker = Arc::clone(&outlets);
        // A side that has gone is noticed by the thread that carries its stream.
        let send = Box::new(move |to, line| drop(for_tracker.to(to).insert(line)));
        Relay { outlets, tracker: Tracker::start(Options { home, recorder, send: Some(send) }), tools }
    }

    /// See [`Tracker::attend`].
    pub fn attend(&self, command: ResumeCommand) {
        self.tracker.attend(command);
    }

    /// Carries what one side says to the other, until it ends or cannot be delivered.
    pub fn carry(&self, from: Side, mut source: impl BufRead) -> io::Result<()> {
        let to = if from == Side::Client { Side::Agent } else { Side::Client };
        let mut line = Vec::new();
        while read_line(&mut source, &mut line, MESSAGE_BYTES + 1)? {
            if line.strip_suffix(b"\n").unwrap_or(&line).len() > MESSAGE_BYTES {
                tracing::warn!("a message is over the limit of {} MiB, and is passed on unread", MESSAGE_BYTES >> 20);
                let mut outlet = self.outlets.to(to);
                outlet.pass(&line)?;
                while outlet.is_mid_line && read_line(&mut source, &mut line, KEPT_BYTES)? {
                    outlet.pass(&line)?;
                }
                continue;
            }
            if let Err(fault) = message::check_values(&line) {
                tracing::warn!("a message is {fault}, and is passed on unread");
            }
            let with_tools = self.tools.as_ref().filter(|_| from == Side::Client).and_then(|tools| tools.offer(&line));
            let line = with_tools.as_ref().map_or(line.as_slice(), String::as_bytes);
            let Heard { is_own, plan_update } = self.hear(from, line);
            if !is_own {
                let mut outlet = self.outlets.to(to);
                outlet.pass(line)?;
                plan_update.map_or(Ok(()), |update| outlet.insert(update))?;
            }
        }
        Ok(())
    }

    /// Ends what a side is sent.
    pub fn close(&self, side: Side) {
        self.outlets.to(side).writer = None;
    }

    /// Stores what is left.
    pub fn finish(&self) {
        self.tracker.finish();
    }

    /// A bug in the reading of one message must not cost the person their session.
    fn hear(&self, from: Side, line: &[u8]) -> Heard {
        catch_unwind(AssertUnwindSafe(|| self.tracker.feed(from, line, planrail_store::now()))).unwrap_or_default()
    }
}

/// Replaces `line` with the next one, or its first `limit` bytes. Returns whether there was any.
fn read_line(source: &mut impl BufRead, line: &mut Vec<u8>, limit: usize) -> io::Result<bool> {
    line.clear();
    line.shrink_to(KEPT_BYTES);
    Ok(source.take(limit as u64).read_until(b'\n', line)? > 0)
}

impl Outlets {
    fn to(&self, side: Side) -> MutexGuard<'_, Outlet> {
        let outlet = if side == Side::Client { &self.client } else { &self.agent };
        outlet.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outlet {
    fn pass(&mut self, bytes: &[u8]) -> io::Result<()> {
        let writer = self.writer.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        self.is_mid_line = !bytes.ends_with(b"\n");
        writer.write_all(bytes)?;
        writer.flush()
    }

    /// Adds a line of the proxy's own, unless the stream ended in the middle of another.
    fn insert(&mut self, line: String) -> io::Result<()> {
        if self.is_mid_line { Ok(()) } else { self.pass((line + "\n").as_bytes()) }
    }
}
