//! The language of dialogs, verdict boilerplate and the tutorial.

use std::sync::OnceLock;

use crate::variables;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    En,
    Zh,
}

static CHOSEN: OnceLock<Language> = OnceLock::new();

impl Language {
    pub fn choose(self) {
        CHOSEN.get_or_init(|| self);
    }

    fn of_system() -> Self {
        let locale = variables::LANG.text().or_else(sys_locale::get_locale).unwrap_or_default();
        if locale.to_ascii_lowercase().starts_with("zh") { Self::Zh } else { Self::En }
    }
}

pub fn pick<T>(english: T, chinese: T) -> T {
    match CHOSEN.get_or_init(Language::of_system) {
        Language::En => english,
        Language::Zh => chinese,
    }
}

/// Formats whichever of two strings, English then Chinese, the user reads.
macro_rules! say {
    ($english:literal, $chinese:literal) => {
        if $crate::language::pick(true, false) { format!($english) } else { format!($chinese) }
    };
}
pub(crate) use say;
