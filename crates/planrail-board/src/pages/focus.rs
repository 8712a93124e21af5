//! What is selected on a page. It lives in the URL, so that any view can be reloaded, linked and gone back to.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use planrail_core::plan::Execution;
use planrail_core::{ExecutionId, ItemId, PlanId};
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Focus {
    /// The search for a plan, or for a step.
    pub q: Option<String>,
    /// The folder whose plans are listed.
    pub project: Option<String>,
    /// The list is of the plans that are otherwise folded away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abandoned: bool,
    /// Counts from 1, in whatever list the page has that is too long to show whole.
    pub page: Option<u32>,
    /// The plan whose Tasks dialog is open.
    pub tasks: Option<PlanId>,
    pub step: Option<ItemId>,
    pub run: Option<ExecutionId>,
    /// How many pages of that subagent's progress are shown.
    pub calls: Option<u32>,
}

impl Focus {
    /// What makes no sense in a URL selects nothing.
    pub fn read(query: &str) -> Focus {
        let fields: HashMap<String, String> = serde_urlencoded::from_str(query).unwrap_or_default();
        let field = |name: &str| fields.get(name).map(String::as_str).filter(|value| !value.is_empty());
        Focus {
            q: field("q").map(Into::into),
            project: field("project").map(Into::into),
            abandoned: field("abandoned") == Some("true"),
            page: field("page").and_then(|page| page.parse().ok()),
            tasks: field("tasks").map(Into::into),
            step: field("step").map(Into::into),
            run: field("run").map(Into::into),
            calls: field("calls").and_then(|pages| pages.parse().ok()),
        }
    }

    pub fn page_index(&self) -> u32 {
        self.page.unwrap_or(1).saturating_sub(1)
    }

    pub fn href_of_page(&self, index: u32) -> String {
        Focus { page: (index > 0).then(|| index.saturating_add(1)), ..self.clone() }.href()
    }

    /// From the list of plans to the abandoned ones, or back.
    pub fn href_of_other_list(&self) -> String {
        Focus { abandoned: !self.abandoned, page: None, ..self.clone() }.href()
    }

    pub fn href_of_calls(&self, pages: u32) -> String {
        Focus { calls: Some(pages), ..self.clone() }.href()
    }

    pub fn href_of_step(&self, step: Option<&ItemId>) -> String {
        Focus { q: None, step: step.cloned(), run: None, calls: None, ..self.clone() }.href()
    }

    pub fn href_of_run(&self, run: Option<&ExecutionId>) -> String {
        Focus { run: run.cloned(), calls: None, ..self.clone() }.href()
    }

    /// With the Tasks dialog of `plan` open, and nothing selected in it.
    pub fn in_tasks(&self, plan: &PlanId) -> Focus {
        Focus { tasks: Some(plan.clone()), q: None, step: None, run: None, calls: None, ..self.clone() }
    }

    pub fn href_of_tasks(&self, plan: &PlanId, run: Option<&Execution>) -> String {
        Focus { step: run.and_then(|run| run.item.clone()), run: run.map(|run| run.id.clone()), ..self.in_tasks(plan) }
            .href()
    }

    pub fn href(&self) -> String {
        format!("?{}", serde_urlencoded::to_string(self).unwrap_or_default())
    }
}

pub fn plan_path(id: &PlanId) -> String {
    format!("/plans/{}", escape_segment(id))
}

pub fn project_path(folder: &Path) -> String {
    format!("/{}", Focus { project: Some(folder.to_string_lossy().into_owned()), ..Focus::default() }.href())
}

pub fn escape_segment(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

#[cfg(test)]
mod tests {
    use super::Focus;

    #[test]
    fn a_url_that_was_mistyped_keeps_what_makes_sense_of_it() {
        assert_eq!(Focus::read("page=abc&q=%C3%BC+b&step=a&step=b&run=&other").href(), "?q=%C3%BC+b&step=b");
    }
}
