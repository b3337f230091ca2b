//! What the call would do, whichever tool it uses.

#[cfg(target_family = "wasm")]
use crate::bindings::wasm_hook::rule::actions as host;
use crate::{Ctx, GivenOption, either};

/// One thing that the call would do.
///
/// ```
/// let ctx = wasm_hook_sdk::Ctx::shell("cd src && sed -i s/a/b/ generated/api.ts");
/// let edit = &ctx.actions()[0];
/// assert_eq!((edit.kind.as_str(), edit.target.as_str()), ("edit", "/home/user/project/src/generated/api.ts"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Action {
    /// Such as `delete`, `git.force-push` or `opaque`.
    pub kind: String,
    /// An absolute path or pattern, a host, a branch, or whatever else is acted on.
    pub target: String,
    /// Whether the target is a pattern for file names.
    pub is_pattern: bool,
    /// Whether it takes in all that lies in a folder.
    pub is_tree: bool,
    /// Whether it happens on another machine or in a container.
    pub is_remote: bool,
    /// The index of its command, for [`Ctx::invocation`]; `None` for a tool that runs no command.
    pub command: Option<usize>,
    /// Further facts by name. A name may come several times.
    pub details: Vec<(String, String)>,
}

impl Action {
    /// The first value of a detail.
    pub fn detail(&self, name: &str) -> Option<&str> {
        self.details
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    /// Every value of a detail.
    pub fn detail_values(&self, name: &str) -> Vec<String> {
        self.details
            .iter()
            .filter(|(own, _)| own == name)
            .map(|(_, value)| value.clone())
            .collect()
    }

    /// Its manner, such as `append` or `copy`. Empty for the plain one.
    pub fn how(&self) -> &str {
        self.detail("how").unwrap_or_default()
    }

    /// Whether it changes the file that is its target.
    pub fn changes_file(&self) -> bool {
        matches!(
            self.kind.as_str(),
            "write" | "edit" | "delete" | "move" | "chmod"
        )
    }

    /// The file that it reads, changes or sends, if any.
    pub fn path(&self) -> Option<&str> {
        if self.changes_file() || self.kind == "read" {
            Some(&self.target)
        } else {
            self.detail("file")
        }
    }
}

/// A command, read by the catalogue of programs.
///
/// ```
/// let ctx = wasm_hook_sdk::Ctx::shell("git -C web commit -nm'done'");
/// let git = ctx.invocation(0).unwrap();
/// assert_eq!(git.subcommand, ["commit"]);
/// assert!(git.has("--no-verify"));
/// assert_eq!(git.value("--message"), Some("done"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Invocation {
    /// The base name in lower case, without `.exe`.
    pub program: String,
    /// Such as `volume` and `rm`.
    pub subcommand: Vec<String>,
    /// Its options, in order.
    pub options: Vec<GivenOption>,
    /// The words that are neither the subcommand, an option nor an option's value.
    pub operands: Vec<String>,
    /// The command as written, cut to 4 KiB.
    pub source: String,
    /// The commands that led to the script that it is in, outermost first. Empty for the line itself.
    pub chain: Vec<String>,
}

impl Invocation {
    fn option(&self, name: &str) -> Option<&GivenOption> {
        self.options
            .iter()
            .rfind(|option| option.names.iter().any(|own| own == name))
    }

    /// Whether it has an option, under any of that option's names.
    pub fn has(&self, name: &str) -> bool {
        self.option(name).is_some()
    }

    /// The last value of an option.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.option(name)?.values.last().map(String::as_str)
    }
}

impl Ctx {
    /// Every action of the call, in the order in which they would happen.
    pub fn actions(&self) -> &[Action] {
        self.actions
            .get_or_init(|| either!(host::all().iter().map(fetch_action).collect(), Vec::new()))
    }

    /// Whether the call is known to change nothing.
    pub fn is_read_only(&self) -> bool {
        either!(
            host::is_read_only(),
            self.actions()
                .iter()
                .all(|action| matches!(action.kind.as_str(), "read" | "connect" | "variable.read"))
        )
    }

    /// A command by its index. Those of [`Ctx::commands`] come first, then wrappers and the commands in scripts.
    pub fn invocation(&self, index: usize) -> Option<Invocation> {
        either!(
            host::invocation_at(index as u32).map(fetch_invocation),
            self.fake_invocations.get(index).cloned()
        )
    }

    /// Every command that the call would run, in scripts too.
    pub fn invocations(&self) -> impl Iterator<Item = Invocation> {
        (0..).map_while(|index| self.invocation(index))
    }

    /// A path as actions spell it, from the call's directory.
    pub fn resolve(&self, path: &str) -> String {
        either!(
            host::resolve(path),
            crate::testing::resolve(&self.cwd(), path)
        )
    }
}

#[cfg(target_family = "wasm")]
fn fetch_action(action: &host::Action) -> Action {
    Action {
        kind: action.kind(),
        target: action.target(),
        is_pattern: action.is_pattern(),
        is_tree: action.is_tree(),
        is_remote: action.is_remote(),
        command: action.command().map(|index| index as usize),
        details: action.details(),
    }
}

#[cfg(target_family = "wasm")]
fn fetch_invocation(invocation: host::Invocation) -> Invocation {
    Invocation {
        program: invocation.program(),
        subcommand: invocation.subcommand(),
        options: invocation.options(),
        operands: invocation.operands(),
        source: invocation.source(),
        chain: invocation.chain(),
    }
}
