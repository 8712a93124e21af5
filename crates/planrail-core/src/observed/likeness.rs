//! Whether two texts are about the same job.

use std::collections::HashSet;

use crate::plan::{Item, Items, Plan, Status};
use crate::text::gist;

/// Shorter words are mostly "the" and "and". Of a longer one only this much counts, so that "tests" meets "testing".
const STEM_CHARS: usize = 4;

/// They share most of the words of the shorter one.
pub fn is_alike(one: &str, other: &str) -> bool {
    let (one, other) = (stems(one), stems(other));
    one.intersection(&other).count() * 2 > one.len().min(other.len())
}

pub(super) fn shared_words(one: &str, other: &str) -> usize {
    stems(one).intersection(&stems(other)).count()
}

/// The list has nothing done yet, and little in common with the plan.
pub(super) fn is_another_job(plan: &Plan, items: &Items) -> bool {
    items.iter().all(|item| item.status.is_open()) && !overlaps(plan, items)
}

/// Until then, an agent that writes another list is only having second thoughts.
pub(super) fn has_begun(plan: &Plan) -> bool {
    plan.items.iter().any(|item| item.status != Status::Pending)
}

/// Ids say nothing here: models count from 1 again.
pub(super) fn overlaps(plan: &Plan, items: &Items) -> bool {
    let listed: HashSet<String> = items.iter().map(|item| gist(&item.content)).collect();
    let shared = plan.items.iter().filter(|item| listed.contains(&gist(&item.content)));
    shows_same_job(shared, plan, items.len()) || is_alike(&words(&plan.items), &words(items))
}

/// Any two jobs may end in "Run the tests". So the items that a list of this length shares with the plan must be most of
/// the shorter one, or include one that has begun.
pub(crate) fn shows_same_job<'a>(shared: impl Iterator<Item = &'a Item>, plan: &Plan, length: usize) -> bool {
    let enough = length.min(plan.items.len()) / 2 + 1;
    shared.zip(1..).any(|(item, count)| item.status != Status::Pending || count >= enough)
}

pub(super) fn words(items: &Items) -> String {
    items.iter().flat_map(|item| [item.content.as_str(), "\n"]).collect()
}

fn stems(text: &str) -> HashSet<String> {
    // Chinese and Japanese have no spaces, and most of their words are two characters long.
    let is_unspaced = |c: &char| matches!(c, '\u{3040}'..='\u{9fff}');
    let mut stems = HashSet::new();
    for run in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        let chars: Vec<char> = run.chars().collect();
        for word in chars.chunk_by(|a, b| is_unspaced(a) == is_unspaced(b)) {
            match word.first().is_some_and(is_unspaced) {
                true => stems.extend(word.windows(2).map(String::from_iter)),
                false => stems.extend(word.get(..STEM_CHARS).map(String::from_iter)),
            }
        }
    }
    stems
}

#[cfg(test)]
mod tests {
    use super::is_alike;

    #[test]
    fn a_revision_is_alike_and_another_job_is_not() {
        assert!(is_alike("## Export\n- Design\n- **Endpoint**", "Design the format. Build the endpoint and a button."));
        assert!(is_alike("Run the tests", "Running the test suite and the tests of the board"));
        assert!(is_alike("设计导出格式，实现导出接口", "设计导出格式，实现导出接口和按钮"));
        assert!(!is_alike("Write the tests", "Write the guide"));
        assert!(!is_alike("设计导出格式", "修复登录页面的样式"));
        assert!(!is_alike("", ""));
    }
}
