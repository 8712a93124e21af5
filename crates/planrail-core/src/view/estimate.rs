//! The critical path, and how long a plan may still take.
//!
//! A step that has not ended is expected to take as long as the median of those that completed.

use std::collections::HashSet;
use std::time::Duration;

use super::{ItemView, PlanView};
use crate::Timestamp;
use crate::plan::{Remark, Status};

/// A step that is past its expected time is still given this part of it.
const OVERDUE_SHARE: u32 = 10;

impl PlanView<'_> {
    /// The time left. It is absent until a step has completed, and while the plan or a step of it waits for a
    /// person, and once it has ended.
    pub fn estimate(&self) -> Option<Duration> {
        if self.standing.has_ended() || self.standing.needs_person() || self.items.iter().any(ItemView::needs_input) {
            return None;
        }
        let left = self.time_left(self.typical_step()?);
        let (_, chain) = self.longest_chain(&left);
        // A step with no brief for a subagent may have to wait its turn, whatever its dependencies allow.
        let own = self.items.iter().zip(&left).filter(|(view, _)| view.item.agent_task.is_none());
        let queue = own.map(|(_, left)| *left).fold(Duration::ZERO, Duration::saturating_add) / self.most_at_once();
        Some(chain.max(queue)).filter(|left| left.as_secs() > 0)
    }

    /// The positions of the chain of dependencies that decides when the plan ends, first step first.
    /// A plan with no dependencies has none.
    pub fn critical_path(&self) -> Vec<usize> {
        if self.items.iter().all(|view| view.item.blocked_by.is_empty()) {
            return Vec::new();
        }
        // With nothing to go by, any one length for all steps makes the chain with the most steps the longest.
        let left = self.time_left(self.typical_step().unwrap_or(Duration::from_secs(3_600)));
        let whole = self.items.iter().zip(left).map(|(view, left)| left.saturating_add(view.spent(self.now())));
        self.longest_chain(&whole.collect::<Vec<_>>()).0
    }

    /// The time that the view was made for, or that of the last change once the plan has ended.
    pub fn now(&self) -> Timestamp {
        self.plan.created_at + self.elapsed
    }

    fn typical_step(&self) -> Option<Duration> {
        let completed = self.items.iter().filter(|view| view.shown_status() == Status::Completed);
        let mut times: Vec<_> = completed.map(|view| view.spent(self.now())).filter(|time| !time.is_zero()).collect();
        times.sort_unstable();
        times.get(times.len() / 2).copied()
    }

    fn time_left(&self, typical: Duration) -> Vec<Duration> {
        let stranded: HashSet<_> = self.plan.items.stranded().into_iter().map(|item| &item.id).collect();
        let left = |view: &ItemView<'_>| match view.shown_status() {
            Status::InProgress => typical.saturating_sub(view.spent(self.now())).max(typical / OVERDUE_SHARE),
            Status::Pending if !stranded.contains(&view.item.id) => typical,
            _ => Duration::ZERO,
        };
        self.items.iter().map(left).collect()
    }

    fn longest_chain(&self, lengths: &[Duration]) -> (Vec<usize>, Duration) {
        let items = &self.plan.items;
        let mut ends = vec![Duration::ZERO; items.len()];
        let mut before = vec![None; items.len()];
        for position in items.topological() {
            let dependencies = items[position].blocked_by.iter().rev().filter_map(|id| items.position(id));
            before[position] = dependencies.max_by_key(|dependency| ends[*dependency]);
            let start = before[position].map_or(Duration::ZERO, |dependency| ends[dependency]);
            ends[position] = start.saturating_add(lengths[position]);
        }
        let last = (0..items.len()).rev().max_by_key(|position| ends[*position]);
        let mut chain: Vec<_> = std::iter::successors(last, |position| before[*position]).collect();
        chain.reverse();
        (chain, last.map_or(Duration::ZERO, |last| ends[last]))
    }

    /// The most steps that were ever under way together, and at least one.
    fn most_at_once(&self) -> u32 {
        let spans = self.items.iter().filter_map(|view| view.span(self.now()));
        let mut edges: Vec<_> = spans.flat_map(|(start, end)| [(start, 1), (end, -1)]).collect();
        edges.sort_unstable();
        let (_, most) = edges.iter().fold((0_i32, 1), |(open, most), (_, step)| (open + step, most.max(open + step)));
        most.unsigned_abs()
    }
}

impl ItemView<'_> {
    /// When the latest work on it began and ended: its last attempt, or else the agent's own. `now` ends open work.
    pub fn span(&self, now: Timestamp) -> Option<(Timestamp, Timestamp)> {
        let record = &self.item.record;
        let attempt = self.last_attempt().map(|execution| (execution.started_at, execution.ended_at));
        let (start, end) = attempt.or(record.started_at.map(|start| (start, record.ended_at)))?;
        Some((start, end.unwrap_or(now).max(start)))
    }

    fn needs_input(&self) -> bool {
        self.item.status.is_open() && self.last_attempt().is_some_and(|run| run.remark == Some(Remark::NeedsInput))
    }

    fn spent(&self, now: Timestamp) -> Duration {
        self.span(now).map_or(Duration::ZERO, |(start, end)| end.since(start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Item, Items, Mode, Phase, Plan};

    fn at(seconds: i64) -> Timestamp {
        Timestamp(seconds * 1_000)
    }

    /// Each step is its id and then its dependencies, one letter each.
    fn plan(steps: &[&str], delegated: bool) -> Plan {
        let item = |step: &&str| Item {
            blocked_by: step[1..].chars().map(|id| id.to_string().into()).collect(),
            agent_task: delegated.then(|| "Do it".into()),
            ..Item::new(&step[..1], *step, Status::Pending)
        };
        let mut plan = Plan::new("p".into(), "s".into(), Mode::Steered, "test", "Plan", at(0));
        plan.revise(Items::new(steps.iter().map(item).collect()).unwrap(), at(0));
        plan
    }

    fn work(plan: &mut Plan, id: &str, start: i64, end: Option<(i64, Status)>) {
        plan.items.set_status(id, Status::InProgress, at(start));
        if let Some((end, status)) = end {
            plan.items.set_status(id, status, at(end));
        }
    }

    fn seconds_left(plan: &Plan, now: i64) -> Option<u64> {
        PlanView::new(plan, at(now)).estimate().map(|left| left.as_secs())
    }

    #[test]
    fn the_estimate_follows_the_longest_chain_once_a_step_has_completed() {
        let mut plan = plan(&["a", "ba", "ca", "dbc"], true);
        work(&mut plan, "a", 0, None);
        assert_eq!(seconds_left(&plan, 50), None);
        work(&mut plan, "a", 0, Some((100, Status::Completed)));
        assert_eq!(seconds_left(&plan, 100), Some(200));
        work(&mut plan, "b", 100, None);
        work(&mut plan, "c", 100, None);
        assert_eq!(seconds_left(&plan, 130), Some(170));
        assert_eq!(seconds_left(&plan, 900), Some(110), "an overdue step is not counted as done");
        plan.phase = Phase::Paused;
        assert_eq!(seconds_left(&plan, 130), None);
    }

    #[test]
    fn steps_that_the_agent_does_itself_add_up() {
        let mut plan = plan(&["a", "b", "c", "d"], false);
        work(&mut plan, "a", 0, Some((60, Status::Completed)));
        work(&mut plan, "b", 60, None);
        assert_eq!(seconds_left(&plan, 70), Some(170));
        assert!(PlanView::new(&plan, at(70)).critical_path().is_empty());
    }

    #[test]
    fn steps_that_can_never_start_take_no_time() {
        let mut plan = plan(&["a", "b", "cb", "dc", "ea"], true);
        work(&mut plan, "a", 0, Some((60, Status::Completed)));
        work(&mut plan, "b", 0, Some((5, Status::Failed)));
        assert_eq!(seconds_left(&plan, 60), Some(60));
    }

    #[test]
    fn the_critical_path_goes_through_the_slower_branch() {
        let mut plan = plan(&["a", "ba", "ca", "dbc"], true);
        assert_eq!(PlanView::new(&plan, at(0)).critical_path(), [0, 1, 3]);
        work(&mut plan, "a", 0, Some((10, Status::Completed)));
        work(&mut plan, "b", 10, Some((20, Status::Completed)));
        work(&mut plan, "c", 10, Some((90, Status::Completed)));
        assert_eq!(PlanView::new(&plan, at(90)).critical_path(), [0, 2, 3]);
    }
}
