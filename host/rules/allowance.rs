//! What a project may have read before the user trusts it, so that a clone can neither stall a call nor reach outside.

use std::path::{Path, PathBuf};

use super::{manifest::manifest_beside, source};
use crate::{system::disk, text::units::Size};

const MAX_RULES: usize = 50;
/// Scripts are kept in the rule set, which every call reads.
pub const MAX_SCRIPTS: Size = Size::mib(1);
const MAX_COMPONENTS: Size = Size::mib(32);
const MAX_MANIFEST: Size = Size(16 << 10);

/// Why an untrusted file is left unread.
#[derive(Clone, Copy, PartialEq)]
pub enum Excess {
    LinkLeadsOut,
    TooMuch,
}

impl Excess {
    pub fn describe(self) -> String {
        let why = match self {
            Self::LinkLeadsOut => {
                "a file in this project's `.wasm-hook` was skipped, as it is a link that leads out of the project"
                    .to_owned()
            }
            Self::TooMuch => format!(
                "some of this project's rules were skipped, as untrusted ones may be no more than {MAX_RULES}, \
                 with {MAX_SCRIPTS} of scripts and {MAX_COMPONENTS} of components"
            ),
        };
        format!("{why}; review them with `wasm-hook trust --project`")
    }
}

/// What is left for one project's untrusted rules.
pub struct Allowance {
    project: PathBuf,
    rules: usize,
    script_bytes: u64,
    component_bytes: u64,
}

/// Whether a path, with all its links followed, lies in the project. `project` has no links itself.
pub fn stays_inside(project: &Path, path: &Path) -> bool {
    disk::resolve(path).starts_with(project)
}

/// The same, for a rule and its manifest.
pub fn rule_stays_inside(project: &Path, rule: &Path) -> bool {
    stays_inside(project, rule) && stays_inside(project, &manifest_beside(rule))
}

impl Allowance {
    pub fn new(project: &Path) -> Self {
        Self {
            project: project.to_owned(),
            rules: MAX_RULES,
            script_bytes: MAX_SCRIPTS.0,
            component_bytes: MAX_COMPONENTS.0,
        }
    }

    /// Charges for one rule, by its size alone.
    pub fn admit(&mut self, rule: &Path) -> Result<(), Excess> {
        self.rules = self.rules.checked_sub(1).ok_or(Excess::TooMuch)?;
        let manifest = manifest_beside(rule);
        if !rule_stays_inside(&self.project, rule) {
            return Err(Excess::LinkLeadsOut);
        }
        let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
        if manifest != rule && size(&manifest) > MAX_MANIFEST.0 {
            return Err(Excess::TooMuch);
        }
        let left = if source::is_script(rule) || source::is_toml(rule) {
            &mut self.script_bytes
        } else {
            &mut self.component_bytes
        };
        *left = left.checked_sub(size(rule)).ok_or(Excess::TooMuch)?;
        Ok(())
    }

    pub fn is_spent(&self) -> bool {
        self.rules == 0
    }
}
