//! Patterns for the paths that a call reads or changes. They are read much as those of `.gitignore` are.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use wasm_hook_actions::{Action, Kind, UNKNOWN, path};

use crate::{
    home,
    system::{disk, pattern},
};

const MAX_EXPANSION_TIME: Duration = Duration::from_secs(2);

/// How an action must lie to a pattern.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Some of what it acts on fits, as when it deletes a folder further up.
    Touches,
    /// All of it does, wherever its links lead.
    LiesWithin,
}

pub fn any_fits(patterns: &[String], action: &Action, project: &Path, reach: Reach) -> bool {
    let Some(written) = action.path().filter(|path| !path.starts_with(UNKNOWN)) else {
        return false;
    };
    let spelled = |path: &Path| path::normalize(&path.to_string_lossy());
    let real = (
        spelled(&disk::resolve(written.as_ref())),
        spelled(&disk::resolve(project)),
    );
    let fits = |(path, project): &(String, String)| {
        patterns
            .iter()
            .any(|pattern| fits(pattern, path, action, project, reach))
    };
    match reach {
        Reach::Touches => {
            fits(&(written.to_owned(), spelled(project)))
                || fits(&real)
                || (action.is_pattern
                    && any_expansion(written, |path| fits(&(path, spelled(project)))))
        }
        Reach::LiesWithin => fits(&real),
    }
}

/// Whether any file fits that a shell or `find` would put in place of a path's wildcards. If there are too many to
/// list, one may.
fn any_expansion(glob: &str, fits: impl Fn(String) -> bool) -> bool {
    let found = pattern::expand(glob, Instant::now() + MAX_EXPANSION_TIME);
    let paths = found.paths.iter();
    let paths = paths.map(|path| path::normalize(&path.to_string_lossy()));
    !found.is_whole || paths.filter(|path| matches(glob, path)).any(fits)
}

fn fits(pattern: &str, target: &str, action: &Action, project: &str, reach: Reach) -> bool {
    let (base, glob) = anchored(pattern.trim_end_matches('/'), project);
    if let Some(inner) = path::within(target, &base)
        && (matches(&glob, inner) || matches(&format!("{glob}/**"), inner))
    {
        return true;
    }
    // A pattern that may lie anywhere counts as lying at the top.
    let parts = glob.trim_start_matches("**/").split('/');
    let literal: Vec<&str> = parts
        .take_while(|part| !part.contains(['*', '?', '[', '{']))
        .collect();
    if reach == Reach::LiesWithin || literal.is_empty() {
        return false;
    }
    let guarded = format!("{}/{}", base.trim_end_matches('/'), literal.join("/"));
    let takes_folders = action.is_tree || action.kind == Kind::Move;
    let mut reached =
        Path::new(&guarded)
            .ancestors()
            .take(if takes_folders { usize::MAX } else { 1 });
    let is_target = |path: &Path| {
        path == Path::new(target) || (action.is_pattern && matches(target, &path.to_string_lossy()))
    };
    reached.any(is_target) && Path::new(&guarded).exists()
}

/// The folder that a pattern starts from, and the rest of it.
fn anchored(pattern: &str, project: &str) -> (String, String) {
    let expanded = home::expand(pattern.as_ref());
    if !expanded.has_root() {
        let lead = if pattern.contains('/') { "" } else { "**/" };
        return (
            project.to_owned(),
            format!("{lead}{}", pattern.trim_start_matches("./")),
        );
    }
    let has_wildcard = |path: &&Path| path.to_string_lossy().contains(['*', '?', '[', '{']);
    let base = expanded
        .ancestors()
        .skip(1)
        .find(|path| !has_wildcard(path))
        .unwrap_or(&expanded);
    let rest = expanded
        .strip_prefix(base)
        .unwrap_or(&expanded)
        .to_string_lossy()
        .replace('\\', "/");
    (
        path::normalize(&disk::resolve(base).to_string_lossy()),
        rest,
    )
}

fn matches(glob: &str, path: &str) -> bool {
    if cfg!(target_os = "linux") {
        fast_glob::glob_match(glob, path)
    } else {
        fast_glob::glob_match(glob.to_lowercase(), path.to_lowercase())
    }
}
