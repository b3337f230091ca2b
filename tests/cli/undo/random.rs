//! Random trees, damaged at random.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{FileExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use fastrand::Rng;

use super::{OPAQUE, State, shell, state_of};
use crate::sandbox::Sandbox;

const NAMES: [&[u8]; 16] = [
    b"a",
    b"b.txt",
    b"A",
    b"with space",
    "h\u{e9}llo \u{4e16}".as_bytes(),
    b"-rf",
    b"*",
    b"[x]",
    b"new\nline",
    b"back\\slash",
    b".hidden",
    b"it's",
    b"$HOME",
    b"a.b",
    b"ignored",
    b"not utf-8 \xff",
];

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn write_file(rng: &mut Rng, path: &Path) {
    let mut bytes = vec![0; [0, 1, 10, 10, 10, 3000, 70_000][rng.usize(..7)]];
    rng.fill(&mut bytes);
    fs::write(path, &bytes).unwrap();
    if rng.u8(..40) == 0 {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.write_all_at(b"island", 700_000).unwrap();
        file.set_len(1_400_000).unwrap();
    }
    set_mode(
        path,
        [0o644, 0o644, 0o644, 0o755, 0o600, 0o444][rng.usize(..6)],
    );
}

fn make(rng: &mut Rng, path: &Path, depth: u8) {
    match rng.u8(..10) {
        0 => symlink(["a", "..", "../b.txt", "/nowhere"][rng.usize(..4)], path).unwrap(),
        1..4 if depth < 3 => {
            fs::create_dir(path).unwrap();
            set_mode(path, [0o755, 0o755, 0o700, 0o775][rng.usize(..4)]);
            fill(rng, path, depth + 1);
        }
        _ => write_file(rng, path),
    }
}

fn fill(rng: &mut Rng, folder: &Path, depth: u8) {
    for _ in 0..if depth == 0 { 10 } else { rng.usize(..5) } {
        // APFS takes only UTF-8, and takes `A` for `a`.
        let name = NAMES[rng.usize(..NAMES.len() - usize::from(cfg!(target_os = "macos")))];
        let path = folder.join(OsStr::from_bytes(name));
        if path.symlink_metadata().is_err() {
            make(rng, &path, depth);
        }
    }
}

/// Deletes, rewrites or replaces some of what is there.
fn damage(rng: &mut Rng, root: &Path) {
    let paths: Vec<PathBuf> = state_of(root)
        .into_keys()
        .map(|path| root.join(path))
        .collect();
    for path in paths {
        let is_behind_link = path.parent().unwrap().canonicalize().ok().as_deref() != path.parent();
        let Some(metadata) = path.symlink_metadata().ok().filter(|_| !is_behind_link) else {
            continue;
        };
        let remove = || {
            if metadata.is_dir() {
                fs::remove_dir_all(&path)
            } else {
                fs::remove_file(&path)
            }
            .unwrap()
        };
        match rng.u8(..12) {
            0 | 1 => remove(),
            2 => {
                remove();
                make(rng, &path, 2);
            }
            3 if !metadata.is_symlink() => set_mode(&path, 0o711),
            4 if metadata.is_file() && metadata.len() > 0 => {
                // The same size and time of modification, so that only its bytes tell.
                set_mode(&path, 0o644);
                let file = fs::File::options().write(true).open(&path).unwrap();
                file.write_all_at(b"?", 0).unwrap();
                file.set_modified(metadata.modified().unwrap()).unwrap();
            }
            _ => {}
        }
    }
}

/// What a restore must leave: all that was there before, and what the damage added inside folders that stay.
fn restored(before: &State, damaged: &State) -> State {
    let is_in_folders = |path: &Path| {
        path.ancestors().skip(1).all(|above| {
            before
                .get(above)
                .is_none_or(|was| was.starts_with("folder"))
        })
    };
    let mut state = damaged.clone();
    state.retain(|path, _| is_in_folders(path));
    state.extend(before.clone());
    state
}

#[test]
fn any_damage_is_undone_and_so_is_the_undo() {
    let seeds = std::env::var("SEEDS").map_or(24, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
        let tree = sandbox.path("tree");
        fs::create_dir(&tree).unwrap();
        fill(&mut rng, &tree, 0);
        if rng.u8(..3) > 0 {
            let commit = "git init -q && echo ignored > .gitignore && git add -A && git -c user.name=u -c user.email=u@example.com commit -qm one";
            sandbox.sh(commit).succeeds();
            damage(&mut rng, &tree);
            sandbox
                .sh(["true", "git add -u"][rng.usize(..2)])
                .succeeds();
            fill(&mut rng, &tree, 1);
        }
        let call = shell([OPAQUE, OPAQUE, "rm -rf tree"][rng.usize(..3)]);
        for round in 0..2 {
            let before = state_of(&tree);
            sandbox.before(&call).lacks("undo");
            damage(&mut rng, &tree);
            if rng.bool() {
                sandbox.after(&call);
            }
            let damaged = state_of(&tree);
            if restored(&before, &damaged) == damaged {
                continue;
            }
            let shown = sandbox.undo(&[]).stdout;
            assert_eq!(
                state_of(&tree),
                restored(&before, &damaged),
                "seed {seed}, round {round}: {shown}"
            );
            let shown = sandbox.undo(&[]).stdout;
            assert_eq!(
                state_of(&tree),
                damaged,
                "seed {seed}, round {round}: {shown}"
            );
        }
    }
}
