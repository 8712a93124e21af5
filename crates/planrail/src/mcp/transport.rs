//! Standard input and output, on which every request gets an answer. The SDK's own transport parses a line of any
//! weight, and is silent on one that it cannot parse.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc as blocking;
use std::thread::{self, JoinHandle};

use planrail_core::message::{self, Fault, Line};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::de::Error as _;
use serde_json::Value;
use tokio::sync::mpsc;

pub struct Stdio {
    lines: mpsc::Receiver<Line>,
    /// Unbounded, so that a client which sends many requests before it reads is not stuck. `None` once it is closed.
    writer: Option<(blocking::Sender<String>, JoinHandle<io::Result<()>>)>,
}

impl Stdio {
    pub fn open() -> Stdio {
        let (heard, lines) = mpsc::channel(1);
        thread::spawn(move || {
            let mut input = io::stdin().lock();
            while let Ok(Some(line)) = read_line(&mut input)
                && heard.blocking_send(line).is_ok()
            {}
        });
        let (to_write, written) = blocking::channel::<String>();
        let writing =
            thread::spawn(move || written.iter().try_for_each(|line| io::stdout().write_all(line.as_bytes())));
        Stdio { lines, writer: Some((to_write, writing)) }
    }

    fn write(&self, message: &impl serde::Serialize) -> io::Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        self.writer.as_ref().and_then(|(lines, _)| lines.send(line).ok()).ok_or(io::ErrorKind::BrokenPipe.into())
    }

    /// Waits until the last answer is out.
    fn finish(&mut self) {
        if let Some((lines, writing)) = self.writer.take() {
            drop(lines);
            // An error means that the client has gone.
            let _ = writing.join();
        }
    }
}

impl Drop for Stdio {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match understand(&self.lines.recv().await?) {
                Ok(message) => return Some(message),
                Err(Some(answer)) => self.write(&answer).ok()?,
                Err(None) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.finish();
        Ok(())
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let (mut line, mut piece) = (None, Vec::new());
    while !piece.ends_with(b"\n") {
        piece.clear();
        if input.take(Line::PIECE_BYTES).read_until(b'\n', &mut piece)? == 0 {
            break;
        }
        line.get_or_insert_with(Line::default).push(&piece);
    }
    Ok(line)
}

/// The message, or else the answer that it is due. Noise gets none: a peer that echoes it would never stop.
fn understand(line: &Line) -> Result<ClientJsonRpcMessage, Option<Value>> {
    let message = match line.bytes().and_then(message::parse) {
        Ok(request @ ClientJsonRpcMessage::Request(_)) => return Ok(request),
        other => other,
    };
    let envelope = line.envelope();
    match (message, envelope.request()) {
        (Ok(message), None) => Ok(message),
        (Ok(_), Some(id)) => {
            let fault = serde_json::Error::custom("an id must be a string or a whole number");
            Err(Some(Fault::WrongShape(fault).answer(id)))
        }
        (Err(fault), Some(id)) => Err(Some(fault.answer(id))),
        (Err(fault @ Fault::WrongShape(_)), None) if !envelope.is_notification() => {
            Err(Some(fault.answer(&Value::Null)))
        }
        (Err(fault), None) => {
            if matches!(fault, Fault::TooLong | Fault::TooManyValues(_)) {
                tracing::warn!("a message is {fault}, and was skipped");
            }
            Err(None)
        }
    }
}
