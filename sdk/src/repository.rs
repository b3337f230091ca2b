//! What git holds. It needs the `repository` grant.

#[cfg(target_family = "wasm")]
use crate::bindings::wasm_hook::rule::repository as host;
use crate::{Change, Ctx, RepositoryError, UnsavedPath, UntrackedPath, either};

type Result<T> = std::result::Result<T, RepositoryError>;

/// The repository that git would use in one directory. It is read without starting git.
///
/// Pathspecs start at that directory, and with none the whole work tree counts. Results are given
/// from the work tree's root. In a native test, the facts are `repository.KIND` for each kind of
/// change or untracked path, `repository.submodules` and `repository.refs`, with one entry to a line;
/// and `repository.commit.REVISION`, `repository.symbolic_ref.NAME` and `repository.history.REVISION`.
///
/// ```
/// let ctx = wasm_hook_sdk::Ctx::default().with("repository.modified", "src/app.py");
/// let changes = ctx.repository(&ctx.cwd()).changes(&[]).unwrap();
/// assert_eq!(changes[0].path, "src/app.py");
/// ```
pub struct Repository<'a> {
    #[cfg_attr(
        target_family = "wasm",
        expect(dead_code, reason = "only a test's context holds facts")
    )]
    ctx: &'a Ctx,
    #[cfg_attr(
        not(target_family = "wasm"),
        expect(dead_code, reason = "a test has one repository")
    )]
    dir: String,
}

impl Ctx {
    /// What deleting a path, or all that a pattern matches, would lose. Needs the `repository` grant.
    ///
    /// In a native test, the facts are `unsaved.KIND`, with one path to a line.
    #[cfg_attr(
        not(target_family = "wasm"),
        expect(unused_variables, reason = "a test's facts are not filtered")
    )]
    pub fn unsaved(&self, path: &str, is_pattern: bool) -> Result<Vec<UnsavedPath>> {
        either!(host::unsaved(path, is_pattern), {
            let mut unsaved = Vec::new();
            for kind in ["modified", "new", "ignored", "repository"] {
                let paths = self.lines(&format!("unsaved.{kind}")).into_iter();
                unsaved.extend(paths.map(|path| UnsavedPath {
                    path,
                    kind: kind.to_owned(),
                    ignored_as: None,
                    is_recent: false,
                }));
            }
            Ok(unsaved)
        })
    }

    /// The repository around `dir`. Needs the `repository` grant.
    pub fn repository(&self, dir: &str) -> Repository<'_> {
        Repository {
            ctx: self,
            dir: dir.to_owned(),
        }
    }
}

#[cfg_attr(
    not(target_family = "wasm"),
    expect(unused_variables, reason = "a test's facts are not filtered")
)]
impl Repository<'_> {
    /// The tracked files that differ from the last commit, less those in submodules.
    pub fn changes(&self, pathspecs: &[String]) -> Result<Vec<Change>> {
        either!(host::changes(&self.dir, pathspecs), {
            let listed = self.listed(&["modified", "staged", "conflicted", "deleted", "skipped"]);
            Ok(listed
                .into_iter()
                .map(|(path, kind)| Change { path, kind })
                .collect())
        })
    }

    /// What is not in the index. `excludes` are further patterns, as in `.gitignore`.
    pub fn untracked(
        &self,
        pathspecs: &[String],
        excludes: &[String],
    ) -> Result<Vec<UntrackedPath>> {
        either!(host::untracked(&self.dir, pathspecs, excludes), {
            let listed = self
                .listed(&["new", "ignored", "repository", "excluded"])
                .into_iter();
            Ok(listed
                .map(|(path, kind)| UntrackedPath {
                    in_untracked_folder: path.ends_with('/'),
                    path,
                    kind,
                })
                .collect())
        })
    }

    /// The absolute folders of the submodules that are checked out.
    pub fn submodules(&self, pathspecs: &[String]) -> Result<Vec<String>> {
        either!(
            host::submodules(&self.dir, pathspecs),
            Ok(self.ctx.lines("repository.submodules"))
        )
    }

    /// The commit that a revision such as `origin/main~2` names; `None` if it names none.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        either!(
            host::commit(&self.dir, revision),
            Ok(self.ctx.fact(&format!("repository.commit.{revision}")))
        )
    }

    /// Whether the history of `descendant` holds `ancestor`.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        either!(host::is_ancestor(&self.dir, ancestor, descendant), {
            let history = self.ctx.lines(&format!("repository.history.{descendant}"));
            Ok(history.iter().any(|revision| revision == ancestor))
        })
    }

    /// The full name that a ref such as `HEAD` points at; `None` if it is missing or not symbolic.
    pub fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        either!(
            host::symbolic_ref(&self.dir, name),
            Ok(self.ctx.fact(&format!("repository.symbolic_ref.{name}")))
        )
    }

    /// The full names of the refs that start with `prefix`.
    pub fn refs(&self, prefix: &str) -> Result<Vec<String>> {
        either!(host::refs(&self.dir, prefix), {
            let all = self.ctx.lines("repository.refs");
            Ok(all
                .into_iter()
                .filter(|name| name.starts_with(prefix))
                .collect())
        })
    }

    /// Each path that the test gave for one of these kinds, with its kind.
    #[cfg(not(target_family = "wasm"))]
    fn listed(&self, kinds: &[&str]) -> Vec<(String, String)> {
        let mut listed = Vec::new();
        for kind in kinds {
            for path in self.ctx.lines(&format!("repository.{kind}")) {
                listed.push((path, kind.to_string()));
            }
        }
        listed
    }
}
