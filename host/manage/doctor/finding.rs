//! All that `doctor` can find: how much each thing matters, its words, and its remedy.

use std::{collections::BTreeSet, fmt, path::PathBuf};

use crate::{
    agents::Agent,
    home::variables,
    manage::install::{Scope, timeout::Flaw},
    rules::builtin,
    text::{self, units::Size},
    undo,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    /// It was seen to work.
    Ok,
    /// Worth knowing, and perhaps the user's own choice.
    Note,
    /// The agent never shows this to a hook.
    Limit,
    /// The guard does not work as it should.
    Fault,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Limit => "limit",
            Self::Fault => "fault",
        }
    }
}

/// One thing that `doctor` has found. `Display` says what it is, and [`Finding::hint`] what to do about it.
pub enum Finding {
    RulesUnreadable {
        cause: String,
    },
    GuardOff {
        guard: &'static str,
    },
    EveryGuardOff,
    RulesSound {
        names: Vec<String>,
    },
    RuleBroken {
        name: String,
        cause: String,
    },
    RepositoryRuleSkipped {
        name: String,
        cause: String,
    },
    RuleUntrusted {
        name: String,
        trust_command: String,
    },
    RuleWarning(String),
    CacheUnwritable {
        folder: PathBuf,
    },
    CacheUnloadable {
        folder: PathBuf,
    },
    UndoReady {
        checkpoints: usize,
        size: Size,
        settings: undo::Settings,
    },
    UndoOff,
    UndoUnwritable {
        folder: PathBuf,
    },
    AiHookFolder,
    NoAgent,
    DisabledByPolicy {
        file: PathBuf,
        setting: String,
        value: bool,
    },
    DisabledBySetting {
        file: PathBuf,
        setting: String,
        value: bool,
    },
    BadTimeout {
        agent: &'static Agent,
        scope: Scope,
        file: PathBuf,
        flaw: Flaw,
    },
    PluginOutdated {
        agent: &'static Agent,
        file: PathBuf,
    },
    PluginOff {
        agent: &'static Agent,
    },
    VersionUntested {
        installed: String,
        tested: &'static str,
    },
    ToolsUnknown {
        names: BTreeSet<String>,
    },
    SettingsUnreadable(anyhow::Error),
    HookLive {
        file: PathBuf,
    },
    HookBroken {
        agent: &'static Agent,
        file: PathBuf,
        error: anyhow::Error,
        remedy: Remedy,
    },
    HookDistrusted {
        agent: &'static Agent,
        step: String,
    },
    NotRegistered {
        agent: &'static Agent,
    },
    RegisteredTwice {
        files: Vec<PathBuf>,
    },
    EventMissing {
        agent: &'static Agent,
        event: &'static str,
    },
    EventAwaited {
        agent: &'static Agent,
        event: &'static str,
        rule: String,
    },
    AlsoRunsOthersHook {
        file: PathBuf,
    },
    NeverCalled,
    LastCalled {
        time: String,
    },
    BlindSpot(&'static str),
}

/// What is most likely to mend a handler that does not deny the probe.
pub enum Remedy {
    StartServer,
    PutOnPath,
    UsePlainPath,
    Reinstall,
}

impl Finding {
    pub fn severity(&self) -> Severity {
        match self {
            Self::RulesSound { .. } | Self::UndoReady { .. } | Self::HookLive { .. } => {
                Severity::Ok
            }
            Self::GuardOff { .. }
            | Self::RuleUntrusted { .. }
            | Self::RuleWarning(_)
            | Self::UndoOff
            | Self::AiHookFolder
            | Self::EventAwaited { .. }
            | Self::AlsoRunsOthersHook { .. }
            | Self::VersionUntested { .. }
            | Self::ToolsUnknown { .. }
            | Self::NeverCalled
            | Self::LastCalled { .. } => Severity::Note,
            Self::BlindSpot(_) => Severity::Limit,
            _ => Severity::Fault,
        }
    }

    pub fn hint(&self) -> Option<String> {
        let move_home = || format!("set `{}` to a folder on another disk", variables::HOME.name);
        let hint = match self {
            Self::GuardOff { guard } => format!("run `wasm-hook enable {guard}`"),
            Self::EveryGuardOff => format!(
                "enable at least one, and check that `{}` is not set",
                variables::RULES.name
            ),
            Self::UndoOff => "remove `enabled = false` from `[undo]` in config.toml".to_owned(),
            Self::CacheUnwritable { .. } | Self::UndoUnwritable { .. } => {
                format!("make it writable, or {}", move_home())
            }
            Self::CacheUnloadable { .. } => move_home(),
            Self::NoAgent => {
                "name yours, as in `wasm-hook install --platform claude_code`".to_owned()
            }
            Self::DisabledByPolicy { value, .. } => format!(
                "set it to `{}`, or ask whoever manages that file to",
                !value
            ),
            Self::DisabledBySetting { value, .. } => format!("set it to `{}`", !value),
            Self::BadTimeout { agent, scope, .. } => {
                let flag = match scope {
                    Scope::User => "",
                    Scope::Project(_) => " --project",
                    Scope::Plugin => " --plugin",
                    Scope::Managed => " --managed",
                };
                format!(
                    "run `{}{flag}`, which makes the two agree",
                    install_command(agent)
                )
            }
            Self::PluginOutdated { agent, .. }
            | Self::PluginOff { agent }
            | Self::NotRegistered { agent }
            | Self::EventMissing { agent, .. } => format!("run `{}`", install_command(agent)),
            Self::SettingsUnreadable(_) => "repair that file".to_owned(),
            Self::HookBroken { agent, remedy, .. } => remedy.describe(agent),
            Self::HookDistrusted { step, .. } => step.clone(),
            Self::RegisteredTwice { .. } => {
                "keep one, with `wasm-hook uninstall [--project]` or `wasm-hook install`".to_owned()
            }
            Self::EventAwaited { agent, event, .. } => {
                format!("run `{} --event {event}`", install_command(agent))
            }
            _ => return None,
        };
        Some(hint)
    }
}

impl Remedy {
    fn describe(&self, agent: &'static Agent) -> String {
        let install = install_command(agent);
        match self {
            Self::StartServer => "start `wasm-hook serve`; if it is running, \
                the probe needs `wasm-hook enable self-protect`"
                .to_owned(),
            Self::PutOnPath => "put `wasm-hook` on `PATH`".to_owned(),
            Self::UsePlainPath => format!(
                "keep the program at a path with no space or quote in it, and run `{install}`"
            ),
            Self::Reinstall => format!("if the program has moved or is missing, run `{install}`"),
        }
    }
}

fn install_command(agent: &'static Agent) -> String {
    format!("wasm-hook install --platform {}", agent.registrant().name)
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RulesUnreadable { cause } => write!(f, "every tool call is denied: {cause}"),
            Self::GuardOff { guard } => write!(f, "`{}{guard}` is off", builtin::PREFIX),
            Self::EveryGuardOff => f.write_str("every default guard is off"),
            Self::RulesSound { names } => f.write_str(&text::clip(&names.join(", "), 600)),
            Self::RuleBroken { name, cause } => write!(f, "rule `{name}` is broken: {cause}"),
            Self::RepositoryRuleSkipped { name, cause } => {
                write!(f, "the repository's rule `{name}` is skipped: {cause}")
            }
            Self::RuleUntrusted {
                name,
                trust_command,
            } => write!(
                f,
                "`{name}` has no more than a stranger's rights until `{trust_command}`"
            ),
            Self::RuleWarning(warning) => f.write_str(warning),
            Self::CacheUnwritable { folder } => write!(
                f,
                "`{}` cannot be written, so every call is slow",
                folder.display()
            ),
            Self::CacheUnloadable { folder } => write!(
                f,
                "compiled rules cannot be loaded from `{}`, as on a full or `noexec` disk, \
                 so every call is slow",
                folder.display()
            ),
            Self::UndoReady {
                checkpoints,
                size,
                settings,
            } => write!(
                f,
                "undo holds {} in {checkpoints} checkpoint(s), and keeps up to {} for {}",
                size.rounded(),
                settings.max_size.rounded(),
                settings.keep
            ),
            Self::UndoOff => write!(
                f,
                "undo is off, so nothing that a call destroys can be brought back"
            ),
            Self::UndoUnwritable { folder } => write!(
                f,
                "`{}` cannot be written, so nothing is saved for undo",
                folder.display()
            ),
            Self::AiHookFolder => f.write_str(
                "this project's `.ai-hook/` rules are not run; \
                 move them to `.wasm-hook/rules/`, where they work as they are",
            ),
            Self::NoAgent => f.write_str("no coding agent was found"),
            Self::DisabledByPolicy { file, setting, .. } => write!(
                f,
                "your hooks are switched off by `{setting}` in `{}`",
                file.display()
            ),
            Self::DisabledBySetting { file, setting, .. } => write!(
                f,
                "hooks are disabled by `{setting}` in `{}`",
                file.display()
            ),
            Self::BadTimeout { file, flaw, .. } => {
                write!(f, "a timeout in `{}` is {flaw}", file.display())
            }
            Self::PluginOutdated { file, .. } => write!(
                f,
                "`{}` is not this version's plugin, and may not be loaded",
                file.display()
            ),
            Self::SettingsUnreadable(error) => write!(f, "{error:#}"),
            Self::HookLive { file } => write!(f, "the hook in `{}` denied a probe", file.display()),
            Self::HookBroken { file, error, .. } => write!(
                f,
                "the hook in `{}` does not work: {error:#}",
                file.display()
            ),
            Self::HookDistrusted { agent, .. } => write!(
                f,
                "{} will not run the hook, which is untrusted or disabled",
                agent.title
            ),
            Self::NotRegistered { .. } => f.write_str("the hook is not registered"),
            Self::RegisteredTwice { files } => {
                let files: Vec<String> = files
                    .iter()
                    .map(|file| format!("`{}`", file.display()))
                    .collect();
                write!(
                    f,
                    "the hook is registered twice, so every rule runs twice: {}",
                    files.join(" and ")
                )
            }
            Self::EventMissing { event, .. } => write!(f, "the event {event} is not registered"),
            Self::EventAwaited { event, rule, .. } => {
                write!(f, "rule `{rule}` waits on {event}, which is not registered")
            }
            Self::AlsoRunsOthersHook { file } => {
                write!(f, "it also runs the hook in `{}`", file.display())
            }
            Self::PluginOff { .. } => write!(f, "its settings do not switch the plugin on"),
            Self::VersionUntested { installed, tested } => write!(
                f,
                "version {installed} is installed, but only {tested} was tested; check that `wasm-hook log` shows its calls"
            ),
            Self::ToolsUnknown { names } => write!(
                f,
                "it has called tools that are judged only by their input, as no table knows them: {}",
                Vec::from_iter(names.iter().map(String::as_str)).join(", ")
            ),
            Self::NeverCalled => f.write_str("the log has no call from it yet"),
            Self::LastCalled { time } => write!(f, "it last called the hook at {time}"),
            Self::BlindSpot(spot) => f.write_str(spot),
        }
    }
}
