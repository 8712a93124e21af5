//! What a write says of an item that only a steered plan can act on.

use super::{Call, merge};
use crate::ItemId;
use crate::plan::Items;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Terms {
    /// `false` changes nothing: models that fill in every field send it, and only the person lifts an approval.
    pub approval: bool,
}

impl Call {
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
