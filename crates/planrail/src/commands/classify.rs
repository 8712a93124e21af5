//! `planrail classify`

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail, ensure};
use planrail_classify::{Certainty, Reading, classify, judge, read};
use planrail_core::limits::MESSAGE_BYTES;
use planrail_core::message;
use serde_json::{Map, Value, json};

const MAX_LINE_MIB: usize = MESSAGE_BYTES >> 20;
const ONE_A_LINE: &str = "expected one object a line";
const DETAILS: &str = r#"Each line is a JSON object: the agent's "reply", and the person's message, if any, as "user".
The reply is judged as if the turn had used no tool.

Labels:
  promise       Commits to work, and delivers no result
  confirmation  Only asks leave to do what was already asked for
  question      Needs a fact, a choice, a deed or consent from the person
  other         Anything else, and any language but English and Chinese

Blank lines are skipped. A bad line prints `error` and its cause, and the exit status is 1.
With --json or --prompt, each line gives one JSON object, which is {"error": "…"} for a bad line.

Examples:
  planrail classify replies.jsonl | sort | uniq -c
  echo '{"user": "Fix the build", "reply": "On it!"}' | planrail classify"#;

/// Label replies as the guards do: JSON Lines in, one label a line out
#[derive(clap::Args)]
#[command(after_help = DETAILS)]
pub struct Args {
    /// The file to read [default: standard input]
    file: Option<PathBuf>,
    /// Also say how sure each label is (sure, unsure or unreadable), and whether the reply ends in a question
    #[arg(long, conflicts_with = "prompt")]
    json: bool,
    /// Print the question that the judge would be asked about each reply, to try your own model on
    #[arg(long)]
    prompt: bool,
}

/// What is printed for each line.
#[derive(Clone, Copy)]
enum Form {
    Label,
    Json,
    Prompt,
}

impl Form {
    fn of_exchange(self, user: &str, reply: &str) -> String {
        match self {
            Self::Label => classify(user, reply).as_str().to_owned(),
            Self::Json => to_json(read(user, reply)).to_string(),
            Self::Prompt => json!({ "prompt": judge::question(user, reply) }).to_string(),
        }
    }

    fn of_error(self, cause: &anyhow::Error) -> String {
        match self {
            Self::Label => "error".to_owned(),
            Self::Json | Self::Prompt => json!({ "error": cause.to_string() }).to_string(),
        }
    }
}

fn to_json(reading: Reading) -> Value {
    let certainty = match reading.certainty {
        Certainty::Sure => "sure",
        Certainty::Unsure => "unsure",
        Certainty::Unreadable => "unreadable",
    };
    json!({ "label": reading.label.as_str(), "certainty": certainty, "endsInQuestion": reading.ends_in_question })
}

pub fn run(args: Args) -> Result<ExitCode> {
    let form = match args {
        Args { prompt: true, .. } => Form::Prompt,
        Args { json: true, .. } => Form::Json,
        _ => Form::Label,
    };
    match args.file.filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            let name = path.display().to_string();
            label_lines(File::open(&path).with_context(|| format!("cannot read {name}"))?, &name, form)
        }
        None => label_lines(io::stdin(), "standard input", form),
    }
}

fn label_lines(input: impl Read, name: &str, form: Form) -> Result<ExitCode> {
    let (mut input, mut output) = (BufReader::new(input), BufWriter::new(io::stdout().lock()));
    let mut status = ExitCode::SUCCESS;
    for number in 1u64.. {
        // A program that writes one line and waits for its label must get it.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        let Some(line) = read_line(&mut input).with_context(|| format!("cannot read {name}"))? else { break };
        match answer(&line, form) {
            Ok(Some(answer)) => writeln!(output, "{answer}")?,
            Ok(None) => {}
            Err(cause) => {
                // The labels that follow stay beside their lines.
                writeln!(output, "{}", form.of_error(&cause))?;
                output.flush()?;
                writeln!(io::stderr(), "planrail: line {number}: {cause}")?;
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

/// The next line. Of one past the limit, only enough is kept to tell that it is.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = input.take((MAX_LINE_MIB << 20) as u64 + 1).read_until(b'\n', &mut line)?;
    if length > MAX_LINE_MIB << 20 && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    Ok((length > 0).then_some(line))
}

fn answer(line: &[u8], form: Form) -> Result<Option<String>> {
    ensure!(line.len() <= MAX_LINE_MIB << 20, "longer than {MAX_LINE_MIB} MiB");
    let line = str::from_utf8(line).ok().filter(|line| !line.contains('\0')).context("not UTF-8 text")?;
    let line = line.trim_start_matches('\u{feff}').trim_end();
    if line.is_empty() {
        return Ok(None);
    }
    ensure!(!line.trim_start().starts_with('['), "{ONE_A_LINE}, not a list; `jq -c '.[]'` converts one");
    ensure!(line.trim_start() != "{", "{ONE_A_LINE}, not one over several lines; `jq -c .` converts them");
    let value = message::parse(line.as_bytes())
        .map_err(|fault| anyhow!(fault.to_string().replace("at line 1 column", "at column")))?;
    let Value::Object(fields) = value else { bail!(r#"{ONE_A_LINE}, like {{"user": "…", "reply": "…"}}"#) };
    let reply = text(&fields, "reply")?.context(r#""reply" is missing"#)?;
    Ok(Some(form.of_exchange(text(&fields, "user")?.unwrap_or_default(), reply)))
}

fn text<'a>(fields: &'a Map<String, Value>, name: &str) -> Result<Option<&'a str>> {
    let present = fields.get(name).filter(|value| !value.is_null());
    present.map(|value| value.as_str().with_context(|| format!(r#""{name}" must be a string"#))).transpose()
}
