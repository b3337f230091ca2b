//! What the process answers, in whichever dialect.

/// Everything that the process says to the agent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}
