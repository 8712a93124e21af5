//! What is selected on a page. It lives in the URL, so that any view can be reloaded, linked and gone back to.

use std::collections::HashMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use planrail_core::plan::Execution;
use planrail_core::{ExecutionId, ItemId, PlanId};
use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub struct Focus {
    /// The search on the Plans page.
    pub q: Option<String>,
    /// Counts from 1, in whatever list the page has that is too long to show whole.
    pub page: Option<u32>,
    /// The plan whose Tasks dialog is open.
    pub tasks: Option<PlanId>,
    pub step: Option<ItemId>,
    pub run: Option<ExecutionId>,
}

impl Focus {
    /// What makes no sense in a URL selects nothing.
    pub fn read(query: &str) -> Focus {
        let fields: HashMap<String, String> = serde_urlencoded::from_str(query).unwrap_or_default();
        let field = |name: &str| fields.get(name).map(String::as_str).filter(|value| !value.is_empty());
        Focus {
            q: field("q").map(Into::into),
            page: field("page").and_then(|page| page.parse().ok()),
            tasks: field("tasks").map(Into::into),
            step: field("step").map(Into::into),
            run: field("run").map(Into::into),
        }
    }

    pub fn page_index(&self) -> u32 {
        self.page.unwrap_or(1).saturating_sub(1)
    }

    pub fn href_of_page(&self, index: u32) -> String {
        Focus { page: (index > 0).then(|| index.saturating_add(1)), ..self.clone() }.href()
    }

    pub fn href_of_step(&self, step: Option<&ItemId>) -> String {
        Focus { step: step.cloned(), run: None, ..self.clone() }.href()
    }

    pub fn href_of_run(&self, run: Option<&ExecutionId>) -> String {
        Focus { run: run.cloned(), ..self.clone() }.href()
    }

    /// With the Tasks dialog of `plan` open, and nothing selected in it.
    pub fn in_tasks(&self, plan: &PlanId) -> Focus {
        Focus { tasks: Some(plan.clone()), step: None, run: None, ..self.clone() }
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
