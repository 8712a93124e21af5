//! What the demo's agent and subagents say and do. Everything else is the engine's doing.

use serde_json::{Value, json};

pub const REQUEST: &str = "Move my blog to the new server, and keep every link working.";
pub const ANSWER: &str = "The blog is live on the new server, and all 1,380 links work.";

pub struct Job {
    pub id: &'static str,
    content: &'static str,
    blocked_by: &'static [&'static str],
    /// The last one is repeated if there are more.
    pub attempts: &'static [Attempt],
}

pub struct Attempt {
    /// One call each, in this order.
    pub tools: &'static [&'static str],
    pub call_ms: u64,
    pub outcome: Result<&'static str, &'static str>,
}

pub const JOBS: &[Job] = &[
    Job {
        id: "survey",
        content: "List what the old site serves",
        blocked_by: &[],
        attempts: &[Attempt {
            tools: &["web_fetch", "grep", "read"],
            call_ms: 600,
            outcome: Ok("214 posts, 902 images and 31 redirects"),
        }],
    },
    Job {
        id: "posts",
        content: "Convert the posts to Markdown",
        blocked_by: &["survey"],
        attempts: &[Attempt {
            tools: &["read", "write", "exec", "read", "edit", "exec", "grep", "edit", "exec"],
            call_ms: 900,
            outcome: Ok("All 214 converted, with their dates and tags"),
        }],
    },
    Job {
        id: "images",
        content: "Copy the images",
        blocked_by: &["survey"],
        attempts: &[
            Attempt {
                tools: &["web_fetch", "exec", "exec"],
                call_ms: 800,
                outcome: Err("The old host closed the connection after 340 files"),
            },
            Attempt {
                tools: &["read", "edit", "exec", "exec", "ls"],
                call_ms: 800,
                outcome: Ok("Copied the other 562 in small batches"),
            },
        ],
    },
    Job {
        id: "server",
        content: "Set up the new server",
        blocked_by: &["survey"],
        attempts: &[Attempt {
            tools: &["web_search", "exec", "write", "edit", "exec", "web_fetch"],
            call_ms: 950,
            outcome: Ok("It serves HTTPS, with the 31 redirects"),
        }],
    },
    Job {
        id: "launch",
        content: "Check every link and go live",
        blocked_by: &["posts", "images", "server"],
        attempts: &[Attempt {
            tools: &["exec", "browser", "edit", "exec"],
            call_ms: 650,
            outcome: Ok("1,380 links checked and none broken"),
        }],
    },
];

/// The arguments of the agent's one `plan_write`.
pub fn plan() -> Value {
    let items = JOBS.iter().map(|job| json!({"id": job.id, "content": job.content, "blockedBy": job.blocked_by}));
    json!({"title": "Move the blog to the new server", "items": items.collect::<Vec<_>>()})
}
