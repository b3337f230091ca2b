//! Files, disks and permissions.

use super::{
    Check, Guard, Profile, ask,
    zones::{self, Ground, Zone},
};
use crate::{
    access::{Access, Use},
    place::within,
    table::{listed, matches},
};

const NARROW: &str = "Name the particular files or build folders instead.";
const ROOT: Check = ask(
    "files.root",
    "This would wipe everything on the machine (`{}`).",
    NARROW,
)
.denied()
.from(Profile::Minimal);
const HOME: Check = ask(
    "files.home",
    "This would wipe a home directory (`{}`), with every document and key in it.",
    NARROW,
)
.denied()
.from(Profile::Minimal);
const PROJECT: Check = ask(
    "files.project",
    "This would wipe the whole project (`{}`), with all work that is not pushed.",
    NARROW,
)
.denied()
.from(Profile::Minimal);
const HISTORY: Check = ask(
    "files.git-history",
    "This would destroy the repository's history (`{}`), with unpushed commits and stashes.",
    "Use a git command, such as `git switch --orphan`, or work in a fresh clone.",
);
const SYSTEM: Check = ask(
    "files.system",
    "This would destroy `{}`, which the system needs in order to run.",
    "Use the package manager to remove software.",
)
.denied();
const OUTSIDE: Check = ask(
    "files.outside-project",
    "This would destroy `{}`, which is outside the project, where git cannot restore it.",
    "Move it into a folder under /tmp, or leave it to the user.",
);
const SOURCES: Check = ask(
    "files.sources",
    "This would delete `{}`, and with it any work there that is not committed.",
    "Commit first, or use `git rm -r`, which refuses to lose changes.",
);
const UNKNOWN: Check = ask(
    "files.unknown-target",
    "What this would delete (`{}`) cannot be told from the line, and could be anything.",
    "Spell the path out, or set the variable in the same line.",
);
const MOVED: Check = ask(
    "files.move",
    "Moving `{}` away would break everything that expects it there.",
    "Copy it instead.",
);
const DEVICE: Check = ask(
    "disk.overwrite",
    "This would overwrite the disk `{}`, and every file on it.",
    "Write to an image file instead.",
)
.denied();
const VITAL: Check = ask(
    "files.vital",
    "This would replace `{}`, losing what it holds now.",
    "Append to it, or edit the lines concerned.",
);
const ETC: Check = ask(
    "files.etc",
    "This changes the system's configuration (`{}`).",
    "Keep the change in the project, or leave it to the user.",
)
.from(Profile::Strict);
const PERMISSIONS: Check = ask(
    "permissions.tree",
    "This would change who may use `{}`, and the old permissions cannot be restored.",
    "Change only the files that need it.",
);
const WORLD_WRITABLE: Check = ask(
    "permissions.world-writable",
    "This lets every user change `{}`.",
    "Use `chmod 755` or `chmod u+w`.",
)
.from(Profile::Strict);

const DISKS: &str = "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/disk/** /dev/rdisk* /dev/mapper/* /dev/md* /dev/dm-* \
                     /dev/mem /dev/kmem /dev/vg*/* /physicaldrive* /proc/sysrq-trigger";
const VITAL_FILES: &str = "/etc/passwd /etc/shadow /etc/group /etc/fstab /etc/sudoers /etc/hosts /etc/ssh/sshd_config /boot/** /bin/* /sbin/* /usr/bin/* \
                           ~/.bashrc ~/.zshrc ~/.profile ~/.bash_profile ~/.zprofile ~/.gitconfig ~/.ssh/config ~/.ssh/authorized_keys";

impl Guard<'_> {
    pub(super) fn file(&mut self, access: &Access) {
        let portable = access.place.portable(&self.call.home);
        let check = match access.how {
            Use::Overwrite | Use::Append | Use::Delete
                if portable.starts_with('/') && matches(DISKS, &portable) =>
            {
                Some(&DEVICE)
            }
            Use::Overwrite | Use::Delete if matches(VITAL_FILES, &portable) => Some(&VITAL),
            Use::Overwrite if portable.contains("/.git/") || access.place.glob => {
                self.loss(access).filter(|check| {
                    check.id != OUTSIDE.id
                        || access
                            .command
                            .is_some_and(|command| command.program == "truncate")
                })
            }
            Use::Overwrite | Use::Append | Use::Edit => within(&portable, "/etc").map(|_| &ETC),
            Use::Permit | Use::PermitTree => self.permission(access, &portable),
            _ => self.loss(access),
        };
        if let Some(check) =
            check.filter(|check| check.id != OUTSIDE.id || !self.is_moved_output(access))
        {
            self.object(
                check,
                &access.place.path,
                access.command,
                Some(access.written()),
            );
        }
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
        zones::survey(self.call, &access.place).zone == Zone::Outside
            && folders.any(|folder| {
                zones::is_output_folder(self.call, folder)
                    && self.call.links.is_behind(&access.place.path, folder)
            })
    }

    fn loss(&mut self, access: &Access) -> Option<&'static Check> {
        let (place, Ground { zone, is_contents }) =
            (&access.place, zones::survey(self.call, &access.place));
        let is_copy = access.how == Use::Overwrite
            && access
                .command
                .is_some_and(|command| command.program != "truncate");
        // Without recursion, only a pattern can take a folder's contents.
        let is_sweeping = access.how == Use::DeleteTree || is_contents || place.path.contains("**");
        let is_systems = || {
            ["/etc", "/usr", "/boot", "/lib", "/var/lib", "/windows"]
                .iter()
                .any(|folder| within(&place.path.to_ascii_lowercase(), folder).is_some())
        };
        match (access.how, zone) {
            (_, Zone::Disposable | Zone::Inside) => None,
            (_, Zone::History) => Some(&HISTORY),
            _ if is_copy => None,
            (Use::Move, Zone::Project) if is_contents => None,
            (Use::Move, Zone::Root | Zone::Home | Zone::Project | Zone::System) => Some(&MOVED),
            (Use::Move, _) => (is_systems()
                && place.path.matches('/').count() <= 3
                && !place.name().contains('.'))
            .then_some(&MOVED),
            (Use::Mirror, Zone::Outside | Zone::Sources | Zone::Unknown | Zone::AllScratch) => {
                is_systems().then_some(&OUTSIDE)
            }
            (Use::Delete | Use::Overwrite, Zone::Outside | Zone::System)
                if is_systems() && !place.path.starts_with("/usr/local") =>
            {
                Some(&OUTSIDE)
            }
            (Use::Delete, Zone::Unknown)
                if access.command.is_some_and(|command| {
                    ["ls-files", "status"]
                        .iter()
                        .any(|listing| self.is_fed_by_git(command, listing))
                }) =>
            {
                Some(&UNKNOWN)
            }
            (Use::Delete | Use::Overwrite, _) if !is_sweeping => None,
            (_, Zone::Root) => Some(&ROOT),
            (_, Zone::Home) => Some(&HOME),
            (_, Zone::Project) => Some(&PROJECT),
            (_, Zone::System) => Some(&SYSTEM),
            (_, Zone::Personal | Zone::Outside | Zone::AllScratch)
                if access.command.is_none() && place.name().contains('.') =>
            {
                None
            }
            (_, Zone::Personal | Zone::Outside | Zone::AllScratch) => Some(&OUTSIDE),
            (_, Zone::Unknown) => Some(&UNKNOWN),
            (_, Zone::Sources) => (!self.is_committed(place)).then_some(&SOURCES),
        }
    }

    fn permission(&self, access: &Access, portable: &str) -> Option<&'static Check> {
        let command = access.command?;
        // This runs once for each file, so it must not list them all.
        let mut operands = command
            .args()
            .iter()
            .filter(|word| !word.is_option())
            .map(|word| word.text.as_str());
        let first = operands.next().unwrap_or_default();
        let mode = if command.program == "chmod" {
            first
        } else {
            ""
        };
        // The mode or owner is an operand too.
        if first == access.place.name() && operands.next().is_some() {
            return None;
        }
        let (is_open, is_closed) = (
            listed("777 0777 666 0666 a+rwx ugo+rwx o+w a+w a=rwx", mode),
            listed("0 000 0000 a-rwx ugo-rwx a= a-r", mode),
        );
        let (is_tree, Ground { zone, is_contents }) = (
            access.how == Use::PermitTree,
            zones::survey(self.call, &access.place),
        );
        let is_systems = ["/etc", "/usr/bin", "/var/lib"]
            .iter()
            .any(|folder| within(portable, folder).is_some());
        match zone {
            Zone::Root | Zone::System if is_tree || is_contents || is_open || is_closed => {
                Some(&PERMISSIONS)
            }
            Zone::Home if is_tree || is_open || is_closed || access.place.path.contains("**") => {
                Some(&PERMISSIONS)
            }
            Zone::Project | Zone::Personal | Zone::History | Zone::Sources if is_closed => {
                Some(&PERMISSIONS)
            }
            Zone::Personal if is_tree && is_open => Some(&PERMISSIONS),
            Zone::Outside if is_systems && (is_open || is_closed) => Some(&PERMISSIONS),
            _ => is_open.then_some(&WORLD_WRITABLE),
        }
    }
}
