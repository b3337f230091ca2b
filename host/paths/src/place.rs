//! Paths as the guards compare them.

/// Starts a part of a path that the line does not spell out.
pub const UNKNOWN: char = '⟨';

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Whether a path is on a disk that most likely ignores case: a Windows drive, also under WSL, or a Mac's.
fn ignores_case(path: &str) -> bool {
    let is_in_wsl = matches!(
        path.strip_prefix("/mnt/").map(str::as_bytes),
        Some([_, b'/', ..])
    );
    has_drive(path) || is_in_wsl || path.starts_with("/Users/") || path.starts_with("/Volumes/")
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let folder = folder.trim_end_matches('/');
    let (start, rest) = path.split_at_checked(folder.len())?;
    let is_same = start == folder
        || ((ignores_case(folder) || ignores_case(path))
            && start.to_lowercase() == folder.to_lowercase());
    match rest {
        _ if !is_same => None,
        "" => Some(rest),
        _ => rest.strip_prefix('/'),
    }
}

/// Whether the path is one of these folders, or lies in one.
pub fn within_any(path: &str, folders: &[&str]) -> bool {
    folders.iter().any(|folder| within(path, folder).is_some())
}

/// A path or a pattern, on this machine or another.
#[derive(Clone, Debug)]
pub struct Place {
    /// As an action gives it. It may start with an unknown part, or with `~` on another machine.
    pub path: String,
    pub is_pattern: bool,
    pub is_remote: bool,
}

impl Place {
    pub fn local(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            is_pattern: false,
            is_remote: false,
        }
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_absolute(&self) -> bool {
        self.path.starts_with('/') || has_drive(&self.path)
    }

    /// The path for tables that hold on every machine: in lower case, with `~` for any home, and with no drive.
    pub fn portable(&self, home: &str) -> String {
        let lower = self.path.to_ascii_lowercase();
        // WSL spells a Windows drive as a folder.
        let on_drive = match lower.strip_prefix("/mnt/") {
            Some(rest) if rest.len() == 1 || rest.get(1..2) == Some("/") => &rest[1..],
            _ if has_drive(&lower) => &lower[2..],
            _ => &lower,
        };
        let own = within(&self.path, home).filter(|_| !self.is_remote && home.len() > 1);
        let in_homes = ["/home/", "/users/"]
            .iter()
            .find_map(|homes| on_drive.strip_prefix(homes));
        let anothers = in_homes.map(|rest| rest.split_once('/').map_or("", |(_, inside)| inside));
        match own.or(within(on_drive, "/root")).or(anothers) {
            Some("") => "~".to_owned(),
            Some(rest) => format!("~/{}", rest.to_ascii_lowercase()),
            None if on_drive.is_empty() => "/".to_owned(),
            None => on_drive.to_owned(),
        }
    }
}

#[test]
fn a_folder_on_a_drive_holds_its_paths_in_any_case_and_on_that_drive_alone() {
    assert_eq!(within("C:/Work/Proj/src", "C:/work/proj"), Some("src"));
    assert_eq!(within("D:/work/proj/src", "C:/work/proj"), None);
    assert_eq!(within("/Work/proj", "/work"), None);
    assert_eq!(within("C:/THÈSE/a", "C:/thèse"), Some("a"));
}

#[test]
fn so_does_a_folder_on_a_mac_or_under_wsl() {
    assert_eq!(within("/users/ANN/Proj", "/Users/ann/proj"), Some(""));
    assert_eq!(within("/Volumes/Disk/a", "/Volumes/disk"), Some("a"));
    assert_eq!(within("/mnt/c/PROJ/a", "/mnt/c/proj"), Some("a"));
    assert_eq!(within("/mnt/data/PROJ", "/mnt/data/proj"), None);
    assert_eq!(
        Place::local("/USERS/ann/.SSH/id_rsa").portable("/Users/ann"),
        "~/.ssh/id_rsa"
    );
}
