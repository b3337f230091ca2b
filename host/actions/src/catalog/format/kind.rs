//! The kinds of action.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($variant:ident = $name:literal, $meaning:literal;)*) => {
        /// What an action does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub enum Kind {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that rules and the catalogue use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What it stands for, as the manual says it.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning,)*
                }
            }
        }
    };
}

kinds! {
    Read = "read", "Reads a file, or all that is in a folder";
    Write = "write", "Creates a file, replaces what it holds, or appends to it";
    Edit = "edit", "Changes part of a file";
    Delete = "delete", "Deletes a file or a folder";
    Move = "move", "Moves a file or a folder away";
    Chmod = "chmod", "Changes who owns or may use a file";
    Serve = "serve", "Offers a folder to other machines";
    VariableRead = "variable.read", "Reads a variable of the environment, or `*` for all of them";
    Connect = "connect", "Contacts a host";
    Send = "send", "Sends data, or a file, to a host";
    GitChange = "git.change", "Changes refs, the index or the work tree, and loses nothing";
    GitCommit = "git.commit", "Makes a commit";
    GitPush = "git.push", "Updates a remote branch";
    GitDiscard = "git.discard", "Throws away uncommitted changes";
    GitReset = "git.reset", "Moves the branch, and throws away uncommitted changes";
    GitClean = "git.clean", "Deletes untracked files";
    GitRemoveWorktree = "git.remove-worktree", "Deletes a work tree, whatever it holds";
    GitDeleteBranch = "git.delete-branch", "Deletes or moves a local branch, merged or not";
    GitDropStash = "git.drop-stash", "Throws away one stash";
    GitClearStashes = "git.clear-stashes", "Throws away every stash";
    GitForcePush = "git.force-push", "Overwrites a remote branch";
    GitDeleteRemoteBranch = "git.delete-remote-branch", "Deletes a remote branch";
    GitMirror = "git.mirror", "Makes all remote branches match the local ones";
    GitRewriteHistory = "git.rewrite-history", "Rewrites or expires history for good";
    GitDeleteRepository = "git.delete-repository", "Deletes a hosted repository";
    VcsDiscard = "vcs.discard", "Throws away work in another version control system";
    DatabaseChange = "database.change", "Changes some records, or the schema";
    DatabaseWipe = "database.wipe", "Changes or removes every record of a table";
    DatabaseDrop = "database.drop", "Drops a table, a column or a database";
    DatabaseReset = "database.reset", "Drops all of an application's tables";
    CloudChange = "cloud.change", "Creates or changes something on a service";
    CloudDelete = "cloud.delete", "Deletes a hosted resource or its data";
    CloudDestroy = "cloud.destroy", "Tears down declared infrastructure, or loses its state";
    CloudDeleteWorkload = "cloud.delete-workload", "Removes a cluster's workloads or their storage";
    CloudDeleteVolume = "cloud.delete-volume", "Deletes containers' volumes";
    CloudPrune = "cloud.prune", "Deletes every stopped container and unused image";
    CloudDeleteMachine = "cloud.delete-machine", "Deletes or reverts a virtual machine or a local cluster";
    CloudDeleteBackup = "cloud.delete-backup", "Deletes backups or snapshots";
    CloudSync = "cloud.sync", "Makes a remote folder match another, deleting what that one lacks";
    DiskFormat = "disk.format", "Erases a disk or a partition";
    DiskRemoveVolume = "disk.remove-volume", "Removes a volume, a snapshot, an account or a part of the system";
    ProcessKill = "process.kill", "Ends some processes";
    ProcessKillAll = "process.kill-all", "Ends every process, or a process manager";
    ProcessReboot = "process.reboot", "Restarts the machine, or shuts it down";
    ProcessForkBomb = "process.fork-bomb", "Starts processes without end";
    PackageInstall = "package.install", "Installs or updates packages";
    PackageRemove = "package.remove", "Uninstalls packages";
    PackagePublish = "package.publish", "Publishes a package or a release";
    PackageWithdraw = "package.withdraw", "Withdraws a published package or release";
    SecretPrint = "secret.print", "Prints stored credentials";
    SecretShow = "secret.show", "Prints a known secret where the agent may not let it be masked. The target names it";
    SecretWrite = "secret.write", "Writes a secret into a file that git would track";
    SecretCommit = "secret.commit", "Commits a secret";
    SecretPush = "secret.push", "Pushes a commit that adds a secret";
    SecretServe = "secret.serve", "Serves a folder that holds a secret";
    SecretUpload = "secret.upload", "Sends a folder that holds a secret to another machine";
    ShellUnclear = "shell.unclear", "Has a part that cannot be read. The target says why";
    ShellEval = "shell.eval", "Runs text that is put together at run time";
    ShellRunDownload = "shell.run-download", "Runs what it has just downloaded";
    ShellRunDecoded = "shell.run-decoded", "Runs what it has just decoded";
    HookConsent = "hook.consent", "Gives wasm-hook a consent that is the user's to give";
    HookChange = "hook.change", "Changes which rules run, or removes their record";
    HookUndo = "hook.undo", "Restores what undo has saved, or shows it";
    Opaque = "opaque", "Runs a program that the catalogue does not know, or code that cannot be read";
}

impl Kind {
    /// Whether its target is a path.
    pub fn is_on_file(self) -> bool {
        matches!(
            self,
            Self::Read | Self::Write | Self::Edit | Self::Delete | Self::Move | Self::Chmod
        )
    }

    /// Whether it leaves everything as it was.
    pub fn only_reads(self) -> bool {
        matches!(
            self,
            Self::Read | Self::Connect | Self::VariableRead | Self::SecretShow
        )
    }
}

/// The manner of an action on a file, where it is not the plain one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub enum How {
    /// A read that shows nothing of the file.
    Quiet,
    /// A read that shows only what comes before the `=` of each line.
    Names,
    /// A read into the environment.
    Load,
    /// A read into one variable.
    Capture,
    /// A read into another file, or the write at the other end.
    Copy,
    /// A write at the end.
    Append,
    /// A write that leaves an existing file as it is.
    Create,
    /// A write that only empties the file.
    Truncate,
    /// A delete of what another folder lacks.
    Mirror,
    /// A delete that the program refuses if anything would be lost.
    Checked,
    /// A change of owner, and not of mode.
    Owner,
}

impl How {
    /// The name that rules and the catalogue use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quiet => "quiet",
            Self::Names => "names",
            Self::Load => "load",
            Self::Capture => "capture",
            Self::Copy => "copy",
            Self::Append => "append",
            Self::Create => "create",
            Self::Truncate => "truncate",
            Self::Mirror => "mirror",
            Self::Checked => "checked",
            Self::Owner => "owner",
        }
    }
}
