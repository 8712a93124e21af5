//! Serving an agent whose hooks planrail answers. Its calls go to the plan that the hooks keep.

use std::time::Duration;

use planrail_hooks::{Served, Tool};
use planrail_store::{Process, Store, now};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

use super::planner::Planner;

const LOOK_EVERY: Duration = Duration::from_secs(2);

/// `None` if no hook has told of the call.
pub fn serve(planner: &mut Planner, tool: &str, arguments: &Value) -> Option<CallToolResult> {
    let (client, tool) = planner.client().cloned().zip(Tool::named(tool))?;
    let served = planner.with_store(|_, store| planrail_hooks::serve_tool(store, &client, (tool, arguments), now));
    let text = |text: String| vec![ContentBlock::text(text)];
    Some(match served.transpose()? {
        Ok(Served { text: answer, is_refused: false, .. }) => CallToolResult::success(text(answer)),
        Ok(refused) => CallToolResult::error(text(refused.text)),
        Err(error) if tool == Tool::PlanRead => {
            CallToolResult::error(text(format!("The plan cannot be read: {error}")))
        }
        Err(error) => CallToolResult::error(text(format!("The plan was not saved: {error}"))),
    })
}

/// This server is planrail's only process that lives as long as the agent, so it looks out for what no hook tells of.
/// Its open store also spares each hook the work of being the last to close the file.
pub fn keep_watch(agent: Process) {
    std::thread::spawn(move || {
        let mut store = None;
        loop {
            store = store.or_else(|| Store::open_default().ok());
            if let Some(Err(error)) = store.as_ref().map(|store| planrail_hooks::look_in(store, &agent, now)) {
                tracing::info!("{error}");
            }
            std::thread::sleep(LOOK_EVERY);
        }
    });
}
