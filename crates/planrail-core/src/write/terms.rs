//! What a write says of an item that only a steered plan can act on.

use super::{Call, merge};
use crate::ItemId;
use crate::plan::{Items, Plan};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Terms {
    /// `false` changes nothing: models that fill in every field send it, and only the person lifts an approval.
    pub approval: bool,
    pub check: Option<Check>,
    /// Why its result is rejected. The reason may be empty.
    pub redo: Option<String>,
    /// It is out of date, and is to stand.
    pub keep: bool,
    /// Beside `redo`, its status is written as completed.
    pub says_completed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Check {
    Command(String),
    Removed,
}

impl Call {
    pub(crate) fn asks_for_rework(&self) -> bool {
        self.terms.iter().any(|terms| terms.redo.is_some())
    }

    /// Whether it rejects or keeps a result of the plan, or gives an item another check.
    pub(crate) fn sets_terms(&self, plan: &Plan) -> bool {
        self.terms_for(&plan.items).iter().any(|(item, terms)| {
            let check = terms
                .check
                .as_ref()
                .map(|check| if let Check::Command(command) = check { Some(command.as_str()) } else { None });
            terms.redo.is_some() || terms.keep || check.is_some_and(|check| check != plan.check(item))
        })
    }

    /// The terms that the write gives to items of `list`, which is the list as the write leaves it.
    pub(crate) fn terms_for(&self, list: &Items) -> Vec<(ItemId, Terms)> {
        let is_said = |terms: &Terms| *terms != Terms::default();
        let Some(drafts) = self.write.items.as_deref().filter(|_| self.terms.iter().any(is_said)) else {
            return Vec::new();
        };
        let pairs = merge::recognise(list, drafts).into_iter().zip(&self.terms).filter(|(_, terms)| is_said(terms));
        pairs.filter_map(|(item, terms)| Some((item?.id.clone(), terms.clone()))).collect()
    }
}
