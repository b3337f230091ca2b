//! Where symbolic links lead.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    path::{Component, Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use super::Refusal;
use crate::system::disk;

/// No system opens a longer path, or follows more links in one.
const MAX_PATH: usize = 32 << 10;
const MAX_HOPS: usize = 64;
const MAX_FOLDERS: usize = 1000;

#[derive(Clone)]
enum Entry {
    Missing,
    Plain,
    Link(PathBuf),
}

impl Entry {
    fn at(path: &Path) -> Self {
        match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_symlink() => {
                fs::read_link(path).map_or(Self::Missing, Self::Link)
            }
            Ok(_) => Self::Plain,
            Err(_) => Self::Missing,
        }
    }
}

/// Remembers folders for the length of one call, so that each further path in one costs a single look at the disk.
#[derive(Default)]
pub struct LinkResolver(Mutex<BTreeMap<OsString, Entry>>);

pub fn require(is_granted: bool) -> Result<(), Refusal> {
    let refusal = || Refusal {
        line: Some("links = true".to_owned()),
        ..Refusal::always("follow symbolic links")
    };
    is_granted.then_some(()).ok_or_else(refusal)
}

impl LinkResolver {
    /// What an absolute path becomes as each link in it is followed, in turn.
    pub fn follow(&self, path: &Path) -> Vec<PathBuf> {
        let hops = std::iter::successors(self.follow_first(path), |path| self.follow_first(path));
        hops.take(MAX_HOPS)
            .map(|hop| disk::normalize(&hop))
            .collect()
    }

    fn follow_first(&self, path: &Path) -> Option<PathBuf> {
        let mut parts = Some(path)
            .filter(|path| path.as_os_str().len() <= MAX_PATH)?
            .components();
        let mut walked = PathBuf::new();
        while let Some(part) = parts.next() {
            match part {
                Component::ParentDir => {
                    walked.pop();
                }
                Component::Normal(name) => {
                    walked.push(name);
                    match if parts.clone().next().is_some() {
                        self.folder(&walked)
                    } else {
                        Entry::at(&walked)
                    } {
                        Entry::Missing => return None,
                        Entry::Plain => {}
                        Entry::Link(target) => {
                            return Some(
                                walked
                                    .with_file_name(dunce::simplified(&target))
                                    .join(parts.as_path()),
                            );
                        }
                    }
                }
                _ => walked.push(part),
            }
        }
        None
    }

    fn folder(&self, path: &Path) -> Entry {
        let mut folders = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = folders.get(path.as_os_str()) {
            return known.clone();
        }
        if folders.len() == MAX_FOLDERS {
            folders.clear();
        }
        folders
            .entry(path.into())
            .or_insert(Entry::at(path))
            .clone()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_last_hop_is_where_the_system_arrives() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut path = |most| -> PathBuf {
            (0..rng.usize(1..most))
                .map(|_| ["a", "b", "x", "y", "..", "."][rng.usize(..6)])
                .collect()
        };
        let mut followed = 0;
        for _ in 0..60 {
            let scratch = tempfile::tempdir().unwrap();
            let root = scratch.path().canonicalize().unwrap();
            fs::create_dir_all(root.join("a/b")).unwrap();
            for link in ["x", "y", "a/x", "a/b/y"] {
                std::os::unix::fs::symlink(path(3), root.join(link)).unwrap();
            }
            let links = LinkResolver::default();
            for asked in (0..100).map(|_| root.join(path(5))) {
                let Ok(real) = asked.canonicalize() else {
                    continue;
                };
                let last = links.follow(&asked).pop();
                followed += usize::from(last.is_some());
                assert_eq!(
                    last.unwrap_or_else(|| disk::normalize(&asked)),
                    real,
                    "{asked:?}"
                );
            }
        }
        assert!(followed > 100);
    }
}
