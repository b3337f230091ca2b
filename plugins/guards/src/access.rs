//! What programs do to the files that they are given.

use std::collections::BTreeSet;

use wasm_hook_sdk::{Command, Word};

use crate::{pattern, place::Place, search, table::listed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    /// Its contents are shown or packed up.
    Read,
    /// So are those of all that lies in it, hidden folders too.
    ReadTree,
    Copy,
    /// Its contents leave the machine.
    Send,
    Append,
    Edit,
    Overwrite,
    /// A folder is made to match another, losing what that one lacks.
    Mirror,
    Move,
    Delete,
    DeleteTree,
    Permit,
    PermitTree,
}

pub struct Access<'a> {
    pub how: Use,
    pub place: Place,
    /// `None` for a file tool.
    pub command: Option<&'a Command>,
    /// The place as written, if a symbolic link leads from there to this one.
    pub through: Option<Place>,
}

impl<'a> Access<'a> {
    pub fn new(command: &'a Command, how: Use, word: &Word) -> Self {
        Self {
            command: Some(command),
            ..Self::of_tool(
                how,
                Place::new(word, command.dir.as_deref(), command.remote),
            )
        }
    }

    pub fn of_tool(how: Use, place: Place) -> Self {
        Self {
            how,
            place,
            command: None,
            through: None,
        }
    }

    /// The place that the user would name in an exception.
    pub fn written(&self) -> &Place {
        self.through.as_ref().unwrap_or(&self.place)
    }

    pub fn changes_file(&self) -> bool {
        !matches!(self.how, Use::Read | Use::ReadTree | Use::Copy | Use::Send)
    }
}

const READERS: &str = "cat tac less more most head tail nl od xxd hexdump hd strings base64 base32 basenc uuencode bat batcat view vi vim nvim nano \
                       emacs sort uniq cut paste column rev fold fmt pr expand comm join diff sdiff colordiff delta iconv zcat gzip bzip2 xz zstd \
                       split tr dos2unix pbcopy xclip xsel wl-copy clip get-content type findstr import-csv certutil compress-archive look";
const DELETERS: &str = "rm unlink shred srm wipe remove-item del erase rd trash trash-put";
const TREE_DELETERS: &str = "rimraf del-cli premove";

pub fn of_command(command: &Command) -> Vec<Access<'_>> {
    let sends = listed(
        "nc ncat netcat socat telnet ssh mail mailx sendmail mutt curl http",
        &command.program,
    );
    let redirected = command.redirects.iter().map(|redirect| {
        let how = match redirect.operator.as_str() {
            "<" if sends => Use::Send,
            // These show nothing of their input.
            "<" if listed("wc sha256sum md5sum shasum ssh-add", &command.program) => return None,
            "<" => Use::Read,
            ">>" => Use::Append,
            _ => Use::Overwrite,
        };
        Some((how, redirect.target.clone()))
    });
    let by_program = if pattern::is_rehearsal(command) {
        Vec::new()
    } else {
        of_program(command)
    };
    redirected
        .flatten()
        .chain(by_program)
        .filter(|(_, word)| !word.text.is_empty())
        .map(|(how, word)| Access::new(command, how, &word))
        .collect()
}

fn part(word: &Word, text: &str) -> Word {
    Word {
        text: text.to_owned(),
        ..word.clone()
    }
}

pub fn each<'a>(how: Use, words: impl IntoIterator<Item = &'a Word>) -> Vec<(Use, Word)> {
    words.into_iter().map(|word| (how, word.clone())).collect()
}

fn values(command: &Command, how: Use, options: &[&str]) -> Vec<(Use, Word)> {
    command
        .values_of(options)
        .into_iter()
        .map(|text| {
            (
                how,
                Word {
                    text: text.to_owned(),
                    known: true,
                    glob: text.contains('*'),
                },
            )
        })
        .collect()
}

fn of_program(command: &Command) -> Vec<(Use, Word)> {
    let (program, has) = (command.program.as_str(), |flags: &[&str]| {
        command.has_flag(flags)
    });
    let operands = |valued: &[&str]| command.operands_skipping(valued);
    // PowerShell takes any unambiguous start of an option's name, and GNU tools do too.
    let abbreviates = |full: &str| {
        command
            .flags
            .iter()
            .any(|flag| flag.len() > 2 && full.starts_with(flag.as_str()))
    };
    let recursive =
        || has(&["-r", "-R", "/s"]) || abbreviates("--recursive") || abbreviates("-recurse");
    match program {
        _ if listed(DELETERS, program)
            || listed(TREE_DELETERS, program)
            || (program == "rmdir" && has(&["/s"])) =>
        {
            let is_tree =
                recursive() || listed(TREE_DELETERS, program) || program.starts_with("trash");
            let targets = operands(&[
                "-n",
                "-ErrorAction",
                "-ea",
                "-Exclude",
                "-Include",
                "-Filter",
            ])
            .into_iter()
            .filter(|word| !has(&[&word.text.to_ascii_lowercase()]));
            each(
                if is_tree {
                    Use::DeleteTree
                } else {
                    Use::Delete
                },
                targets,
            )
        }
        "cp" | "mv" | "install" | "ln" | "scp" | "rsync" | "copy-item" | "move-item" | "copy"
        | "move" | "xcopy" | "robocopy" | "ditto" => transfer(command),
        _ if listed(READERS, program) => each(Use::Read, operands(&[])),
        _ if listed(search::PROGRAMS, program) => search::uses(command),
        "tee" | "sponge" | "tee-object" => each(
            if has(&["-a", "--append", "-append"]) {
                Use::Append
            } else {
                Use::Overwrite
            },
            operands(&[]),
        ),
        "truncate" => each(Use::Overwrite, operands(&["-s", "--size", "-r"])),
        "set-content" | "out-file" | "clear-content" | "add-content" => each(
            if program == "add-content" || has(&["-append"]) {
                Use::Append
            } else {
                Use::Overwrite
            },
            operands(&["-Value", "-Encoding"]).into_iter().take(1),
        ),
        "dd" | "dcfldd" | "dc3dd" => {
            let named = |word: &Word| {
                Some(word.text.split_once('=')?)
                    .filter(|(key, _)| matches!(*key, "if" | "of"))
                    .map(|(key, path)| {
                        (
                            if key == "if" {
                                Use::Read
                            } else {
                                Use::Overwrite
                            },
                            part(word, path),
                        )
                    })
            };
            command.args().iter().filter_map(named).collect()
        }
        "ddrescue" | "dd_rescue" => {
            let files = operands(&["-b", "-c", "-i", "-o", "-r", "-s", "-m"]);
            [Use::Copy, Use::Overwrite]
                .into_iter()
                .zip(files.into_iter().cloned())
                .collect()
        }
        "chmod" | "chown" | "chgrp" | "setfacl" | "chattr" | "icacls" | "takeown" => each(
            if has(&["-R"]) || abbreviates("--recursive") || program == "takeown" {
                Use::PermitTree
            } else {
                Use::Permit
            },
            operands(&[]).into_iter().filter(|word| word.text != "/f"),
        ),
        "tar" | "zip" | "7z" | "7za" | "rar" => archive(command),
        "curl" | "http" | "https" | "xh" => {
            let attached = command.args().iter().filter_map(|word| {
                let (lead, path) = word
                    .text
                    .split_once(['@', '<'])
                    .filter(|_| !word.text.contains("://"))?;
                (!lead.contains(['{', ' ', ':'])).then(|| {
                    (
                        Use::Send,
                        part(word, path.split(';').next().unwrap_or(path)),
                    )
                })
            });
            let local = command.args().iter().filter_map(|word| {
                Some((Use::Read, part(word, word.text.strip_prefix("file://")?)))
            });
            attached
                .chain(local)
                .chain(values(command, Use::Send, &["-T", "--upload-file"]))
                .chain(values(command, Use::Overwrite, &["-o", "--output"]))
                .collect()
        }
        "wget" => [
            values(command, Use::Send, &["--post-file", "--body-file"]),
            values(command, Use::Overwrite, &["-O", "--output-document"]),
        ]
        .concat(),
        "invoke-webrequest" | "invoke-restmethod" => values(command, Use::Send, &["-InFile"]),
        "mail" | "mutt" => values(command, Use::Send, &["-a", "-A", "--attach"]),
        "aws" | "gsutil" | "gcloud" | "rclone" | "s3cmd" | "mc" | "gh" | "kubectl" | "docker" => {
            let mut words = operands(&[
                "--kubeconfig",
                "--key-file",
                "--env-file",
                "--exclude",
                "--include",
                "--profile",
                "--region",
            ]);
            let verb = words
                .iter()
                .take(3)
                .position(|word| listed("cp sync put copy rsync gist upload", &word.text));
            // The last word is where it all goes, except for a gist or a release's files.
            words.truncate(words.len().saturating_sub(usize::from(program != "gh")));
            verb.map(|verb| each(Use::Send, words.into_iter().skip(verb + 1)))
                .unwrap_or_default()
        }
        "openssl" | "age-keygen"
            if command
                .values_of(&["-out", "-o"])
                .iter()
                .any(|path| path.contains("/.")) =>
        {
            values(command, Use::Overwrite, &["-out", "-o"])
        }
        "openssl"
            if command
                .args()
                .first()
                .is_some_and(|verb| listed("rsa pkey ec base64 enc pkcs8", &verb.text))
                && !has(&["-pubout", "-pubin", "-check", "-modulus", "-out"]) =>
        {
            values(command, Use::Read, &["-in"])
        }
        // It asks before it overwrites, unless something is there to say yes.
        "ssh-keygen"
            if !has(&["-l", "-y", "-R", "-F", "-p"])
                && (command.piped_from.is_some() || command.source.contains("<<")) =>
        {
            values(command, Use::Overwrite, &["-f"])
        }
        "git" => {
            let words = operands(&[
                "-C",
                "-c",
                "-S",
                "-G",
                "-I",
                "-L",
                "--grep",
                "--author",
                "--word-diff-regex",
            ]);
            let shown = words.iter().skip(1).map(|word| {
                (
                    Use::Read,
                    part(word, word.text.rsplit(':').next().unwrap_or_default()),
                )
            });
            match words.first().map_or("", |verb| verb.text.as_str()) {
                "add" => each(Use::Copy, words[1..].iter().copied()),
                "show" | "diff" | "blame" | "cat-file"
                    if !has(&["--stat", "--name-only", "--quiet"]) =>
                {
                    shown.collect()
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

fn transfer(command: &Command) -> Vec<(Use, Word)> {
    let (program, has) = (command.program.as_str(), |flags: &[&str]| {
        command.has_flag(flags)
    });
    let valued: &[&str] = match program {
        "scp" => &["-i", "-P", "-o", "-F", "-J"],
        "rsync" => &[
            "-e",
            "--rsh",
            "--exclude",
            "--include",
            "--exclude-from",
            "--filter",
            "-f",
        ],
        _ => &["-t", "-m", "-o", "-g"],
    };
    let mut sources = command.operands_skipping(valued);
    let is_switch =
        |word: &&Word| matches!(program, "robocopy" | "xcopy") && word.text.starts_with('/');
    sources.retain(|word| !is_switch(word));
    let into_folder =
        has(&["-t", "--target-directory"]) && matches!(program, "cp" | "mv" | "install" | "ln");
    let Some(target) = (if into_folder {
        sources.first().copied()
    } else {
        sources.pop()
    })
    .filter(|_| !(program == "rsync" && has(&["-n"]))) else {
        return Vec::new();
    };
    let host_of = |word: &Word| {
        word.text
            .split_once(':')
            .filter(|(host, _)| host.len() > 1 && !host.contains('/'))
            .map(|(_, path)| path.to_owned())
    };
    let how = match program {
        "mv" if target.text == "/dev/null" => Use::DeleteTree,
        "mv" | "move" | "move-item" => Use::Move,
        _ if host_of(target).is_some() => Use::Send,
        _ => Use::Copy,
    };
    let mut uses = each(how, sources.iter().copied().filter(|_| program != "ln"));
    let mirrors = command.flags.iter().any(|flag| flag.starts_with("--del"))
        || command
            .args()
            .iter()
            .any(|word| listed("/mir /purge", &word.text.to_ascii_lowercase()));
    let keeps_old = has(&["-n", "--no-clobber", "--ignore-existing", "--backup", "-b"])
        || command
            .args()
            .iter()
            .any(|word| word.text == "--update=none")
        || (program == "ln" && !has(&["-f"]));
    let is_folder = target.text.ends_with(['/', '.']) || sources.len() > 1;
    match host_of(target) {
        _ if into_folder => {}
        Some(path) => uses
            .extend((mirrors && path.starts_with('/')).then(|| (Use::Mirror, part(target, &path)))),
        // Without a last slash, rsync mirrors into a folder of the source's name.
        None if mirrors
            && (program != "rsync"
                || sources
                    .iter()
                    .all(|source| source.text.ends_with(['/', '.']))) =>
        {
            uses.push((Use::Mirror, target.clone()))
        }
        None if keeps_old => {}
        None if is_folder => {
            let arriving = |source: &&Word| {
                part(
                    source,
                    &format!(
                        "{}/{}",
                        target.text,
                        source.text.rsplit('/').next().unwrap_or_default()
                    ),
                )
            };
            uses.extend(
                sources
                    .iter()
                    .map(arriving)
                    .map(|word| (Use::Overwrite, word)),
            );
        }
        None => uses.push((Use::Overwrite, target.clone())),
    }
    uses
}

fn archive(command: &Command) -> Vec<(Use, Word)> {
    let operands = command.operands_skipping(&["--exclude", "-C"]);
    let mode = operands.first().map_or("", |word| word.text.as_str());
    let creates = match command.program.as_str() {
        "tar" => {
            command.has_flag(&["-c", "-r", "--create"]) || (mode.starts_with('c') && mode.len() < 7)
        }
        "zip" => true,
        _ => mode == "a",
    };
    let excluded: BTreeSet<&str> = command
        .args()
        .iter()
        .map(|word| word.text.as_str())
        .skip_while(|text| *text != "-x")
        .collect();
    let base = command
        .values_of(&["-C"])
        .first()
        .map(|dir| format!("{dir}/"))
        .unwrap_or_default();
    let members = operands
        .into_iter()
        .filter(|word| creates && !excluded.contains(word.text.as_str()));
    let how = if command.has_flag(&["--remove-files"]) {
        Use::DeleteTree
    } else {
        Use::ReadTree
    };
    members
        .map(|word| {
            (
                how,
                if word.text.starts_with('/') {
                    word.clone()
                } else {
                    part(word, &format!("{base}{}", word.text))
                },
            )
        })
        .collect()
}
