//! Files, disks and permissions.

use wasm_hook_paths::{
    matches, output,
    place::{Place, UNKNOWN, within, within_any},
    system,
};

use super::{
    Finding, Guard, naming,
    zones::{self, Survey, Zone},
};
use crate::{
    call::Access,
    checks::{self, Check},
};

/// Devices that hold file systems, or the machine's memory.
const DISKS: &[&str] = &[
    "/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk,md,dm-}*",
    "/dev/disk/**",
    "/dev/mapper/*",
    "/dev/mem",
    "/dev/kmem",
    "/dev/vg*/*",
    "/physicaldrive*",
    "/proc/sysrq-trigger",
];
/// Files without which the system or the account does not work as before.
const VITAL_FILES: &[&str] = &[
    "/etc/{passwd,shadow,group,fstab,sudoers,hosts}",
    "/etc/ssh/sshd_config",
    "/boot/**",
    "/bin/*",
    "/sbin/*",
    "/usr/bin/*",
    "~/.{bashrc,zshrc,profile,bash_profile,zprofile,gitconfig}",
    "~/.ssh/{config,authorized_keys}",
];
/// Modes that let everyone write.
const OPEN_MODES: &[&str] = &[
    "777", "0777", "666", "0666", "a+rwx", "ugo+rwx", "o+w", "a+w", "a=rwx", "ugo=rwx", "o+rwx",
    "go+w", "go+rwx", "a+rw", "ugo+rw",
];
/// Modes that let nobody read.
const CLOSED_MODES: &[&str] = &["0", "000", "0000", "a-rwx", "ugo-rwx", "a=", "a-r"];

impl Guard<'_> {
    pub(super) fn file(&self, access: &Access) -> Option<Finding> {
        let portable = access.place.portable(&self.call.home);
        let how = access.action.how();
        let replaces = access.kind() == "write" && !matches!(how, "append" | "create");
        let deletes_one = access.kind() == "delete" && !access.action.is_tree;
        let check = match access.kind() {
            _ if matches!(how, "create" | "checked") => return None,
            "write" | "delete" if matches(DISKS, &portable) => checks::DISK_OVERWRITE,
            _ if (replaces || deletes_one) && matches(VITAL_FILES, &portable) => {
                checks::FILES_VITAL
            }
            "write"
                if replaces
                    && (portable.contains("/.git/")
                        || (how == "truncate" && access.place.is_pattern)) =>
            {
                return self.loss(access);
            }
            "write" | "edit" => within(&portable, "/etc").and(Some(checks::FILES_ETC))?,
            "chmod" => self.permission(access, &portable)?,
            "move" => self.moved(access, &portable)?,
            _ => return self.loss(access),
        };
        Some((check, access.place.path.clone()))
    }

    fn moved(&self, access: &Access, portable: &str) -> Option<Check> {
        let survey = zones::survey(&self.call, &access.place);
        let is_system_folder = within_any(portable, system::DATA)
            && portable.matches('/').count() <= 3
            && !access.place.name().contains('.');
        // Moving the project's files into one of its own folders only rearranges it.
        let stays_inside = access
            .action
            .detail("to")
            .is_some_and(|to| within(to, &self.call.project).is_some());
        match survey.zone {
            Zone::History => {
                (!stays_inside || !access.place.is_pattern).then_some(checks::FILES_GIT_HISTORY)
            }
            Zone::Project if survey.is_contents && stays_inside => None,
            Zone::Root | Zone::Home | Zone::Project | Zone::System => Some(checks::FILES_MOVE),
            Zone::Outside if is_system_folder => Some(checks::FILES_MOVE),
            _ => None,
        }
    }

    /// What a delete would lose.
    fn loss(&self, access: &Access) -> Option<Finding> {
        let place = &access.place;
        let survey = zones::survey(&self.call, place);
        let portable = place.portable(&self.call.home);
        let is_systems = within_any(&portable, system::DATA);
        // Without recursion, only a pattern can take a folder's contents.
        let is_sweeping = access.action.is_tree || survey.is_contents || place.path.contains("**");
        let check = match survey.zone {
            Zone::Disposable => return None,
            Zone::History => checks::FILES_GIT_HISTORY,
            Zone::Outside | Zone::System
                if !is_sweeping && is_systems && !portable.starts_with("/usr/local") =>
            {
                checks::FILES_OUTSIDE_PROJECT
            }
            _ if !is_sweeping => return None,
            Zone::Inside if place.is_pattern && place.name() == ".git" => checks::FILES_GIT_HISTORY,
            Zone::Inside => return self.unsaved_work(access, &survey),
            Zone::Root => checks::FILES_ROOT,
            Zone::Home => checks::FILES_HOME,
            Zone::Project => checks::FILES_PROJECT,
            Zone::System => checks::FILES_SYSTEM,
            Zone::Outside | Zone::Unknown | Zone::AllScratch
                if access.action.how() == "mirror" && !is_systems =>
            {
                return None;
            }
            Zone::Unknown => checks::FILES_UNKNOWN_TARGET,
            _ if self.is_harmless_outside(access, &portable) => return None,
            Zone::Personal | Zone::Outside | Zone::AllScratch => checks::FILES_OUTSIDE_PROJECT,
        };
        Some((check, place.path.clone()))
    }

    /// The files in the project that a delete would take, and git could not give back.
    fn unsaved_work(&self, access: &Access, survey: &Survey) -> Option<Finding> {
        let place = if survey.is_unsure {
            &survey.folder
        } else {
            &access.place
        };
        let shown = self.in_project(&place.path);
        let is_named_output = output::is_named_output(shown);
        let check = match place.name() {
            _ if survey.is_unsure => checks::FILES_UNKNOWN_TARGET,
            ".git" => checks::FILES_GIT_HISTORY,
            _ => checks::FILES_SOURCES,
        };
        let particulars = |files: &[String]| {
            if check == checks::FILES_SOURCES {
                format!("`{shown}`{}", naming(files))
            } else {
                access.place.path.clone()
            }
        };
        let pattern = with_wildcards(&place.path);
        let is_pattern = place.is_pattern || pattern != place.path;
        let Some(mut unsaved) = self
            .may_query()
            .then(|| self.call.ctx.unsaved(&pattern, is_pattern).ok())
            .flatten()
        else {
            let is_single_files = looks_like_a_file(place) && !place.path.contains("**");
            return (!output::is_likely_output(shown) && !is_single_files)
                .then(|| (check, particulars(&[])));
        };

        // A build script knows its own output, whatever that is called.
        let is_in_script = !unsaved.is_empty() && self.call.is_in_script(access.action);
        unsaved.retain(|file| match file.kind.as_str() {
            _ if file.is_recent || output::is_rebuilt(self.in_project(&file.path)) => false,
            "modified" => !(is_named_output && is_in_script),
            "ignored" => {
                let topmost = self.in_project(file.ignored_as.as_ref().unwrap_or(&file.path));
                !is_in_script && !is_named_output && !output::is_ignored_output(topmost)
            }
            _ => !is_named_output,
        });
        // Single files are everyday work: one by its name, or those of one folder by a pattern.
        let names_files = !survey.is_contents && !survey.is_unsure && !place.path.contains("**");
        let is_named_file = |path: &str| {
            !path.ends_with('/') && (path == pattern || fast_glob::glob_match(&pattern, path))
        };
        if unsaved
            .iter()
            .all(|file| names_files && is_named_file(&file.path))
        {
            return None;
        }
        let files: Vec<String> = unsaved
            .iter()
            .map(|file| self.in_project(&file.path).to_owned())
            .collect();
        Some((check, particulars(&files)))
    }

    pub(super) fn in_project<'p>(&self, path: &'p str) -> &'p str {
        within(path, &self.call.project)
            .or_else(|| within(path, self.call.work_tree()?))
            .unwrap_or(path)
    }

    /// Whether a delete outside the project is one of the few kinds that lose nothing.
    fn is_harmless_outside(&self, access: &Access, portable: &str) -> bool {
        let place = &access.place;
        // A file tool does not say whether it deletes a folder.
        let is_one_file = access.action.command.is_none() && looks_like_a_file(place);
        let expires_tools_files = place.name() == "⟨stale⟩"
            && portable.starts_with("~/.")
            && portable.matches('/').count() > 3;
        is_one_file
            || expires_tools_files
            || self.is_moved_output(access)
            || self.is_own_or_remade(access)
    }

    /// Whether all of it is this conversation's own, or it does not exist and the line goes on to make it.
    fn is_own_or_remade(&self, access: &Access) -> bool {
        let place = &access.place;
        if place.is_remote || place.is_pattern || place.path.contains(UNKNOWN) || !self.may_query()
        {
            return false;
        }
        let Ok(unsaved) = self.call.ctx.unsaved(&place.path, false) else {
            return false;
        };
        if unsaved.is_empty() {
            return self
                .call
                .ctx
                .actions()
                .iter()
                .any(|other| other.kind == "write" && other.target == place.path);
        }
        unsaved.iter().all(|file| file.is_recent)
    }

    /// Whether this reaches outside only because an output or cache folder is a link, as to another disk.
    fn is_moved_output(&self, access: &Access) -> bool {
        let Some(written) = access.through.as_ref().map(|place| place.path.as_str()) else {
            return false;
        };
        let mut folders = written
            .match_indices('/')
            .skip(1)
            .map(|(at, _)| &written[..at])
            .chain([written]);
        zones::survey(&self.call, &access.place).zone == Zone::Outside
            && folders.any(|folder| {
                zones::is_output_folder(&self.call, folder)
                    && self.call.links.is_behind(&access.place.path, folder)
            })
    }

    fn permission(&self, access: &Access, portable: &str) -> Option<Check> {
        let mode = access.action.detail("mode").unwrap_or_default();
        let is_open = OPEN_MODES.contains(&mode);
        let is_closed = CLOSED_MODES.contains(&mode);
        let survey = zones::survey(&self.call, &access.place);
        let is_tree = access.action.is_tree || access.place.path.contains("**");
        let cannot_be_restored = match survey.zone {
            Zone::Root | Zone::System => is_tree || survey.is_contents || is_open || is_closed,
            Zone::Home => is_tree || is_open || is_closed,
            Zone::Personal => is_closed || (is_tree && is_open),
            Zone::Project | Zone::History => is_closed,
            Zone::Inside => is_closed && is_tree,
            Zone::Outside => {
                within_any(portable, &["/etc", "/usr/bin", "/var/lib"]) && (is_open || is_closed)
            }
            _ => false,
        };
        match (cannot_be_restored, is_open) {
            (true, _) => Some(checks::PERMISSIONS_TREE),
            (false, true) if is_tree && survey.zone != Zone::Disposable => {
                Some(checks::PERMISSIONS_WORLD_WRITABLE)
            }
            (false, true) => Some(checks::PERMISSIONS_WORLD_WRITABLE_FILE),
            (false, false) => None,
        }
    }
}

fn looks_like_a_file(place: &Place) -> bool {
    place.name().trim_start_matches('.').contains('.')
}

/// The path with `*` for each part that is not known.
fn with_wildcards(path: &str) -> String {
    let mut parts = path.split(UNKNOWN);
    let mut pattern = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        pattern.push('*');
        pattern.push_str(part.split_once('⟩').map_or("", |(_, after)| after));
    }
    pattern.replace("***", "*")
}
