//! Which effects a reply can have. An agent *carries* an effect if it acts on a reply that asks for it.

bitflags::bitflags! {
    /// The effects that one agent carries on one event, in the order of [`crate::verdict::EFFECT_NAMES`].
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Carries: u16 {
        const DENY = 1;
        /// Only where the agent's own prompt is dependable.
        const ASK = 1 << 1;
        const ALLOW = 1 << 2;
        const INJECT = 1 << 3;
        const NOTICE = 1 << 4;
        const REWRITE = 1 << 5;
        const REPLACE = 1 << 6;
        const KEEP_GOING = 1 << 7;
        const STOP = 1 << 8;
    }
}

/// `carries!(DENY | ASK)` joins flags in a constant, where `|` cannot be used.
macro_rules! carries {
    ($($flag:ident)|+) => {
        $crate::agents::Carries::empty()$(.union($crate::agents::Carries::$flag))+
    };
}
pub(crate) use carries;
