//! Names of things, kept apart by type.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(name: String) -> Self {
                Self(name)
            }
        }

        impl From<&str> for $name {
            fn from(name: &str) -> Self {
                Self(name.to_owned())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

name!(
    /// Stays with a plan through all its revisions.
    PlanId
);
name!(
    /// Unique within its plan.
    ItemId
);
name!(
    /// The host's own name for a run of a subagent.
    ExecutionId
);
name!(
    /// The host's own name for an agent session.
    SessionKey
);

impl PlanId {
    /// The same `parts` always give the same id, so reading a transcript or a file twice makes one plan.
    pub fn derive(parts: &[&str]) -> Self {
        Self(digest(parts))
    }
}

/// Twelve characters that name `parts`. Stored ids rest on this function: it must never change.
pub(crate) fn digest(parts: &[&str]) -> String {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xff]));
    let fnv =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    // FNV leaves similar inputs with similar ends, and people tell ids apart by a prefix.
    let mixed = (fnv ^ (fnv >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..12).map(|place| char::from(ALPHABET[(mixed >> (59 - 5 * place)) as usize & 31])).collect()
}
