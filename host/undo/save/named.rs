//! Saves the paths that a call names.

use std::{
    collections::{BTreeMap, VecDeque},
    path::{Path, PathBuf},
};

use anyhow::Result;
use gix_object::bstr::ByteSlice;
use wasm_hook_paths::output;

use super::{Unsaved, copier::Copier, targets::Named};
use crate::{
    repository::{self, BlobCheck, Repository, Tracked, unsaved},
    system::parallel,
    text::units::Size,
    undo::{
        checkpoint::Intent,
        entry::{Content, Entry, File, Listing, Shortfall},
        folders,
        places::Places,
    },
};

/// Up to this much, copying is quicker than asking git whether it has the files.
const QUICK: Allowance = Allowance::of(16, Size(128 << 10));
/// What one call copies of the files that it deletes. The rest get hard links.
const COPIED_DELETES: Allowance = Allowance::of(1000, Size::mib(32));
/// What one call saves of output, and of files that it only moves or adds to.
const OPTIONAL: Allowance = Allowance::of(2000, Size::mib(8));
/// Output that is deleted gets hard links, and so can have more.
const OPTIONAL_DELETES: Allowance = Allowance::of(2000, Size::mib(1 << 10));
const MAX_ENTRIES: usize = 500_000;

#[derive(Clone, Copy)]
struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    const fn of(files: usize, size: Size) -> Self {
        Self {
            files,
            bytes: size.0,
        }
    }

    fn take(&mut self, file: &File) -> bool {
        let fits = self.files > 0 && file.stamp.size <= self.bytes;
        if fits {
            self.files -= 1;
            self.bytes -= file.stamp.size;
        }
        fits
    }
}

/// A file whose content is still to be saved.
struct Pending {
    path: PathBuf,
    file: File,
    named: Named,
    is_optional: bool,
}

struct Saving<'a> {
    copier: &'a Copier<'a>,
    places: &'a Places,
    takes_output: bool,
    listing: Listing,
    pending: Vec<Pending>,
    unsaved: Vec<Unsaved>,
}

/// Saves output only as far as that is cheap.
pub fn save(
    targets: &BTreeMap<PathBuf, Named>,
    copier: &Copier,
    places: &Places,
) -> (Listing, Vec<Unsaved>) {
    save_with(targets, copier, places, false)
}

/// Takes nothing for output.
pub fn save_all(
    targets: &BTreeMap<PathBuf, Named>,
    copier: &Copier,
    places: &Places,
) -> (Listing, Vec<Unsaved>) {
    save_with(targets, copier, places, true)
}

fn save_with(
    targets: &BTreeMap<PathBuf, Named>,
    copier: &Copier,
    places: &Places,
    takes_output: bool,
) -> (Listing, Vec<Unsaved>) {
    let mut saving = Saving {
        copier,
        places,
        takes_output,
        listing: Listing::new(),
        pending: Vec::new(),
        unsaved: Vec::new(),
    };
    let mut in_order: Vec<_> = targets.iter().collect();
    in_order.sort_by_key(|(_, named)| named.intent);
    for (path, named) in in_order {
        saving.list(path, *named);
    }
    let mut quick = QUICK;
    if !saving
        .pending
        .iter()
        .all(|pending| quick.take(&pending.file))
    {
        saving.refer_to_git(targets);
    }
    saving.store_contents();
    (saving.listing, saving.unsaved)
}

impl Saving<'_> {
    fn list(&mut self, target: &Path, named: Named) {
        let is_optional = named.intent >= Intent::Keep
            || (!self.takes_output
                && self.places.is_disposable(target)
                && !(target.is_dir() && self.places.may_be_work(target, self.copier.deadline)));
        let limit = if is_optional && named.intent != Intent::Chmod {
            OPTIONAL.files
        } else {
            MAX_ENTRIES
        };
        let mut queue = VecDeque::from([(target.to_owned(), Entry::at(target))]);
        let mut count = 0;
        let mut shortfall = None;
        while let Some((path, mut entry)) = queue.pop_front() {
            if entry.is_folder() && named.is_tree {
                let room = limit.saturating_sub(count);
                match self.children(&path, room) {
                    Ok(children) => {
                        count += children.len();
                        queue.extend(children);
                    }
                    Err(why) => {
                        entry = Entry::Skipped;
                        shortfall = shortfall.or(why);
                    }
                }
            }
            self.add(path, entry, named, is_optional);
        }
        if let Some(why) = shortfall.filter(|_| !is_optional) {
            self.unsaved.push(Unsaved::of(target, named, why));
        }
    }

    /// A folder's entries. If it is passed over, the error says why, unless nothing is lost by that.
    fn children(
        &self,
        folder: &Path,
        room: usize,
    ) -> Result<Vec<(PathBuf, Entry)>, Option<Shortfall>> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_output = output::is_rebuilt(&name) || unsaved::is_cache(folder);
        if folder == self.places.store
            || (is_output && !self.takes_output && !folders::is_small(folder))
        {
            return Err(None);
        } else if self.copier.is_late() {
            return Err(Some(Shortfall::TooMany));
        }
        let mut children = Vec::new();
        for child in folder
            .read_dir()
            .map_err(|_| Shortfall::Unreadable)?
            .flatten()
        {
            if children.len() >= room {
                return Err(Some(Shortfall::TooMany));
            }
            if let Ok(metadata) = child.metadata() {
                let path = child.path();
                let entry = Entry::of(&path, &metadata);
                children.push((path, entry));
            }
        }
        Ok(children)
    }

    fn add(&mut self, path: PathBuf, mut entry: Entry, named: Named, is_optional: bool) {
        if self.listing.contains_key(path.as_os_str()) {
            return;
        }
        if named.intent == Intent::Chmod {
            let Some(mode) = entry.mode() else { return };
            entry = Entry::Mode(mode);
        }
        if let Entry::File(file) = &entry {
            self.pending.push(Pending {
                path: path.clone(),
                file: file.clone(),
                named,
                is_optional,
            });
        }
        self.listing.insert(path.into(), entry);
    }

    /// Notes the blob of each file that is committed as it is.
    fn refer_to_git(&mut self, targets: &BTreeMap<PathBuf, Named>) {
        let mut folders: Vec<&Path> = targets.keys().filter_map(|path| path.parent()).collect();
        folders.dedup();
        let mut work_trees: Vec<&Path> = folders.into_iter().filter_map(repository::root).collect();
        work_trees.sort();
        work_trees.dedup();
        for work_tree in work_trees {
            // The files of a repository that cannot be read are copied.
            let _ = self.refer_to(work_tree, targets);
        }
    }

    fn refer_to(&mut self, work_tree: &Path, targets: &BTreeMap<PathBuf, Named>) -> Result<()> {
        let Some(repository) = Repository::open(work_tree, self.copier.deadline)? else {
            return Ok(());
        };
        let objects = repository.objects_folder();
        if targets
            .keys()
            .any(|target| objects.starts_with(target) || target.starts_with(&objects))
        {
            return Ok(());
        }
        let tracked = Tracked::of(&repository)?;
        let mut check = BlobCheck::new(&repository, &tracked)?;
        for Pending { path, file, .. } in &mut self.pending {
            if let Some(name) = repository::name_in(work_tree, path)
                && let Some(position) = tracked.position(&tracked.all(), name.as_bstr())
                && let Some(committed) = tracked.committed(position, &file.stamp)
                && check.is_blob(name.as_bstr(), file.stamp.size, &committed)?
            {
                file.content = Content::Blob {
                    objects: objects.clone().into(),
                    id: committed.blob.to_string(),
                };
            }
        }
        Ok(())
    }

    fn store_contents(&mut self) {
        self.pending
            .sort_by_key(|pending| (pending.is_optional, pending.file.stamp.size));
        let (mut copied_deletes, mut optional, mut optional_deletes) =
            (COPIED_DELETES, OPTIONAL, OPTIONAL_DELETES);
        let mut jobs = Vec::new();
        for pending in &self.pending {
            let file = &pending.file;
            let is_delete = pending.named.intent == Intent::Delete;
            let method = if !matches!(file.content, Content::Unsaved(_)) {
                Method::Leave
            } else if pending.is_optional && is_delete {
                if optional_deletes.take(file) {
                    Method::Link
                } else {
                    Method::Leave
                }
            } else if pending.is_optional {
                if optional.take(file) {
                    Method::Copy
                } else {
                    Method::Leave
                }
            } else if is_delete && !copied_deletes.take(file) {
                Method::Link
            } else {
                Method::Copy
            };
            jobs.push((pending, method));
        }
        let copier = self.copier;
        let contents = parallel::map(&jobs, |(Pending { path, file, .. }, method)| match method {
            Method::Copy => copier.copy(path, file),
            Method::Link => copier.link_or_copy(path, file),
            Method::Leave => file.content.clone(),
        });
        for (pending, content) in self.pending.drain(..).zip(contents) {
            let file = File {
                content,
                ..pending.file
            };
            if file.has_vanished(&pending.path) {
                self.listing.insert(pending.path.into(), Entry::Absent);
                continue;
            }
            if let Content::Unsaved(why) = file.content
                && !pending.is_optional
            {
                self.unsaved
                    .push(Unsaved::of(&pending.path, pending.named, why));
            }
            self.listing.insert(pending.path.into(), Entry::File(file));
        }
    }
}

enum Method {
    Copy,
    Link,
    Leave,
}
