//! Environment variables, by name.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::text::units::stored_as_text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(inline))]
pub struct Grant(String);

stored_as_text!(Grant);

impl FromStr for Grant {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_name = !name.is_empty() && !name.contains(['=', '*', '\0', ' ']);
        is_name
            .then(|| Self(name.to_owned()))
            .ok_or_else(|| format!("`{name}` is not the name of one variable"))
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Grant {
    pub fn allows(&self, name: &str) -> bool {
        self.0 == name
    }
}

pub fn require(grants: &[Grant], name: &str) -> Result<(), Refusal> {
    let refusal = || {
        Refusal::new(
            format!("use the environment variable `{name}`"),
            "env",
            name.into(),
        )
    };
    grants
        .iter()
        .any(|grant| grant.allows(name))
        .then_some(())
        .ok_or_else(refusal)
}

/// The granted variables that are set.
pub fn granted(grants: &[Grant]) -> Vec<(String, String)> {
    grants
        .iter()
        .filter_map(|Grant(name)| Some((name.clone(), std::env::var(name).ok()?)))
        .collect()
}
