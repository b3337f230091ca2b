//! The other places that an action reaches, when symbolic links are involved.

use std::cell::OnceCell;

use wasm_hook_paths::place::{Place, UNKNOWN, within, within_any};
use wasm_hook_sdk::{Action, Ctx};

/// Links here would be followed for the hook's process, not for the tool's.
const PER_PROCESS: [&str; 2] = ["/dev", "/proc"];

pub struct Links<'a> {
    ctx: &'a Ctx,
    /// The project and the home directory, narrowest first.
    roots: [String; 2],
    /// Where each of those really is.
    real_roots: OnceCell<[String; 2]>,
}

impl<'a> Links<'a> {
    pub fn new(ctx: &'a Ctx, roots: [String; 2]) -> Self {
        Self {
            ctx,
            roots,
            real_roots: OnceCell::new(),
        }
    }

    /// Each path that the action passes through after the one that is written.
    pub fn follow(&self, action: &Action, place: &Place) -> Vec<String> {
        if place.is_remote || !place.is_absolute() || within_any(&place.path, &PER_PROCESS) {
            return Vec::new();
        }
        let spelled = action.detail("spelled").unwrap_or(&place.path);
        let keeps_links = matches!(action.kind.as_str(), "delete" | "move")
            || action.detail("keeps-links").is_some();
        // Links are followed up to the first part that is unsure, or that is itself acted on.
        let unsure =
            spelled.find(|c| c == UNKNOWN || (place.is_pattern && matches!(c, '*' | '?' | '[')));
        let end = unsure.or(keeps_links.then_some(spelled.len()));
        let cut = end
            .and_then(|end| spelled[..end].rfind('/'))
            .map_or(spelled.len(), |slash| slash.max(1));
        let (followed, rest) = spelled.split_at(cut);

        let mut reached = Vec::from_iter(self.by_root(&place.path));
        for hop in self.ctx.follow_links(followed) {
            reached.push(self.name(&format!("{hop}/{rest}")));
        }
        reached.retain(|path| *path != place.path);
        reached.dedup();
        reached
    }

    /// Whether `reached` is in `folder`, as that is after following its links.
    pub fn is_behind(&self, reached: &str, folder: &str) -> bool {
        self.ctx
            .follow_links(folder)
            .iter()
            .any(|hop| within(reached, &self.name(hop)).is_some())
    }

    /// The name under which the guards know a real path.
    fn name(&self, real: &str) -> String {
        let real = self.ctx.resolve(real);
        // On macOS, `/tmp`, `/var` and `/etc` are links into `/private`.
        let public = || Some(format!("/{}", within(&real, "/private")?));
        self.by_root(&real).or_else(public).unwrap_or(real)
    }

    /// The path under the name of its root, if it is in the project or the home directory.
    fn by_root(&self, path: &str) -> Option<String> {
        let real = |root: &String| {
            self.ctx
                .follow_links(root)
                .pop()
                .map_or_else(|| root.clone(), |real| self.ctx.resolve(&real))
        };
        let real_roots = self
            .real_roots
            .get_or_init(|| self.roots.each_ref().map(real));
        let mut roots = self
            .roots
            .iter()
            .zip(real_roots)
            .filter(|(_, real)| real.len() > 1);
        roots.find_map(|(root, real)| match within(path, real)? {
            "" => Some(root.clone()),
            inner => Some(format!("{root}/{inner}")),
        })
    }
}
