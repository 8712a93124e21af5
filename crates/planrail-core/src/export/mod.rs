//! A plan for other programs to read: JSON, Mermaid and Markdown.

mod json;
mod markdown;
mod mermaid;

pub use json::PlanJson;
pub use markdown::markdown;
pub use mermaid::mermaid;
