//! What the demo's agent and subagents say and do. Everything else is the engine's doing.

use serde_json::{Value, json};

pub const REQUEST: &str = "Move my blog to the new server, and keep every link working.";
pub const ANSWER: &str = "The blog is live on the new server, and all 1,380 links work.";

/// Among an attempt's tools, the call that runs the check.
pub const CHECK: &str = "check";

pub struct Job {
    pub id: &'static str,
    content: &'static str,
    blocked_by: &'static [&'static str],
    pub check: Option<&'static str>,
    /// The last one is repeated if there are more.
    pub attempts: &'static [Attempt],
}

pub struct Attempt {
    /// One call each, in this order.
    pub tools: &'static [&'static str],
    pub call_ms: u64,
    /// It always says that it is done.
    pub claim: &'static str,
    pub check_fails_with: Option<&'static str>,
}

pub const JOBS: &[Job] = &[
    Job {
        id: "survey",
        content: "List what the old site serves",
        blocked_by: &[],
        check: None,
        attempts: &[Attempt {
            tools: &["web_fetch", "grep", "read"],
            call_ms: 600,
            claim: "214 posts, 902 images and 31 redirects",
            check_fails_with: None,
        }],
    },
    Job {
        id: "posts",
        content: "Convert the posts to Markdown",
        blocked_by: &["survey"],
        check: None,
        attempts: &[Attempt {
            tools: &["read", "write", "exec", "read", "edit", "exec", "grep", "edit", "exec"],
            call_ms: 900,
            claim: "All 214 converted, with their dates and tags",
            check_fails_with: None,
        }],
    },
    Job {
        id: "images",
        content: "Copy the images",
        blocked_by: &["survey"],
        check: Some("./compare-images.sh"),
        attempts: &[
            Attempt {
                tools: &["web_fetch", "exec", CHECK],
                call_ms: 800,
                claim: "All 902 images are copied",
                check_fails_with: Some("562 images are missing"),
            },
            Attempt {
                tools: &["read", "edit", "exec", "exec", CHECK],
                call_ms: 800,
                claim: "Copied the other 562 in small batches",
                check_fails_with: None,
            },
        ],
    },
    Job {
        id: "server",
        content: "Set up the new server",
        blocked_by: &["survey"],
        check: None,
        attempts: &[Attempt {
            tools: &["web_search", "exec", "write", "edit", "exec", "web_fetch"],
            call_ms: 950,
            claim: "It serves HTTPS, with the 31 redirects",
            check_fails_with: None,
        }],
    },
    Job {
        id: "launch",
        content: "Check every link and go live",
        blocked_by: &["posts", "images", "server"],
        check: Some("linkchecker https://blog.example"),
        attempts: &[Attempt {
            tools: &["exec", "browser", "edit", CHECK],
            call_ms: 650,
            claim: "1,380 links checked and none broken",
            check_fails_with: None,
        }],
    },
];

/// The arguments of the agent's one `plan_write`.
pub fn plan() -> Value {
    let items = JOBS
        .iter()
        .map(|job| json!({"id": job.id, "content": job.content, "blockedBy": job.blocked_by, "check": job.check}));
    json!({"title": "Move the blog to the new server", "items": items.collect::<Vec<_>>()})
}
