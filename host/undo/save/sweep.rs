//! Saves a folder that a call could change anywhere. What has not changed since the last sweep is not read again.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
    time::{Instant, SystemTime},
};

use anyhow::Result;
use gix_object::bstr::ByteSlice;

use super::{
    copier::Copier,
    walk::{Found, Git, Walk},
};
use crate::{
    repository::{self, BlobCheck, Committed},
    system::{os, parallel},
    undo::{
        checkpoint::Sweep,
        entry::{self, Content, Entry, File, Listing, Shortfall},
        store::Reader,
    },
};

/// A listing this short is kept in the checkpoint itself.
const MIN_BASE: usize = 4;

pub struct Sweeper<'a> {
    pub copier: &'a Copier<'a>,
    pub reader: &'a Reader<'a>,
    /// The store's folder, with its links resolved.
    pub store: &'a Path,
    /// What the call names, which has been saved already.
    pub named: &'a Listing,
    /// Whether the hard links among those can stand in for copies.
    pub trusts_links: bool,
    /// The most that one sweep's copies may come to.
    pub max_bytes: u64,
}

pub struct Swept {
    pub sweep: Sweep,
    /// Whether the last sweep says all that this one does.
    pub is_as_before: bool,
    pub nested: Vec<PathBuf>,
    pub unsaved: Vec<(PathBuf, Shortfall)>,
}

impl Sweeper<'_> {
    pub fn sweep(&self, root: &Path, git: Option<&Git>, last: Option<&Sweep>) -> Result<Swept> {
        let started_ns = os::nanoseconds(SystemTime::now());
        let fresh = Sweep::default();
        let readable = last.and_then(|last| Some((last, self.reader.listing(last).ok()?)));
        let (last, earlier) = readable.unwrap_or((&fresh, Listing::new()));

        let mut walk = Walk::new(git, self.store, &earlier, self.copier.deadline);
        let mut check = None;
        if let Some(git) = git {
            let made = BlobCheck::new(&git.repository, &git.tracked);
            walk = walk.minding_conversions(git, &made, last);
            check = made.ok().map(|check| (git, check));
        }
        let walked = walk.run(root);

        let mut listing = Listing::new();
        let mut files = Vec::new();
        for Found {
            path,
            entry,
            committed,
        } in walked.found
        {
            let Entry::File(mut file) = entry else {
                listing.insert(path.into(), entry);
                continue;
            };
            if let Some(content) =
                self.known_content(&file, committed, earlier.get(path.as_os_str()))
            {
                file.content = content;
            } else if let (Some(committed), Some((git, check))) = (committed, &mut check)
                && !self.copier.is_late()
                && let Some(blob) = blob_of(&path, &file, &committed, git, check)
            {
                file.content = blob;
            }
            if !is_implied(&file, committed, git) {
                files.push((
                    path,
                    file,
                    committed.is_some_and(|committed| committed.is_untouched),
                ));
            }
        }
        let mut unsaved: Vec<_> = walked
            .cut_short
            .into_iter()
            .map(|path| (path, Shortfall::TooMany))
            .collect();
        unsaved.extend(self.copy_all(files, &mut listing));
        if let Some(git) = git {
            add_staged_removals(git, &mut listing);
        }

        let mut sweep = Sweep {
            root: root.into(),
            commit: git.and_then(Git::commit),
            whole_at_ns: (!walked.lacks_tracked).then_some(started_ns),
            ..Sweep::default()
        };
        let is_as_before = sweep.commit == last.commit && listing == earlier;
        self.pack(&listing, last, &mut sweep)?;
        Ok(Swept {
            sweep,
            is_as_before,
            nested: walked.nested,
            unsaved,
        })
    }

    /// What the last sweep found out about a file that has not changed since.
    fn known_content(
        &self,
        file: &File,
        committed: Option<Committed>,
        earlier: Option<&Entry>,
    ) -> Option<Content> {
        let earlier = earlier?.file()?;
        if !earlier.is_settled || earlier.stamp != file.stamp {
            return None;
        }
        let still_holds = match &earlier.content {
            Content::Object(digest) => self.copier.store.object(digest).exists(),
            // A blob that the present commit lacks may be pruned.
            Content::Blob { id, .. } => {
                committed.is_some_and(|committed| id.parse().ok() == Some(committed.blob))
            }
            Content::Unsaved(Shortfall::TooLarge) => true,
            Content::Linked(_) | Content::Unsaved(_) => false,
        };
        still_holds.then(|| earlier.content.clone())
    }

    /// Each file comes with whether git has it in a converted form. Returns those that were not saved.
    fn copy_all(
        &self,
        mut files: Vec<(PathBuf, File, bool)>,
        listing: &mut Listing,
    ) -> Vec<(PathBuf, Shortfall)> {
        files.sort_by_key(|(_, file, is_converted)| (*is_converted, file.stamp.size));
        let mut total: u64 = 0;
        let mut jobs = Vec::new();
        for (position, (path, file, _)) in files.iter_mut().enumerate() {
            if !matches!(file.content, Content::Blob { .. }) {
                total = total.saturating_add(file.stamp.size);
            }
            if file.content != Content::Unsaved(Shortfall::NotTried) || self.is_copied_by_name(path)
            {
                continue;
            }
            if total > self.max_bytes {
                let is_alone_too_large = file.stamp.size > self.max_bytes;
                file.content = Content::Unsaved(if is_alone_too_large {
                    Shortfall::TooLarge
                } else {
                    Shortfall::NoRoom
                });
            } else {
                jobs.push(position);
            }
        }
        let copier = self.copier;
        let contents = parallel::map(&jobs, |position| {
            let (path, file, _) = &files[*position];
            copier.copy(path, file)
        });
        for (position, content) in jobs.into_iter().zip(contents) {
            files[position].1.content = content;
        }
        let mut unsaved = Vec::new();
        for (path, file, _) in files {
            if file.has_vanished(&path) {
                listing.insert(path.into(), Entry::Absent);
                continue;
            }
            if let Content::Unsaved(why) = file.content
                && !self.is_named(&path)
            {
                unsaved.push((path.clone(), why));
            }
            listing.insert(path.into(), Entry::File(file));
        }
        unsaved
    }

    fn is_copied_by_name(&self, path: &Path) -> bool {
        let is_linked = self
            .named
            .get(path.as_os_str())
            .is_some_and(Entry::is_linked);
        self.is_named(path) && (self.trusts_links || !is_linked)
    }

    fn is_named(&self, path: &Path) -> bool {
        let entry = self.named.get(path.as_os_str());
        entry.is_some_and(|entry| entry.file().is_some() && entry.is_saved())
    }

    /// Stores a listing as its difference from the last sweep's base, or as a new base if that has grown long.
    fn pack(&self, listing: &Listing, last: &Sweep, sweep: &mut Sweep) -> Result<()> {
        let base = self.reader.base(last)?;
        let mut delta: BTreeMap<OsString, Option<Entry>> = BTreeMap::new();
        for (path, entry) in listing {
            if base.get(path) != Some(entry) {
                delta.insert(path.clone(), Some(entry.clone()));
            }
        }
        for path in base.keys().filter(|path| !listing.contains_key(*path)) {
            delta.insert(path.clone(), None);
        }
        // With one more change in each call, this length makes the fewest bytes in all.
        if delta.len() > MIN_BASE.max((2 * listing.len()).isqrt()) {
            sweep.base = Some(self.copier.put_value(listing)?);
        } else {
            sweep.base = last.base;
            sweep.delta = delta;
        }
        Ok(())
    }
}

fn blob_of(
    path: &Path,
    file: &File,
    committed: &Committed,
    git: &Git,
    check: &mut BlobCheck,
) -> Option<Content> {
    let name = repository::name_in(&git.tracked.work_tree, path)?;
    let is_blob = check
        .is_blob(name.as_bstr(), file.stamp.size, committed)
        .ok()?;
    is_blob.then(|| Content::Blob {
        objects: git.repository.objects_folder().into(),
        id: committed.blob.to_string(),
    })
}

/// Whether the commit says all that there is to say of a file, now and at the next sweep.
fn is_implied(file: &File, committed: Option<Committed>, git: Option<&Git>) -> bool {
    let (Some(committed), Some(git), Content::Blob { .. }) = (committed, git, &file.content) else {
        return false;
    };
    committed.is_untouched
        && file.mode == entry::committed_mode(git.file_mode, committed.is_executable)
}

/// The commit has these files, and the walk would not miss them, as the index has not.
fn add_staged_removals(git: &Git, listing: &mut Listing) {
    for (name, staged) in git.tracked.staged() {
        if let (None, Some(path)) = (
            staged,
            repository::path_in(&git.tracked.work_tree, name.as_bstr()),
        ) {
            let now = Entry::at(&path);
            let entry = if now == Entry::Absent {
                now
            } else {
                Entry::Skipped
            };
            listing.entry(path.into()).or_insert(entry);
        }
    }
}

/// Where a folder now differs from its last commit. Nothing is saved.
pub fn look(root: &Path, store: &Path, deadline: Instant) -> Sweep {
    let git = Git::at(root, deadline);
    let walked = Walk::new(git.as_ref(), store, &Listing::new(), deadline).run(root);
    let mut listing: Listing = walked
        .found
        .into_iter()
        .map(|found| (found.path.into(), found.entry))
        .collect();
    if let Some(git) = &git {
        add_staged_removals(git, &mut listing);
    }
    Sweep {
        root: root.into(),
        commit: git.and_then(|git| git.commit()),
        delta: listing
            .into_iter()
            .map(|(path, entry)| (path, Some(entry)))
            .collect(),
        ..Sweep::default()
    }
}
