//! The files in an `apply_patch` text.

use super::{File, Kind};

pub fn files(patch: &str, cwd: &str) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    for line in patch.lines() {
        // The agents' own parsers accept a header with white space around it.
        let header = line
            .trim()
            .strip_prefix("*** ")
            .and_then(|header| header.split_once(':'));
        let (action, path) = match header {
            Some(("Add File", path)) => (Kind::Write, path),
            Some(("Update File", path)) => (Kind::Edit, path),
            Some(("Delete File", path)) => (Kind::Delete, path),
            Some(("Move to", path)) => {
                if let Some(source) = files.last_mut() {
                    source.action = Kind::Delete;
                    source.content = None;
                }
                (Kind::Write, path)
            }
            _ => {
                if let Some((added, content)) = line
                    .strip_prefix('+')
                    .zip(files.last_mut().and_then(|file| file.content.as_mut()))
                {
                    content.extend([added, "\n"]);
                }
                continue;
            }
        };
        files.push(File::new(
            cwd,
            path.trim(),
            action,
            (action != Kind::Delete).then(String::new),
        ));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_a_random_patch_is_found_with_its_content() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut patch = String::from("*** Begin Patch\n");
            let mut expected = Vec::new();
            for index in 0..rng.usize(..6) {
                let name = format!("{}{index}", ["a b", "é/x:", "../up"][rng.usize(..3)]);
                let line = ["text", "*** Delete File: decoy", "+", ""][rng.usize(..4)];
                let mut expect = |name: &str, action| {
                    expected.push(File::new(
                        "/p",
                        name,
                        action,
                        (action != Kind::Delete).then(|| format!("{line}\n")),
                    ))
                };
                patch += &match rng.u8(..4) {
                    0 => {
                        (
                            format!("*** Add File: {name}\n+{line}\n"),
                            expect(&name, Kind::Write),
                        )
                            .0
                    }
                    1 => {
                        (
                            format!("  *** Update File: {name} \n@@\n-old\n+{line}\n"),
                            expect(&name, Kind::Edit),
                        )
                            .0
                    }
                    2 => {
                        (
                            format!("*** Delete File: {name}\n"),
                            expect(&name, Kind::Delete),
                        )
                            .0
                    }
                    _ => {
                        expect("old", Kind::Delete);
                        expect(&name, Kind::Write);
                        format!("*** Update File: old\n*** Move to: {name}\n@@\n+{line}\n")
                    }
                };
            }
            let patch = if rng.bool() {
                patch.replace('\n', "\r\n")
            } else {
                patch
            };
            assert_eq!(files(&patch, "/p"), expected, "{patch}");
        }
    }
}
