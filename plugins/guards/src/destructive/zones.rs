//! Which part of the machine a path is in, for someone about to destroy it.

use wasm_hook_paths::{
    output::{HOME_CACHES, is_rebuilt, may_be_rebuilt},
    place::{Place, UNKNOWN, within, within_any},
    system::{SCRATCH, TOP_FOLDERS},
};

use crate::call::Call;

/// Patterns that take all of a folder's entries, or all of its hidden ones.
const EVERYTHING: &[&str] = &["*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*", "..?*"];
/// The parts of `.git` that cannot be made again.
const HISTORY: &[&str] = &["objects", "refs", "logs", "HEAD", "index", "packed-refs"];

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
    /// Some part of the project.
    Inside,
    Disposable,
    Unknown,
}

/// A path's zone, once any last parts that stand for a folder's entries are taken off.
pub struct Survey {
    pub zone: Zone,
    /// What is left of the path.
    pub folder: Place,
    /// Whether the path stands for that folder's contents, as `folder/*` does.
    pub is_contents: bool,
    /// Whether it ended in an unknown part, which may be empty.
    pub is_unsure: bool,
}

pub fn survey(call: &Call, place: &Place) -> Survey {
    let is_wholly_unknown = |name: &str| name.starts_with(UNKNOWN) && name.ends_with('⟩');
    let mut folder = place.clone();
    let mut is_unsure = false;
    while let Some((above, last)) = folder.path.rsplit_once('/')
        && (is_wholly_unknown(last) || (place.is_pattern && EVERYTHING.contains(&last)))
    {
        is_unsure |= is_wholly_unknown(last);
        folder.path = if above.is_empty() {
            "/".to_owned()
        } else {
            above.to_owned()
        };
    }
    let zone = match zone(call, &folder) {
        Zone::AllScratch if is_unsure => Zone::Disposable,
        Zone::Root | Zone::Home | Zone::Project | Zone::System if is_unsure => Zone::Unknown,
        zone => zone,
    };
    Survey {
        zone,
        is_contents: folder.path != place.path && !is_unsure,
        folder,
        is_unsure,
    }
}

/// Whether this very folder is one for output or a cache, rather than something in such a folder.
pub fn is_output_folder(call: &Call, path: &str) -> bool {
    let place = Place::local(path);
    match (within(path, &call.project), within(path, &call.home)) {
        (Some(_), _) => may_be_rebuilt(place.name()),
        (None, Some(_)) => {
            is_rebuilt(place.name()) || HOME_CACHES.contains(&place.portable(&call.home).as_str())
        }
        (None, None) => false,
    }
}

fn zone(call: &Call, place: &Place) -> Zone {
    if place.path.starts_with(UNKNOWN) {
        let inner = place.path.split_once('/').map_or("", |(_, inner)| inner);
        return if may_be_rebuilt(inner) {
            Zone::Disposable
        } else {
            Zone::Unknown
        };
    }
    let portable = place.portable(&call.home);
    if portable == "/" {
        return Zone::Root;
    }
    let is_a_home =
        (portable == "~" && !place.is_pattern) || matches!(portable.as_str(), "/home" | "/users");
    if is_a_home || (!place.is_remote && covers(place, &call.home)) {
        return Zone::Home;
    }
    let (project, work_tree) = if place.is_remote {
        (None, None)
    } else {
        roots(call)
    };
    for root in project.into_iter().chain(work_tree) {
        if covers(place, root) {
            return Zone::Project;
        } else if covers(place, &format!("{root}/.git")) {
            return Zone::History;
        }
    }
    // A work tree that lies beside or around the project is not the agent's to clear out.
    let own_tree =
        work_tree.filter(|tree| project.is_none_or(|project| within(tree, project).is_some()));
    match own_tree
        .into_iter()
        .chain(project)
        .find_map(|root| within(&place.path, root))
    {
        Some(inner) => in_project(inner),
        None => outside_project(place, &portable),
    }
}

/// Whether the place, perhaps a pattern, is this folder or one that holds it.
fn covers(place: &Place, folder: &str) -> bool {
    if within(folder, &place.path).is_some() {
        return true;
    }
    let mut above = folder
        .match_indices('/')
        .skip(1)
        .map(|(at, _)| &folder[..at])
        .chain([folder]);
    place.is_pattern
        && !place.path.contains("**")
        && above.any(|above| fast_glob::glob_match(&place.path, above))
}

/// The project's root and that of the repository around the working directory, where they are worth guarding.
fn roots<'a>(call: &'a Call) -> (Option<&'a str>, Option<&'a str>) {
    // A terminal opened in the home directory, or above it, does not make all of that a project.
    let is_narrow = |root: &&str| within(&call.home, root).is_none() && !SCRATCH.contains(root);
    let project = Some(call.project.as_str()).filter(is_narrow);
    let is_throwaway = |tree: &str| match project.and_then(|project| within(tree, project)) {
        Some(inner) => is_rebuilt(inner),
        None => within(tree, &call.home).is_none() && within_any(tree, SCRATCH),
    };
    (
        project,
        call.work_tree()
            .filter(is_narrow)
            .filter(|tree| !is_throwaway(tree)),
    )
}

fn in_project(inner: &str) -> Zone {
    if let Some(part) = within(inner, ".git").or(within(inner, "**/.git")) {
        let top = part.split('/').next().unwrap_or_default();
        let is_history = !part.ends_with(".lock") && (part.is_empty() || HISTORY.contains(&top));
        return if is_history {
            Zone::History
        } else {
            Zone::Disposable
        };
    }
    if is_rebuilt(inner) {
        Zone::Disposable
    } else {
        Zone::Inside
    }
}

fn outside_project(place: &Place, portable: &str) -> Zone {
    let depth = portable.matches('/').count();
    let top = portable.split('/').nth(1).unwrap_or_default();
    if portable.ends_with("tmp") && SCRATCH.contains(&portable) {
        Zone::AllScratch
    } else if within_any(portable, SCRATCH) || within_any(portable, HOME_CACHES) {
        Zone::Disposable
    } else if portable.starts_with('~') {
        match depth {
            _ if is_rebuilt(portable) => Zone::Disposable,
            0 | 1 => Zone::Personal,
            _ => Zone::Outside,
        }
    } else if depth == 1 {
        let is_systems =
            place.is_pattern || TOP_FOLDERS.contains(&top) || top.starts_with("program files");
        if is_systems {
            Zone::System
        } else {
            Zone::Outside
        }
    } else if !matches!(top, "usr" | "etc" | "boot" | "lib")
        && may_be_rebuilt(place.name())
        && !portable.contains("**")
    {
        Zone::Disposable
    } else if (depth == 2 && matches!(top, "usr" | "boot" | "windows" | "system"))
        || matches!(portable, "/var/lib" | "/var/db")
    {
        Zone::System
    } else {
        Zone::Outside
    }
}
