//! What kind of ground a path is on, for someone about to destroy it.

use wasm_hook_sdk::UntrackedPath;

use crate::{
    call::Call,
    place::{Place, UNKNOWN, UNKNOWN_DIR, within},
    table::{listed, matches},
};

/// Names that are rebuilt or fetched again, wherever they are.
const REBUILT: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .venv venv *.egg-info .eggs \
                       .next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular .expo .cache .terraform .gradle deriveddata \
                       _build htmlcov .nyc_output .tmp cmake-build-* .dart_tool .ipynb_checkpoints \
                       .ds_store thumbs.db *.pyc *.pyo *.o *.class *.log *.log.* *.tmp *.swp *.orig *.rej *.tsbuildinfo ?*~";
/// Names that often hold output, but that people also give to their own work.
const OFTEN_REBUILT: &str = "cache caches pods dist build target out coverage tmp temp scratch";
/// Also disposable, in a home directory.
const HOME_CACHES: &str = "~/.npm ~/.pnpm-store ~/.local/share/pnpm/store ~/.yarn/berry ~/.cargo/registry ~/.cargo/git ~/.m2/repository ~/.ivy2 \
                           ~/go/pkg ~/.nuget/packages ~/.bun/install ~/.local/share/virtualenvs ~/.local/share/trash ~/.trash ~/.node-gyp ~/.pub-cache \
                           ~/library/caches ~/appdata/local/temp";
const SCRATCH: &str = "/tmp /var/tmp /private/tmp /var/folders /private/var/folders /dev/shm /var/cache /var/lib/apt/lists /run/user /windows/temp";
const SYSTEM: &str = "bin boot dev etc lib lib32 lib64 libx32 opt proc sbin snap srv sys usr var mnt media nix system library applications \
                      private volumes windows programdata";
/// Where a project keeps the work that it consists of.
const SOURCES: &str = "src source lib app apps pkg cmd internal packages crates test tests spec docs migrations db data uploads storage backups \
                       config scripts frontend backend server client services .github";
const SOURCE_EXTENSIONS: &str = "rs go py ts tsx jsx java kt rb php c cc cpp h cs swift md sql vue";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    Root,
    Home,
    /// The project, or a folder that holds it.
    Project,
    History,
    /// One of the system's own top folders, or what lies directly in it.
    System,
    /// Directly in a home directory.
    Personal,
    /// Anything else outside the project.
    Outside,
    /// A shared temporary folder as a whole.
    AllScratch,
    Sources,
    /// Some part of the project.
    Inside,
    Disposable,
    Unknown,
}

pub struct Ground {
    pub zone: Zone,
    /// Whether the path stands for a folder's contents, as `folder/*` does.
    pub is_contents: bool,
}

pub fn is_rebuilt(relative_path: &str) -> bool {
    has_part(REBUILT, relative_path)
}

/// For a path that git ignores, or of which it can say nothing.
pub fn may_be_rebuilt(relative_path: &str) -> bool {
    is_rebuilt(relative_path) || has_part(OFTEN_REBUILT, relative_path)
}

/// A name such as `build` counts as output only where git ignores it.
pub fn is_output(untracked: &UntrackedPath) -> bool {
    if untracked.kind == "ignored" {
        may_be_rebuilt(&untracked.path)
    } else {
        is_rebuilt(&untracked.path)
    }
}

/// Whether this very folder is one for output or a cache, rather than something in such a folder.
pub fn is_output_folder(call: &Call, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    match (within(path, &call.project), within(path, &call.home)) {
        (Some(_), _) => may_be_rebuilt(name),
        (None, Some(inner)) => {
            is_rebuilt(name) || listed(HOME_CACHES, &format!("~/{}", inner.to_ascii_lowercase()))
        }
        (None, None) => false,
    }
}

fn has_part(table: &str, path: &str) -> bool {
    path.to_ascii_lowercase()
        .split('/')
        .any(|name| matches(table, name))
}

fn is_everything(name: &str) -> bool {
    listed("* ** .* *.* .[!.]* .[^.]* .??* ..?*", name)
}

fn is_wholly_unknown(name: &str) -> bool {
    name.starts_with(UNKNOWN) && name.ends_with('⟩')
}

pub fn survey(call: &Call, place: &Place) -> Ground {
    let mut parts: Vec<&str> = place.path.split('/').collect();
    let (whole, mut is_certain) = (parts.len(), true);
    // An unknown last part may be empty, and then the folder itself is meant.
    while let [_, .., last] = parts[..] {
        if !(is_wholly_unknown(last) || (place.glob && is_everything(last))) {
            break;
        }
        is_certain &= !is_wholly_unknown(last);
        parts.pop();
    }
    let folder = Place {
        path: if parts == [""] {
            "/".to_owned()
        } else {
            parts.join("/")
        },
        ..place.clone()
    };
    let zone = match zone(call, &folder) {
        Zone::AllScratch if !is_certain => Zone::Disposable,
        Zone::Root | Zone::Home | Zone::Project | Zone::System | Zone::Sources if !is_certain => {
            Zone::Unknown
        }
        zone => zone,
    };
    Ground {
        zone,
        is_contents: parts.len() < whole && is_certain,
    }
}

fn zone(call: &Call, place: &Place) -> Zone {
    let (path, portable, is_local) = (
        place.path.as_str(),
        place.portable(&call.home),
        !place.remote,
    );
    // Whether the path, perhaps a pattern, is this folder or one that holds it.
    let covers = |folder: &str| {
        let mut above = folder
            .match_indices('/')
            .skip(1)
            .map(|(at, _)| &folder[..at])
            .chain([folder]);
        above.any(|above| {
            above == path
                || (place.glob && !path.contains("**") && fast_glob::glob_match(path, above))
        })
    };
    if let Some(rest) = path.strip_prefix(UNKNOWN) {
        let inner = rest.split_once('/').map_or("", |(_, inner)| inner);
        return match () {
            _ if may_be_rebuilt(inner) => Zone::Disposable,
            _ if inner.is_empty() || !path.starts_with(UNKNOWN_DIR) => Zone::Unknown,
            _ if place.remote => Zone::Outside,
            _ => in_project(inner),
        };
    }
    let in_scratch = SCRATCH
        .split_ascii_whitespace()
        .find_map(|scratch| within(&portable, scratch).map(|rest| (scratch, rest)));
    let (project, work_tree) = if is_local { roots(call) } else { (None, None) };
    let roots = || project.into_iter().chain(work_tree);
    // A work tree that lies beside or around the project is not the agent's to clear out.
    let own_tree =
        work_tree.filter(|tree| project.is_none_or(|project| within(tree, project).is_some()));
    let inner = own_tree
        .into_iter()
        .chain(project)
        .find_map(|root| within(path, root));
    let depth = portable.matches('/').count();
    let top = portable.split('/').nth(1).unwrap_or_default();
    match (inner, in_scratch) {
        _ if path == "/" => Zone::Root,
        _ if (portable == "~" && !place.glob)
            || listed("/home /users", &portable)
            || (is_local && covers(&call.home)) =>
        {
            Zone::Home
        }
        _ if roots().any(covers) => Zone::Project,
        _ if roots().any(|root| covers(&format!("{root}/.git"))) => Zone::History,
        (_, Some((scratch, ""))) if scratch.ends_with("tmp") => Zone::AllScratch,
        (Some(inner), _) => in_project(inner),
        (_, Some(_)) => Zone::Disposable,
        _ if HOME_CACHES
            .split_ascii_whitespace()
            .any(|cache| within(&portable, cache).is_some()) =>
        {
            Zone::Disposable
        }
        _ if portable.starts_with('~') && is_rebuilt(&portable) => Zone::Disposable,
        _ if portable.starts_with('~') => {
            if depth <= 1 {
                Zone::Personal
            } else {
                Zone::Outside
            }
        }
        _ if depth > 1
            && !listed("usr etc boot lib", top)
            && may_be_rebuilt(place.name())
            && !portable.contains("**") =>
        {
            Zone::Disposable
        }
        _ if depth == 1
            && (place.glob || listed(SYSTEM, top) || top.starts_with("program files")) =>
        {
            Zone::System
        }
        _ if depth == 2 && listed("usr boot windows system", top)
            || listed("/var/lib /var/db", &portable) =>
        {
            Zone::System
        }
        _ => Zone::Outside,
    }
}

/// The project's root and that of the repository around the working directory, where they are worth guarding.
fn roots<'a>(call: &'a Call) -> (Option<&'a str>, Option<&'a str>) {
    // A terminal opened in the home directory, or above it, does not make all of that a project.
    let is_narrow = |root: &&str| within(&call.home, root).is_none() && !listed(SCRATCH, root);
    let project = Some(call.project.as_str()).filter(is_narrow);
    let is_throwaway = |tree: &str| match project.and_then(|project| within(tree, project)) {
        Some(inner) => is_rebuilt(inner),
        None => {
            within(tree, &call.home).is_none()
                && SCRATCH
                    .split_ascii_whitespace()
                    .any(|scratch| within(tree, scratch).is_some())
        }
    };
    (
        project,
        call.work_tree()
            .filter(is_narrow)
            .filter(|tree| !is_throwaway(tree)),
    )
}

fn in_project(inner: &str) -> Zone {
    let (name, in_git) = (
        inner.rsplit('/').next().unwrap_or_default(),
        within(inner, ".git").or_else(|| within(inner, "**/.git")),
    );
    let is_every_source = inner.contains("**")
        && name
            .strip_prefix("*.")
            .is_some_and(|extension| listed(SOURCE_EXTENSIONS, extension));
    match in_git {
        Some(part)
            if !name.ends_with(".lock")
                && (part.is_empty()
                    || listed(
                        "objects refs logs HEAD index packed-refs",
                        part.split('/').next().unwrap_or_default(),
                    )) =>
        {
            Zone::History
        }
        _ if may_be_rebuilt(inner) => Zone::Disposable,
        _ if listed(SOURCES, inner) || is_every_source => Zone::Sources,
        _ => Zone::Inside,
    }
}
