//! One file as one plan. Its list goes through the same reader and checks as a `plan_write`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use planrail_core::plan::{Mode, Phase, Plan, Status};
use planrail_core::text::brief;
use planrail_core::write::{Intent, Write};
use planrail_core::{PlanId, Timestamp, limits, message};
use serde_json::Value;

use super::sessions::Keys;

const QWEN: &str = "qwen-code";
const OPENCLAW: &str = "openclaw";

/// `None` for a list that was cleared.
pub fn read(path: &Path, keys: &mut Keys) -> Result<Option<Plan>> {
    let metadata = fs::metadata(path)?;
    ensure!(
        metadata.len() <= limits::MESSAGE_BYTES as u64,
        "it is over the limit of {} MiB.",
        limits::MESSAGE_BYTES >> 20
    );
    let file: Value = message::parse(&fs::read(path)?).map_err(|fault| anyhow!("it is {fault}"))?;
    let is_qwen = file.get("todos").is_some();
    ensure!(is_qwen || file.get("items").is_some(), "it has neither items nor todos, so it is not a plan file.");
    let version = &file["version"];
    ensure!(version.is_null() || *version == "1" || *version == 1, "its version is {version}, and only 1 is known.");

    let write = Write::read(&file).map_err(|refusal| anyhow!(refusal.0))?;
    let Intent::Create(revision) = write.intent(None, false).map_err(|refusal| anyhow!(refusal.0))? else {
        return Ok(None);
    };
    let updated_at = time(&file["updatedAt"]).unwrap_or(metadata.modified()?.into());
    let session = file["sessionId"].as_str();
    let mut plan = if is_qwen {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let session = session.unwrap_or(&name);
        let id = PlanId::derive(&["import", QWEN, session, file["planId"].as_str().unwrap_or_default()]);
        // The list has no title, so its first item stands in.
        let title = revision.items.first().map(|item| brief(&item.content, 80)).unwrap_or_default();
        Plan::new(id, format!("{QWEN}:{session}").into(), Mode::Observed, QWEN, &title, updated_at)
    } else {
        let (session, title) = (session.context("it has no sessionId.")?, write.title.context("it has no title.")?);
        let id = PlanId::derive(&["import", OPENCLAW, session, &title]);
        let created_at = time(&file["createdAt"]).unwrap_or(updated_at);
        let plan = Plan::new(id, keys.of(session, path), Mode::Steered, OPENCLAW, &title, created_at);
        Plan { phase: Phase::Dormant, ..plan }
    };
    revision.apply(&mut plan, updated_at);
    date_items(&mut plan, &file["items"]);
    Ok(Some(plan))
}

/// An item's last change is when it started or ended.
fn date_items(plan: &mut Plan, items: &Value) {
    for item in items.as_array().into_iter().flatten() {
        let (Some(id), Some(at)) = (item["id"].as_str(), time(&item["updatedAt"])) else { continue };
        match (plan.items.get(id).map(|item| item.status), plan.items.record_mut(id)) {
            (Some(Status::InProgress), Some(record)) => record.started_at = Some(at),
            (Some(status), Some(record)) if !status.is_open() => record.ended_at = Some(at),
            _ => {}
        }
    }
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_i64().map(Timestamp)
}
