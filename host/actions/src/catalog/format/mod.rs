//! The format of a catalogue file. The build script shares this module; `docs/programs.md` is its manual.

mod kind;
mod option;
mod validate;

use serde::{Deserialize, Serialize};

pub use self::{
    kind::{How, Kind},
    option::{Arity, OptionSpec},
    validate::{Flaw, parse},
};

/// The longest name of a program, in bytes.
pub const MAX_NAME: usize = 44;

/// All that is known of one program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Program {
    /// The file's name, unless it gives another.
    pub name: String,
    /// Other names. One that ends in `*` also stands for versions and variants, as `python*` does.
    pub aliases: Vec<String>,
    /// Names that mean this program only in PowerShell.
    pub powershell_aliases: Vec<String>,
    /// Names that mean this program only in cmd.
    pub cmd_aliases: Vec<String>,
    pub syntax: Syntax,
    /// Whether it takes the start of a long option for the option.
    pub abbreviates_options: bool,
    /// Whether it takes the start of a subcommand for the subcommand.
    pub abbreviates_commands: bool,
    /// The options of every form.
    pub options: Vec<OptionSpec>,
    /// Options with which it only says what it would do.
    pub dry_run: Vec<String>,
    /// The option that names the directory to work in.
    pub directory: Option<String>,
    /// What it does in every form.
    pub does: Vec<Effect>,
    /// Where it takes passwords and tokens, which are kept out of the log.
    pub secrets: Vec<SecretPlace>,
    /// The ways to call it. The first that fits counts, and with none the call is opaque.
    #[serde(rename = "form")]
    pub forms: Vec<Form>,
}

impl Program {
    /// Every key under which it is looked up.
    pub fn keys(&self) -> Vec<String> {
        let mut keys = vec![self.name.clone()];
        keys.extend_from_slice(&self.aliases);
        keys.extend(
            self.powershell_aliases
                .iter()
                .map(|alias| format!("powershell/{alias}")),
        );
        keys.extend(self.cmd_aliases.iter().map(|alias| format!("cmd/{alias}")));
        keys
    }
}

/// Where a program takes a secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SecretPlace {
    /// Only after these words, such as `secret|variable set`.
    pub command: String,
    /// The values of these options.
    pub options: Vec<String>,
    /// Whether such a value is always in the option's own word, as in `-pSECRET`.
    pub attached: bool,
    pub operands: Option<Operands>,
    /// Whether its standard input is one.
    pub input: bool,
}

/// How a program spells its options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Syntax {
    /// `-rf`, `-ofile` and `--output=file`.
    #[default]
    Gnu,
    /// The same, but the first word may be a cluster with no dash: `tar czf`.
    Tar,
    /// `-name` and `--name` are one option, and there are no clusters.
    SingleDash,
    /// `of=file`.
    Assignments,
    /// `/s /q` and `/s/q`, in any case.
    Slash,
    /// `-Recurse` and `-Path:x`, in any case, and abbreviated.
    Powershell,
}

/// One way to call a program, and what it then does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Form {
    /// The subcommand, such as `volume rm|remove`. A word may have `*`, and `**` is any number of words.
    pub command: String,
    /// More options, which every form with this subcommand has.
    pub options: Vec<OptionSpec>,
    /// It needs one of these options. `--name=a|b` also needs one of those values.
    pub with: Vec<String>,
    /// It needs all of these.
    pub with_all: Vec<String>,
    /// It needs none of these.
    pub without: Vec<String>,
    /// It needs an operand that fits one of these patterns.
    pub operand: Vec<String>,
    /// It needs no operand to fit one of these.
    pub unless_operand: Vec<String>,
    pub max_operands: Option<usize>,
    pub dry_run: Vec<String>,
    /// With no effect, launch, code or reader, the form changes nothing.
    pub does: Vec<Effect>,
    pub runs: Option<Launch>,
    pub code: Option<CodeSource>,
    pub reader: Option<Reader>,
    pub prints: Prints,
    /// Lines that must come to this form. The tests run them.
    pub examples: Vec<String>,
}

impl Form {
    /// After how many operands the words belong to another program, if they ever do.
    pub fn own_operands(&self) -> Option<usize> {
        if let Some(launch) = &self.runs {
            return launch.option.is_none().then_some(launch.skip);
        }
        let runs_script = self
            .code
            .as_ref()
            .is_some_and(|code| matches!(code.operands, CodeOperands::Script | CodeOperands::Line));
        let passes_on = matches!(
            self.reader,
            Some(
                Reader::Xargs
                    | Reader::Parallel
                    | Reader::ScriptOrProgram
                    | Reader::Just
                    | Reader::Mise
                    | Reader::Powershell
            )
        );
        (runs_script || passes_on).then_some(0)
    }
}

/// An action, and where its targets are among the arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Effect {
    pub action: Kind,
    pub operands: Option<Operands>,
    /// The option whose values are targets.
    pub option: Option<String>,
    /// Patterns for operands that are no targets.
    #[serde(default)]
    pub except: Vec<String>,
    /// The target if the arguments give none.
    pub default: Option<String>,
    /// Whether it takes in all that lies in a folder.
    #[serde(default)]
    pub tree: bool,
    /// The options with which it does.
    #[serde(default)]
    pub tree_with: Vec<String>,
    /// The option whose values are patterns that narrow a folder to some of its files.
    pub filter: Option<String>,
    pub how: Option<How>,
    /// Whether it acts on a symbolic link itself. A delete or a move always does.
    #[serde(default)]
    pub keeps_links: bool,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub without: Vec<String>,
}

/// Some of a command's operands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Operands {
    All,
    First,
    Second,
    Last,
    AllButFirst,
    AllButLast,
}

/// Where a program finds the command that it starts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Launch {
    /// The option that holds the command, or `--` for the words after that. Otherwise the operands do.
    pub option: Option<String>,
    /// How many operands come before the command.
    pub skip: usize,
    #[serde(rename = "as")]
    pub shape: Shape,
    /// Whether the command runs on another machine or in a container.
    pub remote: bool,
    /// Whether it runs in folders that the line does not show.
    pub elsewhere: bool,
    /// Whether this program is a command in its own right, and no mere wrapper such as `sudo`.
    pub listed: bool,
}

/// The shape in which a command is handed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Shape {
    /// A program and its arguments.
    #[default]
    Words,
    /// A Python module and its arguments.
    Module,
    /// Words that are joined and given to a shell.
    Line,
    /// Each word is a shell line.
    Lines,
    /// Each word is typed into a terminal, and may or may not be a command.
    Keys,
}

/// Where an interpreter or a database client finds its code. With none there, it reads standard input.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CodeSource {
    pub language: Language,
    /// Options whose values are code.
    #[serde(default)]
    pub options: Vec<String>,
    /// Options whose values are files of code.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub operands: CodeOperands,
}

/// What an interpreter's operands are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum CodeOperands {
    /// None is code.
    #[default]
    Data,
    /// The first is a file of code, and the rest are its arguments.
    Script,
    /// The first is code, and the rest are its name and arguments, as after `sh -c`.
    Line,
    /// The first is code, and standard input is its data.
    First,
    /// Each is code.
    Each,
    /// The first is a database's file, and each of the rest is code.
    Database,
    /// Together they are one statement.
    Joined,
}

/// A language whose code is read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Language {
    Shell,
    Fish,
    Powershell,
    Cmd,
    Python,
    Javascript,
    Ruby,
    Perl,
    Php,
    R,
    Awk,
    Tcl,
    Applescript,
    /// SQL of no particular dialect.
    Sql,
    Postgres,
    Mysql,
    Sqlite,
    Mssql,
    Redis,
    Mongo,
}

/// Code that reads a form, for what data cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Reader {
    Copy,
    Move,
    Link,
    /// A copy in which the source's contents, and not the source, arrive in the target.
    Sync,
    /// The same, and it deletes what the source lacks.
    Mirror,
    Find,
    Fd,
    Xargs,
    Parallel,
    Search,
    Sed,
    Http,
    Kill,
    Git,
    /// A subcommand that git does not have itself.
    GitAlias,
    Eval,
    Source,
    Cmd,
    Powershell,
    StartProcess,
    /// The first operand, or else the subcommand, is a script in `package.json`.
    PackageScript,
    /// Each operand is one.
    PackageScripts,
    /// Each operand is one, in every workspace that has it.
    WorkspaceScripts,
    /// The first operand is one, or else a program.
    ScriptOrProgram,
    Make,
    Just,
    Mise,
}

/// What a form writes to standard output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum Prints {
    /// Anything of what it reads.
    #[default]
    Anything,
    /// Whole lines of what it reads.
    Lines,
    /// What comes before the `=` of each line.
    Names,
    /// Nothing of what it reads, but perhaps a count or a hash.
    Summary,
    /// What it downloads.
    Download,
    /// What it decodes.
    Decoded,
    /// The names of files that people work on, or all of something, such as processes.
    Listing,
}
