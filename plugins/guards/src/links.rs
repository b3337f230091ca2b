//! Where a use of a path really lands, when the path goes through a symbolic link.

use std::cell::OnceCell;

use wasm_hook_sdk::Ctx;

use crate::{
    access::{Access, Use},
    place::{self, Place, UNKNOWN, within},
};

/// Links here would be followed for the hook's process, not for the tool's.
const PER_PROCESS: [&str; 2] = ["/dev/", "/proc/"];

pub struct Links<'a> {
    ctx: &'a Ctx,
    /// The project and the home directory, narrowest first. They keep their names if they lie behind links themselves.
    roots: [&'a str; 2],
    real_roots: OnceCell<[String; 2]>,
}

impl<'a> Links<'a> {
    pub fn new(ctx: &'a Ctx, roots: [&'a str; 2]) -> Self {
        Self { ctx, roots, real_roots: OnceCell::new() }
    }

    /// The same use at the place that it reaches; `None` if that is the place as written.
    pub fn follow<'b>(&self, access: &Access<'b>) -> Option<Access<'b>> {
        let Place { path, glob, remote } = &access.place;
        if *remote || !path.starts_with('/') || PER_PROCESS.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        // These act on a link itself, unless a slash after it asks for what it leads to.
        let spares_target = matches!(access.how, Use::Delete | Use::DeleteTree | Use::Move) && !access.ends_with_slash;
        let unsure = path.find(|c| c == UNKNOWN || (*glob && matches!(c, '*' | '?' | '[')));
        let (followed, rest) = match unsure.or(spares_target.then_some(path.len())) {
            Some(end) => path.split_at(path[..end].rfind('/')?.max(1)),
            None => (path.as_str(), ""),
        };
        let real = self.ctx.real_path(followed);
        if real == followed {
            return None;
        }
        let real = place::normalize(&format!("{real}/{rest}"));
        let real_roots =
            self.real_roots.get_or_init(|| self.roots.map(|root| place::normalize(&self.ctx.real_path(root))));
        let under_root = self
            .roots
            .iter()
            .zip(real_roots)
            .find_map(|(root, real_root)| Some(place::normalize(&format!("{root}/{}", within(&real, real_root)?))));
        let reached = under_root.unwrap_or(real);
        (reached != *path).then(|| Access {
            place: Place { path: reached, glob: *glob, remote: false },
            through: Some(path.clone()),
            ..*access
        })
    }
}
