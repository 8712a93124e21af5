//! Where an observed plan came from.

use serde::{Deserialize, Serialize};

use super::presence::Whereabouts;

/// What lets a stored plan be recognised when its agent retells it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub origin: Origin,
    /// Fingerprints of its latest lists, oldest first.
    pub(crate) lists: Vec<String>,
    /// Of any plan. It is here because [`super::Plan`] can have no new field.
    #[serde(skip)]
    pub(super) whereabouts: Whereabouts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The agent's own list, with no plan id.
    #[default]
    Anonymous,
    /// The agent's own list, under its own plan id.
    Named,
    /// Written through planrail's own tools.
    Tools,
}

impl Provenance {
    pub(crate) fn is_blank(&self) -> bool {
        *self == Provenance::default()
    }
}
