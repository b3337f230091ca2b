//! Variables that nothing sets.
//!
//! In a script, a path with an unknown part is not judged, since the script is likely to know better. But with
//! `rm -rf "$OUT"/*` and nothing that sets `OUT`, it does not.

use std::collections::BTreeMap;

use super::Walker;
use crate::{Action, Kind, Word, word::UNKNOWN};

#[derive(Default)]
pub struct Unset {
    /// Each one's unknown word, and whether the script has since looked at its value.
    used: BTreeMap<String, bool>,
    /// Whether code has run that could set any variable, or the shell stops at one that is not set.
    pub is_ruled_out: bool,
}

impl Walker {
    /// Whether a script's variable is set neither by the line nor in the environment.
    pub fn is_unset(&self, name: &str) -> bool {
        self.is_in_script()
            && !self.scope.is_remote()
            && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && !self.scope.was_ever_set(name)
            && !self.context.machine.may_have_variable(name)
    }

    pub fn note_use(&mut self, name: &str) {
        if self.is_unset(name) && !self.unset.is_ruled_out {
            self.unset
                .used
                .entry(Word::unknown(name).text)
                .or_insert(false);
        }
    }

    /// Notes that a script tests a value before it goes on.
    pub fn note_check(&mut self, value: &Word) {
        for (word, is_checked) in &mut self.unset.used {
            *is_checked |= value.text.contains(word);
        }
    }

    /// Whether a delete would take the whole folder above, because the variable at its end is empty.
    pub(super) fn widens_by_unset(&self, action: &Action) -> bool {
        let path = action.target.trim_end_matches(['*', '.', '/']);
        let (above, last) = path.rsplit_once('/').unwrap_or(("", path));
        let is_alone = action.target == last && action.detail("spelled").is_none();
        action.kind == Kind::Delete
            && !is_alone
            && !above.contains(UNKNOWN)
            && self.unset.used.get(last) == Some(&false)
    }
}
