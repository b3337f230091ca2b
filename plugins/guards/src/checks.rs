//! The checks, as constants. They are written in `checks.toml`.

/// How much the destructive guard looks for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Profile {
    Minimal,
    Standard,
    Strict,
}

/// One thing that a guard looks for.
#[derive(Clone, Copy, PartialEq)]
pub struct Check {
    pub id: &'static str,
    /// Otherwise it asks.
    pub denies: bool,
    /// The laxest profile that has it.
    pub profile: Profile,
    /// What would be lost. `{}` stands for the particulars.
    pub loss: &'static str,
    pub instead: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/checks.rs"));

/// The check that a kind of action raises, whatever its target.
pub fn of_kind(kind: &str) -> Option<Check> {
    BY_KIND
        .iter()
        .find(|(own, _)| *own == kind)
        .map(|(_, check)| *check)
}
