//! A plan for other programs to read: JSON, Mermaid and Markdown.

mod json;
mod markdown;
mod mermaid;
mod promise;

pub use json::PlanJson;
pub use markdown::markdown;
pub use mermaid::mermaid;
pub use promise::PromiseJson;
