//! The language of dialogs, verdict boilerplate and the tutorial.

use std::sync::OnceLock;

/// A language that the catalogue of messages has.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    En,
    Zh,
}

static CHOSEN: OnceLock<Language> = OnceLock::new();

impl Language {
    /// Makes this the language, unless one has been chosen or used already.
    pub fn choose(self) {
        CHOSEN.get_or_init(|| self);
    }

    /// The chosen language, else the system's.
    pub fn current() -> Self {
        *CHOSEN.get_or_init(|| Self::of_locale(&sys_locale::get_locale().unwrap_or_default()))
    }

    /// The language for a locale such as `zh_CN.UTF-8`.
    pub fn of_locale(locale: &str) -> Self {
        if locale.to_ascii_lowercase().starts_with("zh") {
            Self::Zh
        } else {
            Self::En
        }
    }
}
