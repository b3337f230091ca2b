//! The other places that a use of a path reaches, when symbolic links are involved.

use std::cell::OnceCell;

use wasm_hook_sdk::{Command, Ctx};

use crate::{
    access::{Access, Use},
    place::{self, Place, UNKNOWN, within},
    table::listed,
};

/// Links here would be followed for the hook's process, not for the tool's.
const PER_PROCESS: [&str; 2] = ["/dev/", "/proc/"];

pub struct Links<'a> {
    ctx: &'a Ctx,
    /// The project and the home directory as the system spells them, narrowest first.
    roots: [String; 2],
    /// Each root as the guards name it, and where it really is.
    real_roots: OnceCell<[(String, String); 2]>,
}

impl<'a> Links<'a> {
    pub fn new(ctx: &'a Ctx, roots: [String; 2]) -> Self {
        Self {
            ctx,
            roots,
            real_roots: OnceCell::new(),
        }
    }

    /// The same use at each place that it passes through.
    pub fn follow<'b>(&self, access: &Access<'b>) -> Vec<Access<'b>> {
        let Place {
            path,
            spelled,
            glob,
            remote,
        } = &access.place;
        if *remote
            || !path.starts_with('/')
            || PER_PROCESS.iter().any(|folder| path.starts_with(folder))
        {
            return Vec::new();
        }
        let unsure = spelled.find(|c| c == UNKNOWN || (*glob && matches!(c, '*' | '?' | '[')));
        // After a last slash, even these mean what the link leads to.
        let end = unsure.or(acts_on_link(access).then_some(spelled.len()));
        let cut = end
            .and_then(|end| spelled[..end].rfind('/'))
            .map_or(spelled.len(), |slash| slash.max(1));
        let (followed, rest) = spelled.split_at(cut);
        let hops = self
            .ctx
            .follow_links(followed)
            .into_iter()
            .map(|hop| place::normalize(&format!("{hop}/{rest}")));
        let mut reached: Vec<String> = self
            .by_root(path)
            .into_iter()
            .chain(hops.map(|hop| self.name(hop)))
            .collect();
        reached.retain(|reached| reached != path);
        reached.dedup();
        let access_at = |path| Access {
            place: Place {
                path,
                spelled: String::new(),
                glob: *glob,
                remote: false,
            },
            through: Some(access.place.clone()),
            ..*access
        };
        reached.into_iter().map(access_at).collect()
    }

    /// Whether `reached` is in `folder`, as that is after following its links.
    pub fn is_behind(&self, reached: &str, folder: &str) -> bool {
        self.ctx
            .follow_links(folder)
            .iter()
            .any(|hop| within(reached, &self.name(place::normalize(hop))).is_some())
    }

    /// The name under which the guards know a real path.
    fn name(&self, real: String) -> String {
        // On macOS, `/tmp`, `/var` and `/etc` are links into `/private`.
        self.by_root(&real)
            .or_else(|| Some(format!("/{}", within(&real, "/private")?)))
            .unwrap_or(real)
    }

    /// The path under the name of its root, if it is in the project or the home directory.
    fn by_root(&self, path: &str) -> Option<String> {
        let real_roots = self.real_roots.get_or_init(|| {
            self.roots.each_ref().map(|root| {
                let real = self.ctx.follow_links(root).pop();
                (
                    place::normalize(root),
                    place::normalize(real.as_ref().unwrap_or(root)),
                )
            })
        });
        real_roots
            .iter()
            .filter(|(_, real)| real.len() > 1)
            .find_map(|(root, real)| match within(path, real)? {
                "" => Some(root.clone()),
                inner => Some([root, "/", inner].concat()),
            })
    }
}

/// Whether a link at the end of the path is itself what gets deleted, replaced or copied.
fn acts_on_link(access: &Access) -> bool {
    let keeps_links = |command: &Command| match command.program.as_str() {
        "tar" => {
            let old_style = command.args().first().filter(|word| !word.is_option());
            !command.has_flag(&["-h", "--dereference"])
                && !old_style.is_some_and(|letters| letters.text.contains('h'))
        }
        "cp" if access.how == Use::Copy => {
            command.has_flag(&["-P", "-a", "-d", "-r", "-R", "--archive"])
                && !command.has_flag(&["-L", "-H"])
        }
        "install" => access.how == Use::Overwrite,
        program => listed("ln mv git rsync", program) && !command.has_flag(&["-L", "--copy-links"]),
    };
    let is_redirected = |command: &Command| {
        command
            .redirects
            .iter()
            .any(|redirect| access.place.spelled.ends_with(&redirect.target.text))
    };
    matches!(access.how, Use::Delete | Use::DeleteTree | Use::Move)
        || access
            .command
            .is_some_and(|command| keeps_links(command) && !is_redirected(command))
}
