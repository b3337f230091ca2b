//! Files, by glob. A path is judged by where it really leads, and then opened beneath the granted folder.

use std::{
    cell::OnceCell,
    fmt,
    io::{
        Write, {self},
    },
    path::{Component, Path, PathBuf},
    process,
    str::FromStr,
    sync::atomic::{AtomicU32, Ordering},
};

use cap_std::{ambient_authority, fs::Dir};
use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::{
    home::{
        Home, {self},
    },
    system::{disk, os},
    text::units::{Size, stored_as_text},
};

const MAX_FILE: Size = Size::mib(32);
const MAX_NAMES: usize = 100_000;
/// The grant of the current conversation's transcript.
const TRANSCRIPT: &str = "$transcript";
/// Starts a grant or a path in the folder that wasm-hook keeps for rules' reports.
const REPORTS: &str = "$reports";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(inline))]
pub struct Grant(String);

stored_as_text!(Grant);

impl FromStr for Grant {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        let flaw = match fast_glob::validate(pattern) {
            Err(error) => error.to_string(),
            _ if pattern.is_empty() => "it is empty".to_owned(),
            _ if pattern.contains('\\') => "write `/` between folders".to_owned(),
            _ if pattern.split('/').any(|part| part == "..") => {
                "`..` is not allowed; use `~/` or an absolute path".to_owned()
            }
            _ if pattern.split('/').any(|part| part.starts_with('!')) => {
                "a grant cannot be negated".to_owned()
            }
            _ => return Ok(Self(pattern.to_owned())),
        };
        Err(format!("`{pattern}` is not a file pattern: {flaw}"))
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A grant tied to the disk: a real folder, and a pattern for what lies in it.
pub struct Area {
    pub folder: PathBuf,
    pub pattern: String,
    /// The folder as the manifest wrote it.
    pub written: String,
}

impl Area {
    /// Whether a real path is in the area. The folder itself is, when all of its entries are.
    pub fn allows(&self, path: &Path) -> bool {
        match path.strip_prefix(&self.folder).ok().and_then(Path::to_str) {
            Some("") => matches!(self.pattern.as_str(), "" | "*" | "**"),
            Some(rest) => {
                !self.pattern.is_empty()
                    && fast_glob::glob_match(
                        &self.pattern,
                        rest.replace(std::path::MAIN_SEPARATOR, "/"),
                    )
            }
            None => false,
        }
    }
}

/// What relative paths and patterns refer to.
pub struct FileAccess<'a> {
    project: &'a Path,
    transcript: Option<&'a str>,
    home: &'a Home,
    /// Every relative grant starts here.
    real_project: OnceCell<PathBuf>,
}

impl Grant {
    pub fn describe(&self) -> String {
        match self.0.as_str() {
            TRANSCRIPT => "the transcript of the current conversation".to_owned(),
            pattern if self.is_in_project() => format!("`{pattern}` in the project"),
            pattern => format!("`{pattern}`"),
        }
    }

    pub fn is_in_project(&self) -> bool {
        !self.0.starts_with('$') && !home::expand(self.0.as_ref()).has_root()
    }

    pub fn area(&self, site: &FileAccess) -> Option<Area> {
        let is_transcript = self.0 == TRANSCRIPT;
        let whole = if is_transcript {
            site.transcript?
        } else {
            &self.0
        };
        let wild = whole.find(['*', '?', '[', '{']).filter(|_| !is_transcript);
        let (written, pattern) = whole.split_at(wild.map_or(whole.len(), |at| {
            whole[..at].rfind('/').map_or(0, |slash| slash + 1)
        }));
        let named = site.expand(written);
        // Links in a path that the user named are the user's own. A project's may have come with a clone.
        let folder = if named.has_root() {
            disk::resolve(&named)
        } else {
            disk::normalize(&site.real_project().join(named))
        };
        let is_folder = pattern.is_empty() && written.ends_with('/');
        Some(Area {
            folder,
            pattern: if is_folder { "**" } else { pattern }.to_owned(),
            written: written.to_owned(),
        })
    }
}

impl<'a> FileAccess<'a> {
    pub fn new(project: &'a Path, transcript: Option<&'a str>, home: &'a Home) -> Self {
        Self {
            project,
            transcript,
            home,
            real_project: OnceCell::new(),
        }
    }

    fn real_project(&self) -> &Path {
        self.real_project
            .get_or_init(|| disk::resolve(self.project))
    }

    fn expand(&self, path: &str) -> PathBuf {
        Path::new(path).strip_prefix(REPORTS).map_or_else(
            |_| home::expand(path.as_ref()),
            |rest| self.home.reports().join(rest),
        )
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        self.project.join(self.expand(path))
    }

    /// Whether writing at or under this real path could change wasm-hook's own rules, trust or native code.
    pub fn is_reserved(&self, path: &Path) -> bool {
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let own = lower(&disk::resolve(self.home.path()));
        (lower(path).starts_with(&own) || own.starts_with(lower(path)))
            && !path.starts_with(disk::resolve(&self.home.reports()))
    }

    fn locate(&self, grants: &[Grant], verb: &str, given: &str) -> Result<Target, Refusal> {
        let real = disk::resolve(&self.absolute(given));
        if verb == "write" && self.is_reserved(&real) {
            return Err(Refusal::always(format!(
                "write `{given}`, which is in wasm-hook's own folder"
            )));
        }
        let Some(area) = grants
            .iter()
            .filter_map(|grant| grant.area(self))
            .find(|area| area.allows(&real))
        else {
            let shown = match real.strip_prefix(self.real_project()) {
                _ if Some(given) == self.transcript => TRANSCRIPT.to_owned(),
                Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
                inside => inside.unwrap_or(&real).to_string_lossy().replace('\\', "/"),
            };
            return Err(Refusal::new(
                format!("{verb} `{given}`"),
                verb,
                shown.into(),
            ));
        };
        let base = if real == area.folder {
            real.parent().unwrap_or(&real).to_owned()
        } else {
            area.folder
        };
        let inner = Path::new(&Component::CurDir).join(real.strip_prefix(&base).unwrap_or(&real));
        Ok(Target { base, inner })
    }

    pub fn may_read(&self, grants: &[Grant], path: &str) -> bool {
        self.locate(grants, "read", path).is_ok()
    }

    /// Refuses a write that is not granted, and writes nothing.
    pub fn require_write(&self, grants: &[Grant], path: &str) -> Result<(), Refusal> {
        self.locate(grants, "write", path).map(drop)
    }

    pub fn exists(&self, grants: &[Grant], path: &str) -> Result<bool, Refusal> {
        let target = self.locate(grants, "read", path)?;
        Ok(target.dir().is_ok_and(|dir| dir.exists(&target.inner)))
    }

    pub fn read(&self, grants: &[Grant], path: &str) -> Result<io::Result<Vec<u8>>, Refusal> {
        let target = self.locate(grants, "read", path)?;
        Ok(target.dir().and_then(|dir| {
            // Opening a named pipe would wait for a writer.
            if !dir.metadata(&target.inner)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            disk::read_bounded(dir.open(&target.inner)?, MAX_FILE)
        }))
    }

    pub fn list(&self, grants: &[Grant], path: &str) -> Result<io::Result<Vec<String>>, Refusal> {
        let target = self.locate(grants, "read", path)?;
        Ok(target.dir().and_then(|dir| {
            let entries = dir.read_dir(&target.inner)?.take(MAX_NAMES + 1);
            let mut names = entries
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect::<io::Result<Vec<_>>>()?;
            names.sort();
            if names.len() > MAX_NAMES {
                Err(io::Error::other(format!(
                    "it has more than {MAX_NAMES} entries"
                )))
            } else {
                Ok(names)
            }
        }))
    }

    pub fn write(
        &self,
        grants: &[Grant],
        path: &str,
        contents: &[u8],
    ) -> Result<io::Result<()>, Refusal> {
        static DRAFTS: AtomicU32 = AtomicU32::new(0);
        let target = self.locate(grants, "write", path)?;
        let draft = target.inner.with_file_name(format!(
            ".wasm-hook-{}-{}",
            process::id(),
            DRAFTS.fetch_add(1, Ordering::Relaxed)
        ));
        let write = || {
            if contents.len() as u64 > MAX_FILE.0 {
                return Err(io::Error::other(format!(
                    "it is larger than the limit of {MAX_FILE}"
                )));
            }
            if target.base.starts_with(disk::resolve(self.home.path())) {
                os::create_private_dir(&target.base)?;
            }
            std::fs::create_dir_all(&target.base)?;
            let dir = target.dir()?;
            dir.create_dir_all(draft.parent().unwrap_or(&draft))?;
            let mut file = dir.open_with(
                &draft,
                cap_std::fs::OpenOptions::new().write(true).create_new(true),
            )?;
            let kept = dir
                .metadata(&target.inner)
                .map_or(Ok(()), |old| file.set_permissions(old.permissions()));
            let moved = kept
                .and_then(|()| file.write_all(contents))
                .and_then(|()| dir.rename(&draft, &dir, &target.inner));
            if moved.is_err() {
                let _ = dir.remove_file(&draft);
            }
            moved
        };
        Ok(write())
    }
}

struct Target {
    base: PathBuf,
    inner: PathBuf,
}

impl Target {
    fn dir(&self) -> io::Result<Dir> {
        Dir::open_ambient_dir(&self.base, ambient_authority())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(pattern: &[&str], path: &[&str]) -> bool {
        match (pattern, path) {
            ([], _) => path.is_empty(),
            (["**"], _) => !path.is_empty(),
            (["**", rest @ ..], _) => {
                (0..=path.len()).any(|skip| by_definition(rest, &path[skip..]))
            }
            ([part, rest @ ..], [name, deeper @ ..]) => {
                crate::text::wildcard(part, name) && by_definition(rest, deeper)
            }
            _ => false,
        }
    }

    #[test]
    fn an_area_holds_what_its_pattern_means_and_nothing_outside_its_folder() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let mut pick = |parts: &[&'static str]| -> Vec<&str> {
                (0..rng.usize(1..4))
                    .map(|_| parts[rng.usize(..parts.len())])
                    .collect()
            };
            let pattern = pick(&["a", "*", "**", "*.rs", "é*"]);
            let path = pick(&["a", "A", ".env", "b.rs", "é x"]);
            let area = Area {
                folder: "/p/in".into(),
                pattern: pattern.join("/"),
                written: String::new(),
            };
            assert_eq!(
                area.allows(&Path::new("/p/in").join(path.join("/"))),
                by_definition(&pattern, &path),
                "{pattern:?} {path:?}"
            );
            assert!(
                ["/p", "/p/inner", "/p/IN"]
                    .iter()
                    .all(|other| !area.allows(&Path::new(other).join(path.join("/"))))
            );
        }
    }
}
