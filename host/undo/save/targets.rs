//! Works out from a call's actions what there is to save.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Instant,
};

use wasm_hook_actions::{Action, Analysis, Command, How, Kind, UNKNOWN, path};

use crate::{
    repository,
    system::{
        disk,
        pattern::{self, Found},
    },
    undo::{
        checkpoint::Intent,
        places::{self, Places},
    },
};

/// How many of a line's words are tried as paths.
const MAX_WORDS: usize = 256;

/// A path that a call names, with its links resolved.
#[derive(Clone, Copy)]
pub struct Named {
    pub intent: Intent,
    /// Whether all that lies in it is meant too.
    pub is_tree: bool,
    /// The position of the command that names it.
    pub command: Option<usize>,
}

#[derive(Default)]
pub struct Targets {
    pub named: BTreeMap<PathBuf, Named>,
    /// Patterns whose matches could not all be found in time.
    pub unlisted: Vec<(PathBuf, Named)>,
    /// Folders and files that the call might change, the likeliest first.
    pub swept: Vec<PathBuf>,
    /// The work trees whose refs it may move.
    pub work_trees: BTreeSet<PathBuf>,
    pub discards: bool,
    /// Whether a command that could write anywhere comes before a delete, so that a hard link may not hold.
    pub may_write_before_delete: bool,
    /// Whether it might change anything in a project that is too wide to sweep.
    pub is_project_too_wide: bool,
}

/// Whether an action could change a file on this machine. One in a container could, through a mounted folder.
pub fn could_damage(action: &Action) -> bool {
    let is_harmless = matches!(
        action.kind,
        Kind::Send
            | Kind::Serve
            | Kind::SecretPrint
            | Kind::SecretWrite
            | Kind::SecretCommit
            | Kind::SecretPush
            | Kind::SecretServe
            | Kind::SecretUpload
            | Kind::ProcessKill
            | Kind::ProcessKillAll
            | Kind::ProcessReboot
            | Kind::HookConsent
            | Kind::HookChange
            | Kind::HookUndo
    );
    !is_harmless && !action.kind.only_reads() && action.how != Some(How::Create)
}

struct Finder<'a> {
    places: &'a Places,
    deadline: Instant,
    targets: Targets,
    /// Where each folder leads, since a script names many files in few folders.
    real_folders: BTreeMap<PathBuf, PathBuf>,
}

impl Targets {
    pub fn of(analysis: &Analysis, places: &Places, deadline: Instant) -> Self {
        let mut finder = Finder {
            places,
            deadline,
            targets: Self::default(),
            real_folders: BTreeMap::new(),
        };
        // The commands that may do more than their actions say. `None` stands for a tool that is no command.
        let mut unbounded = BTreeSet::new();
        let mut first_command = None;
        for action in analysis
            .actions
            .iter()
            .filter(|action| could_damage(action))
        {
            let comes_later = *first_command.get_or_insert(action.command) != action.command;
            if action.kind.is_on_file() && !action.is_remote {
                finder.targets.may_write_before_delete |=
                    action.kind == Kind::Delete && !unbounded.is_empty();
                finder.add_file_action(action, comes_later);
                continue;
            }
            unbounded.insert(action.command);
            if !action.is_remote {
                finder.add_repository(action, analysis);
                finder.add_database(action);
            }
        }
        let commands = unbounded
            .iter()
            .flatten()
            .filter_map(|index| analysis.commands.get(*index));
        let commands: Vec<&Command> = commands.filter(|command| !command.remote).collect();
        if !unbounded.is_empty() {
            finder.sweep_project();
        }
        finder.add_surroundings(&commands);
        finder.targets
    }
}

impl Finder<'_> {
    /// With `comes_later`, the disk may have changed by the time that it happens.
    fn add_file_action(&mut self, action: &Action, comes_later: bool) {
        let intent = match (action.kind, action.how) {
            (Kind::Chmod, Some(How::Owner)) => return,
            (Kind::Chmod, _) => Intent::Chmod,
            (Kind::Move, _) | (_, Some(How::Append)) => Intent::Keep,
            (Kind::Delete, _) => Intent::Delete,
            (Kind::Edit, _) => Intent::Edit,
            _ => Intent::Replace,
        };
        let named = Named {
            intent,
            is_tree: action.is_tree,
            command: action.command,
        };
        let spelled = action.detail("spelled").unwrap_or(&action.target);
        // A mirror deletes little of the folder that it names, and what `find` matches is only roughly known.
        if !action.is_known() || action.how == Some(How::Mirror) {
            return self.sweep_start_of(spelled);
        }
        let is_copy_into_folder =
            action.detail("from").is_some() && (action.is_pattern || Path::new(spelled).is_dir());
        if (action.is_pattern && spelled.contains("**")) || (is_copy_into_folder && comes_later) {
            self.sweep_start_of(spelled);
        }
        let keeps_links = matches!(action.kind, Kind::Delete | Kind::Move)
            || action.detail("keeps-links").is_some();
        let follows_link = !keeps_links || spelled.ends_with(['/', '.']);
        let found = self.reached_by(action, spelled);
        if !found.is_whole {
            self.targets
                .unlisted
                .push((PathBuf::from(&action.target), named));
        }
        for path in found.paths {
            self.name(&path, named, follows_link);
        }
    }

    fn reached_by(&self, action: &Action, spelled: &str) -> Found {
        let matches = |spelled: &str, is_pattern: bool| {
            if is_pattern {
                return pattern::expand(spelled, self.deadline);
            }
            Found {
                paths: vec![spelled.into()],
                is_whole: true,
            }
        };
        let target = Path::new(spelled);
        let from = action
            .detail("from")
            .filter(|_| action.is_pattern || target.is_dir());
        let sources = from.map(|from| matches(from, pattern::has_wildcard(from)));
        let Some(sources) =
            sources.filter(|sources| sources.paths.iter().any(|path| path.exists()))
        else {
            return matches(spelled, action.is_pattern);
        };
        // A copy into a folder replaces only what both have.
        let mut reached = Found {
            paths: Vec::new(),
            is_whole: sources.is_whole,
        };
        for source in sources.paths {
            let arrival = match source.file_name() {
                Some(name) if action.is_pattern && !target.is_dir() => target.with_file_name(name),
                _ => target.to_owned(),
            };
            let overlap = pattern::overlap(&source, &arrival, self.deadline);
            reached.paths.extend(overlap.paths);
            reached.is_whole &= overlap.is_whole;
        }
        reached
    }

    fn name(&mut self, spelled: &Path, named: Named, follows_link: bool) {
        if self.places.is_off_limits(spelled) {
            return;
        }
        let path = match (spelled.parent(), spelled.file_name()) {
            (Some(folder), Some(name)) => self
                .real_folders
                .entry(folder.to_owned())
                .or_insert_with(|| real(folder))
                .join(name),
            _ => real(spelled),
        };
        if follows_link && path.is_symlink() {
            // Some programs write through a link, and others replace it.
            self.name(&disk::destination(&path), named, false);
        }
        let is_write = matches!(named.intent, Intent::Replace | Intent::Edit);
        if is_write && !named.is_tree && path.is_dir() && !path.is_symlink() {
            return self.sweep(&path);
        }
        for companion in places::companions(&path) {
            if companion.is_file() {
                self.insert(companion, named);
            }
        }
        self.insert(path, named);
    }

    fn insert(&mut self, path: PathBuf, named: Named) {
        if self.places.is_off_limits(&path) {
            return;
        }
        let known = self.targets.named.entry(path).or_insert(named);
        known.intent = known.intent.min(named.intent);
        known.is_tree |= named.is_tree;
    }

    fn add_repository(&mut self, action: &Action, analysis: &Analysis) {
        let command = action
            .command
            .and_then(|index| analysis.commands.get(index));
        let is_git = action.kind.name().starts_with("git.");
        if !is_git && command.is_none_or(|command| command.program != "git") {
            return;
        }
        self.targets.discards |= matches!(
            action.kind,
            Kind::GitReset
                | Kind::GitDiscard
                | Kind::GitClean
                | Kind::GitDeleteBranch
                | Kind::GitDropStash
                | Kind::GitClearStashes
        );
        // The target is a directory for some kinds, and a ref for others.
        let dirs = [
            Some(action.target.as_str()),
            action.detail("repository"),
            command.and_then(|command| command.dir.as_deref()),
        ];
        let Some(dir) = dirs
            .into_iter()
            .flatten()
            .map(Path::new)
            .find(|dir| dir.is_absolute())
        else {
            return;
        };
        let dir = real(dir);
        if let Some(work_tree) = repository::root(&dir) {
            self.targets.work_trees.insert(work_tree.to_owned());
        }
        self.sweep(&dir);
    }

    fn add_database(&mut self, action: &Action) {
        if let Some(file) = action.detail("database") {
            self.sweep_mentioned(file.as_ref());
        }
    }

    /// The directories of these commands, and the paths among their words.
    fn add_surroundings(&mut self, commands: &[&Command]) {
        let mut mentioned = BTreeSet::new();
        for command in commands {
            mentioned.extend(command.dir.clone());
            for word in command.words.iter().skip(1) {
                let value = word
                    .text
                    .split_once('=')
                    .map_or(&*word.text, |(_, value)| value);
                let start = if word.glob { known_start(value) } else { value };
                if mentioned.len() < MAX_WORDS && !start.starts_with('-') {
                    mentioned.extend(path::resolve(command.dir.as_deref(), start));
                }
            }
        }
        for path in mentioned {
            self.sweep_mentioned(known_start_of_unknown(&path).as_ref());
        }
    }

    fn sweep_mentioned(&mut self, spelled: &Path) {
        let Ok(path) = disk::canonical(spelled) else {
            return;
        };
        if self.places.is_installed(&path) || self.places.is_output(&path) {
            return;
        }
        self.sweep(&path);
        for companion in places::companions(&path) {
            if companion.is_file() {
                self.sweep(&companion);
            }
        }
    }

    /// For a path that is only known up to some folder.
    fn sweep_start_of(&mut self, spelled: &str) {
        match known_start(spelled) {
            "" => self.sweep_project(),
            start => self.sweep(&real(start.as_ref())),
        }
    }

    fn sweep_project(&mut self) {
        let project = &self.places.project;
        self.targets.is_project_too_wide = !self.places.is_sweepable(project);
        self.sweep(project);
    }

    /// Adds a file or a folder. For a folder, that means its whole work tree or project.
    fn sweep(&mut self, path: &Path) {
        let work_tree = repository::root(path).filter(|root| self.places.is_sweepable(root));
        let project = Some(self.places.project.as_path())
            .filter(|project| path.starts_with(project) && self.places.is_sweepable(project));
        let swept = &mut self.targets.swept;
        let root = match work_tree.or(project) {
            Some(root) if path.is_dir() || swept.iter().any(|known| known == root) => root,
            _ => path,
        };
        let is_covered =
            |known: &PathBuf| known == root || (work_tree.is_none() && root.starts_with(known));
        if self.places.is_sweepable(root) && !swept.iter().any(is_covered) && root.exists() {
            swept.push(root.to_owned());
        }
    }
}

/// Where a path leads. A `..` after a link starts from where the link leads.
fn real(path: &Path) -> PathBuf {
    disk::canonical(path).unwrap_or_else(|_| disk::resolve(path))
}

/// A path up to the folder in which its first wildcard or unknown part lies.
fn known_start(path: &str) -> &str {
    cut_at(path, path.find([UNKNOWN, '*', '?', '[']))
}

fn known_start_of_unknown(path: &str) -> &str {
    cut_at(path, path.find(UNKNOWN))
}

fn cut_at(path: &str, unsure: Option<usize>) -> &str {
    match unsure {
        Some(at) => &path[..path[..at].rfind('/').map_or(0, |slash| slash + 1)],
        None => path,
    }
}
