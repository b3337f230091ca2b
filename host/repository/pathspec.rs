//! The patterns by which a git command names files, such as `src`, `*.py` or `:!vendor`.
//!
//! The library parses them. They are matched here, since its own search finds nothing for `.` at the root.

use std::path::Path;

use anyhow::{Result, ensure};
use gix_ignore::glob::{pattern::Case, wildmatch};
use gix_object::bstr::{BStr, BString, ByteSlice};
use gix_pathspec::{MagicSignature, SearchMode};

use super::location::Location;
use crate::system::disk;

/// A set of pathspecs. With none, it includes the whole work tree.
pub struct Pathspec {
    included: Vec<Pattern>,
    excluded: Vec<Pattern>,
}

/// One pathspec, from the work tree's root.
struct Pattern {
    /// Empty for the root itself.
    text: BString,
    /// How many bytes are the directory that it was given in, whose name is never a pattern.
    prefix_length: usize,
    /// How many bytes come before its first wildcard.
    literal_length: usize,
    mode: wildmatch::Mode,
}

const WILDCARDS: &[u8] = b"*?[\\";

impl Pathspec {
    /// Relative pathspecs start at the location's own directory.
    pub fn new(pathspecs: &[String], location: &Location, case: Case) -> Result<Self> {
        let mut all = Self {
            included: Vec::new(),
            excluded: Vec::new(),
        };
        for text in pathspecs {
            let mut parsed =
                gix_pathspec::parse(with_real_folder(text).as_bytes(), Default::default())?;
            ensure!(
                parsed.attributes.is_empty(),
                "the pathspec `{text}` is not understood"
            );
            parsed.normalize(&location.prefix, &location.work_tree)?;
            let prefix = parsed.prefix_directory();
            if parsed.is_excluded() {
                all.excluded
                    .push(Pattern::new(&parsed, prefix, Case::Sensitive));
            } else {
                all.included.push(Pattern::new(&parsed, prefix, case));
                // In `"app/[id]/"*.tsx`, only the last part is a pattern to the shell.
                if let Some((folder, _)) = parsed.path().rsplit_once_str("/")
                    && folder.find_byteset(WILDCARDS).is_some()
                {
                    all.included.push(Pattern::new(&parsed, folder, case));
                }
            }
        }
        Ok(all)
    }

    /// Whether it includes this path, which is given from the work tree's root.
    pub fn includes(&self, path: &BStr) -> bool {
        // A shell may have expanded a wildcard to a folder, and then all that is in the folder counts.
        let is_included = |pattern: &Pattern| {
            pattern.matches(path)
                || path
                    .find_iter("/")
                    .any(|slash| pattern.matches_as_glob(path[..slash].as_bstr()))
        };
        (self.included.is_empty() || self.included.iter().any(is_included))
            && !self.excluded.iter().any(|pattern| pattern.matches(path))
    }

    /// Whether it could include anything in this folder.
    pub fn may_reach_into(&self, folder: &BStr) -> bool {
        let starts_alike = |pattern: &Pattern| {
            let length = pattern.literal_length.min(folder.len());
            pattern.is_same(&pattern.text[..length], &folder[..length])
        };
        self.included.is_empty() || self.included.iter().any(starts_alike)
    }
}

impl Pattern {
    /// `prefix` is the folder at its start in which no character is a wildcard.
    fn new(parsed: &gix_pathspec::Pattern, prefix: &[u8], case: Case) -> Self {
        let text = if parsed.always_matches() {
            BString::default()
        } else {
            parsed.path().to_owned()
        };
        let prefix_length = match prefix.len() {
            0 => 0,
            length => text.len().min(length + 1),
        };
        let first_wildcard = text[prefix_length..]
            .find_byteset(WILDCARDS)
            .map(|at| prefix_length + at)
            .filter(|_| parsed.search_mode != SearchMode::Literal);
        let mut mode = wildmatch::Mode::empty();
        mode.set(
            wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            parsed.search_mode == SearchMode::PathAwareGlob,
        );
        mode.set(
            wildmatch::Mode::IGNORE_CASE,
            case == Case::Fold || parsed.signature.contains(MagicSignature::ICASE),
        );
        Self {
            prefix_length,
            literal_length: first_wildcard.unwrap_or(text.len()),
            text,
            mode,
        }
    }

    fn is_same(&self, one: &[u8], other: &[u8]) -> bool {
        one == other
            || (self.mode.contains(wildmatch::Mode::IGNORE_CASE) && one.eq_ignore_ascii_case(other))
    }

    /// Whether it is the path, a folder that holds the path, or a glob that fits it.
    fn matches(&self, path: &BStr) -> bool {
        let is_at_or_above = path
            .split_at_checked(self.text.len())
            .is_some_and(|(start, rest)| {
                self.is_same(start, &self.text) && matches!(rest.first(), None | Some(b'/'))
            });
        self.text.is_empty() || is_at_or_above || self.matches_as_glob(path)
    }

    fn matches_as_glob(&self, path: &BStr) -> bool {
        let Some((folder, rest)) = path.split_at_checked(self.prefix_length) else {
            return false;
        };
        let (prefix, glob) = self.text.split_at(self.prefix_length);
        self.literal_length < self.text.len()
            && self.is_same(prefix, folder)
            && wildmatch(glob.as_bstr(), rest.as_bstr(), self.mode)
    }
}

/// An absolute pathspec may reach the work tree through a link, and the work tree's own path has none.
fn with_real_folder(pathspec: &str) -> String {
    let path = Path::new(pathspec);
    if !path.is_absolute() {
        return pathspec.to_owned();
    }
    disk::resolve_folder_of(path).to_string_lossy().into_owned()
}
