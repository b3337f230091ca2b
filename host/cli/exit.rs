//! How the program ends.

/// The result of a run, as its caller sees it.
#[derive(Clone, Copy)]
pub enum ExitStatus {
    Success,
    /// A command failed, or found something wrong.
    Failure,
    /// The command line makes no sense.
    Usage,
    /// A command other than the hook panicked.
    Panicked,
    /// The hook has replied. Its code is part of the agent's protocol.
    Replied(u8),
    /// The hook's reply cannot get through, and the code alone must deny.
    Undelivered,
}

impl ExitStatus {
    pub(super) fn success_if(all_is_well: bool) -> Self {
        if all_is_well {
            Self::Success
        } else {
            Self::Failure
        }
    }

    /// The process's exit code.
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Usage | Self::Undelivered => 2,
            Self::Panicked => 101,
            Self::Replied(code) => code,
        }
    }
}
