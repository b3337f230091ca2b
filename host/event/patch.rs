//! The files in an `apply_patch` text.

use super::{File, Kind};

pub fn files(patch: &str, cwd: &str) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    for line in patch.lines() {
        let header = header(line);
        let (action, path) = match header.as_ref().map(|(name, path)| (name.as_str(), *path)) {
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
            Some(("Move File", paths)) => {
                let (source, target) = paths.split_once("->").unwrap_or((paths, paths));
                files.push(File::new(cwd, source.trim(), Kind::Delete, None));
                (Kind::Write, target)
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

/// A header's name and what follows it. The agents' own parsers accept any white space around its words.
fn header(line: &str) -> Option<(String, &str)> {
    let (name, rest) = line.trim().strip_prefix("***")?.split_once(':')?;
    Some((name.split_whitespace().collect::<Vec<_>>().join(" "), rest))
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
                patch += &match rng.u8(..5) {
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
                    3 => {
                        expect("old", Kind::Delete);
                        expect(&name, Kind::Write);
                        format!("***Move  File: old -> {name}\n+{line}\n")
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
