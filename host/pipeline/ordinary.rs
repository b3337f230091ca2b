//! Tells the calls in which no default guard could find anything, so that those start no WebAssembly.
//!
//! Most calls read ordinary files, or run a program that nothing is known of. The guards judge such an action by its
//! path alone, with the very functions that are used here. Any doubt, such as a link on the way, goes to the guards.
//! A check that a guard gains on these kinds of action must show here too; `tests/cli/guards/corpus.rs` compares the two.

use wasm_hook_actions::{Action, How, Kind, path};
use wasm_hook_paths::{
    place::{Place, UNKNOWN, within},
    secret_files,
};

use crate::{
    event::{Event, PRE_TOOL_USE},
    home,
    runtime::CallContext,
    secrets::MARKER,
};

pub fn is_ordinary(event: &Event, context: &CallContext) -> bool {
    let Some(user) = home::user_dir().filter(|_| event.name == PRE_TOOL_USE) else {
        return false;
    };
    let [home, project, own] = [&user, event.root(), context.home.path()]
        .map(|folder| path::normalize(&path::join(Some(&event.cwd), &folder.to_string_lossy())));
    let has_link = |path: &str| !context.links.follow(path.as_ref()).is_empty();
    let is_ordinary_read = |action: &Action| {
        let place = Place {
            is_pattern: action.is_pattern,
            ..Place::local(&action.target)
        };
        let spelled = action.detail("spelled").unwrap_or(&place.path);
        place.is_absolute()
            && !(action.is_remote || action.how == Some(How::Copy) || place.path.contains(UNKNOWN))
            && secret_files::classify(&place, &home, &project).is_none()
            && !(action.is_tree && secret_files::holds_a_home(&place, &home, &project))
            && within(&place.path, &own).is_none()
            // The guards know a real path by the name of its root.
            && !(has_link(spelled) || has_link(&home) || has_link(&project))
    };
    let is_ordinary_action = |action: &Action| match action.kind {
        Kind::Read => is_ordinary_read(action),
        Kind::Connect | Kind::VariableRead | Kind::Opaque => {
            action.path().is_none() && !action.target.contains("wasm")
        }
        _ => false,
    };
    event.analysis().actions.iter().all(is_ordinary_action)
        && !event
            .input()
            .is_some_and(|input| input.to_string().contains(MARKER))
}
