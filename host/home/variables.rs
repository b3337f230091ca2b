//! Every environment variable that configures wasm-hook. The reference page is generated from this list.

use std::{env, ffi::OsString};

pub struct Variable {
    pub name: &'static str,
    pub meaning: &'static str,
}

macro_rules! variables {
    ($($constant:ident = $name:literal, $meaning:literal;)*) => {
        $(pub const $constant: Variable = Variable { name: $name, meaning: $meaning };)*
        pub const ALL: &[Variable] = &[$($constant),*];
    };
}

variables! {
    HOME = "WASM_HOOK_HOME", "An absolute path to use in place of `~/.wasm-hook`.";
    RULES = "WASM_HOOK_RULES", "Further rules to run, separated as in `PATH` or by `;`.";
    GUI = "WASM_HOOK_GUI", "`0` is `--no-gui`.";
    FORCE_GUI = "WASM_HOOK_FORCE_GUI", "`1` is `--force-gui`.";
    GUI_TIMEOUT = "WASM_HOOK_GUI_TIMEOUT", "The default for `--timeout`.";
    ALLOW_ON_ERROR = "WASM_HOOK_ALLOW_ON_ERROR", "`1` is `--allow-on-error`.";
    DEBUG = "WASM_HOOK_DEBUG", "`1` is `--debug`.";
    LANG = "WASM_HOOK_LANG", "The default for `--lang`.";
    CI = "CI", "When set, an ask that the agent cannot show is a plain deny, with no dialog and no code.";
    NO_COLOR = "NO_COLOR", "When set, output has no colour.";
}

impl Variable {
    /// The value, unless it is unset or empty.
    pub fn get(&self) -> Option<OsString> {
        env::var_os(self.name).filter(|value| !value.is_empty())
    }

    pub fn text(&self) -> Option<String> {
        self.get()?.into_string().ok()
    }

    /// Whether it is switched on or off, if it is set at all.
    pub fn switch(&self) -> Option<bool> {
        self.text().map(|value| {
            !matches!(
                value.to_ascii_lowercase().as_str(),
                "0" | "false" | "no" | "off"
            )
        })
    }

    pub fn is_on(&self) -> bool {
        self.switch() == Some(true)
    }
}
