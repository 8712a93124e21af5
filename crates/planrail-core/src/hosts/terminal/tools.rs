//! What the tools of terminal agents do. No two of the agents use one name for different things.

use crate::host::{Tool, ToolKind};
use crate::plan::Activity;

const READS: &str = "Read read read_file read_many_files view_image LSP lsp Skill skill activate_skill \
                     ReadMcpResourceTool read_mcp_resource TaskOutput TaskList TaskGet todoread EnterPlanMode enter_plan_mode";
const SEARCHES: &str = "Grep grep grep_search Glob glob list_directory list ls ToolSearch tool_search \
                        ListMcpResourcesTool list_mcp_resources ListAgents list_agents collaborationlist_agents";
const ASKS: &str = "AskUserQuestion ask_user_question ask_user request_user_input question";
const WAITS: &str = "wait_agent collaborationwait_agent";
const STOPS: &str = "TaskStop task_stop close_agent collaborationinterrupt_agent";
/// They end a subagent or Plan Mode, which no hold may keep from happening.
const CONCLUDES: &str = "complete_task StructuredOutput ExitPlanMode exit_plan_mode";

/// What an agent may use while the person holds its plan up.
pub(super) fn harmless() -> impl Iterator<Item = &'static str> {
    [READS, SEARCHES, ASKS, WAITS, STOPS].into_iter().flat_map(str::split_whitespace)
}

pub fn tool(name: String) -> Tool {
    let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
    let (kind, activity) = match Activity::of_tool(&name) {
        _ if is_among(READS) => (ToolKind::Looks, Activity::Reading),
        _ if is_among(SEARCHES) => (ToolKind::Looks, Activity::Searching),
        _ if is_among(ASKS) => (ToolKind::Asks, Activity::Messaging),
        _ if is_among(WAITS) => (ToolKind::Yields, Activity::Waiting),
        activity if is_among(STOPS) => (ToolKind::Manages, activity),
        activity if is_among(CONCLUDES) => (ToolKind::Plans, activity),
        activity => (ToolKind::Works, activity),
    };
    Tool { activity, ..Tool::new(name, kind) }
}
