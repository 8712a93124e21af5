//! What a plan has cost, and what could not be counted.

use serde::Serialize;

use super::PlanView;
use crate::plan::{Mode, Spent};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cost {
    pub tokens: u64,
    /// The main agent's part of `tokens`. `None` where it was not counted.
    pub main_agent_tokens: Option<u64>,
    /// The part of `tokens` that was read from the provider's cache.
    pub cache_read_tokens: u64,
    /// Of the runs whose price the host gave.
    pub dollars: Option<f64>,
    /// Runs that are in `tokens`, and not in `dollars`.
    pub unpriced_runs: u32,
    /// Runs of subagents and of the main agent for which the host gave no tokens.
    pub uncounted_runs: u32,
}

impl PlanView<'_> {
    /// `None` when nothing at all was counted.
    pub fn cost(&self) -> Option<Cost> {
        let plan = self.plan;
        let of_workers = plan.executions.iter().map(|run| match plan.notes_of(run).and_then(|notes| notes.spent) {
            Some(spent) => spent,
            None if run.tokens.is_some() => Spent { unpriced: 1, ..Spent::default() },
            None => Spent { uncounted: u32::from(!run.status.is_live()), ..Spent::default() },
        });
        let spent = of_workers.fold(plan.notes.own.spent.unwrap_or_default(), |sum, spent| sum + spent);
        Some(Cost {
            tokens: self.tokens.filter(|tokens| *tokens > 0)?,
            main_agent_tokens: plan.notes.own.spent.map(|spent| spent.tokens),
            cache_read_tokens: spent.cache_reads,
            dollars: (spent.cost > 0).then(|| spent.cost as f64 / 1e6),
            unpriced_runs: spent.unpriced,
            uncounted_runs: spent.uncounted,
        })
    }

    /// "1.0M tokens (812.4k from cache) · $0.42 · 1 run not counted".
    pub fn cost_line(&self) -> Option<String> {
        let (cost, language) = (self.cost()?, self.language);
        let cached = (cost.cache_read_tokens > 0).then(|| {
            let cached = count(cost.cache_read_tokens);
            language.pick(format!(" ({cached} from cache)"), format!("（{cached} 来自缓存）"))
        });
        let tokens = format!("{} tokens{}", count(cost.tokens), cached.unwrap_or_default());
        let dollars = cost.dollars.map(|dollars| {
            let at_least = if cost.unpriced_runs > 0 { language.pick("at least ", "至少 ") } else { "" };
            format!("{at_least}${dollars:.*}", if dollars < 0.1 { 3 } else { 2 })
        });
        let agent = (cost.main_agent_tokens.is_none() && self.plan.mode == Mode::Steered)
            .then(|| language.pick("main agent not counted", "未计入主智能体").to_owned());
        let runs = (cost.uncounted_runs > 0).then(|| match cost.uncounted_runs {
            1 => language.pick("1 run not counted", "1 次运行未计入").to_owned(),
            runs => language.pick(format!("{runs} runs not counted"), format!("{runs} 次运行未计入")),
        });
        Some(Vec::from_iter([Some(tokens), dollars, agent, runs].into_iter().flatten()).join(" · "))
    }
}

/// "950", "12.3k", "1.0M".
pub(super) fn count(tokens: u64) -> String {
    match tokens {
        ..1_000 => tokens.to_string(),
        1_000..1_000_000 => format!("{}.{}k", tokens / 1_000, tokens % 1_000 / 100),
        _ => format!("{}.{}M", tokens / 1_000_000, tokens % 1_000_000 / 100_000),
    }
}
