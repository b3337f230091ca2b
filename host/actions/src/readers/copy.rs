//! Programs that take sources and a target: `cp`, `mv`, `ln`, `rsync`, `aws s3 cp` and their like.
//!
//! The catalogue gives their options these names, among any others: `--target-directory`, `--no-target-directory`,
//! `--destination`, `--no-clobber`, `--force`, `--recursive`, `--delete`, `--no-dereference`, `--dereference` and
//! `--remove-source-files`.

use crate::{
    Action, How, Kind, Word,
    catalog::format::Reader,
    path,
    walk::{Invocation, Walker},
};

/// The place on another machine that a word such as `box:/srv` or `s3://bucket/key` names.
struct Remote {
    host: String,
    path: String,
}

impl Remote {
    fn of(word: &Word) -> Option<Self> {
        let (before, after) = word.text.split_once(':')?;
        if before.len() < 2 || before.contains(['/', '\\']) {
            return None;
        }
        let path = if after.starts_with("//") {
            String::new()
        } else {
            after.to_owned()
        };
        Some(Self {
            host: path::host(&word.text),
            path,
        })
    }
}

/// One command's transfer.
struct Transfer<'a> {
    invocation: &'a Invocation,
    reader: Reader,
    sources: Vec<Word>,
    target: Word,
    /// Whether the target is said to be a folder that the sources go into.
    is_into_folder: bool,
}

impl Transfer<'_> {
    fn has(&self, option: &str) -> bool {
        self.invocation.arguments.has(option)
    }

    fn action(&self, kind: Kind, word: &Word) -> Action {
        Action::on_path(kind, word, self.invocation.dir.as_deref())
    }

    fn is_sync(&self) -> bool {
        matches!(self.reader, Reader::Sync | Reader::Mirror)
    }

    fn deletes(&self) -> bool {
        self.reader == Reader::Mirror || self.has("--delete")
    }

    fn moves(&self) -> bool {
        self.reader == Reader::Move || self.has("--remove-source-files")
    }

    fn is_recursive(&self) -> bool {
        self.moves() || self.is_sync() || self.has("--recursive")
    }

    /// Whether it is a source's contents that arrive, and not the source under its own name.
    fn takes_contents(&self, source: &Word) -> bool {
        let ends_in_slash = source.text.ends_with('/')
            && self
                .invocation
                .program
                .options
                .iter()
                .any(|spec| spec.is_named("--delete"));
        self.is_sync() || ends_in_slash || matches!(path::name(&source.text), "." | "..")
    }
}

impl Walker {
    pub(super) fn copy(&mut self, invocation: &Invocation, reader: Reader) {
        let arguments = &invocation.arguments;
        let mut sources: Vec<Word> = arguments
            .values("-path")
            .chain(&arguments.operands)
            .cloned()
            .collect();
        if matches!(reader, Reader::Sync | Reader::Mirror) {
            // Any more are filters.
            sources.truncate(2);
        }
        let folder = arguments.value("--target-directory");
        let target = match folder.or(arguments.value("-destination")) {
            Some(target) => target.clone(),
            None if sources.len() == 1 => Word::literal("."),
            None => sources.pop().unwrap_or_default(),
        };
        let transfer = Transfer {
            invocation,
            reader,
            sources,
            target,
            is_into_folder: folder.is_some(),
        };
        match Remote::of(&transfer.target) {
            Some(remote) => self.upload(&transfer, &remote),
            None => {
                for source in &transfer.sources {
                    self.copy_one(&transfer, source);
                }
            }
        }
    }

    fn upload(&mut self, transfer: &Transfer, remote: &Remote) {
        let invocation = transfer.invocation;
        for source in &transfer.sources {
            let action = match Remote::of(source) {
                Some(_) => Action::new(Kind::Send, &remote.host),
                None => Action::sending(&remote.host, source, invocation.dir.as_deref()),
            };
            self.act(invocation, action.tree(transfer.is_recursive()));
        }
        if transfer.deletes() {
            let mut action = Action::new(Kind::CloudSync, &transfer.target.text);
            for source in transfer
                .sources
                .iter()
                .filter(|source| Remote::of(source).is_none())
                .take(16)
            {
                action = action.with("from", transfer.action(Kind::Read, source).target);
            }
            self.act(invocation, action);
            if remote.path.starts_with(['/', '~']) {
                let mirrored = Action::on_path(Kind::Delete, &Word::literal(&remote.path), None)
                    .tree(true)
                    .how(How::Mirror);
                self.act(
                    invocation,
                    Action {
                        is_remote: true,
                        ..mirrored
                    },
                );
            }
        }
    }

    fn copy_one(&mut self, transfer: &Transfer, source: &Word) {
        let invocation = transfer.invocation;
        let remote = Remote::of(source);
        let from = transfer
            .action(Kind::Read, source)
            .tree(transfer.is_recursive());
        let arrival = self.arrival(transfer, source, remote.as_ref());
        let mut write = transfer
            .action(Kind::Write, &arrival)
            .with("from", &from.target);

        if let Some(remote) = remote {
            self.act_on(invocation, Kind::Connect, &remote.host);
        } else if transfer.reader == Reader::Link {
            // A symbolic link's text starts from the folder that the link is in.
            let start = if transfer.has("--symbolic") {
                Some(path::parent(&write.target))
            } else {
                invocation.dir.clone()
            };
            let original = Action::on_path(Kind::Read, source, start.as_deref()).target;
            self.act(
                invocation,
                write
                    .clone()
                    .keeping_links(true)
                    .how(if transfer.has("--force") {
                        How::Copy
                    } else {
                        How::Create
                    }),
            );
            return self.add_stand_in(write.target, original, true);
        } else if transfer.moves() && write.target == "/dev/null" {
            self.act(
                invocation,
                Action {
                    kind: Kind::Delete,
                    ..from
                },
            );
        } else if transfer.moves() {
            let original = from.target.clone();
            self.act(
                invocation,
                Action {
                    kind: Kind::Move,
                    ..from
                }
                .with("to", &write.target),
            );
            self.add_stand_in(write.target.clone(), original, false);
            write = write.keeping_links(true);
        } else {
            let keeps_links = (transfer.has("--no-dereference") || transfer.has("--recursive"))
                && !transfer.has("--dereference");
            self.act(
                invocation,
                from.how(How::Copy)
                    .with("to", &write.target)
                    .keeping_links(keeps_links),
            );
        }

        if transfer.deletes() {
            self.act(
                invocation,
                transfer
                    .action(Kind::Delete, &arrival)
                    .tree(true)
                    .how(How::Mirror),
            );
        }
        let keeps_old = transfer.has("--no-clobber") || transfer.has("--update=none");
        self.act(
            invocation,
            write.how(if keeps_old { How::Create } else { How::Copy }),
        );
    }

    /// The path at which a source arrives.
    fn arrival(&self, transfer: &Transfer, source: &Word, remote: Option<&Remote>) -> Word {
        let target = &transfer.target;
        let is_folder = || {
            let path = self.local_path(transfer.invocation.dir.as_deref(), target);
            let is_home = path.as_ref() == Some(&self.scope.word("HOME").text);
            is_home || path.is_some_and(|path| self.context.machine.is_folder(&path))
        };
        let is_spelled_as_folder =
            target.text.ends_with(['/', '\\', '.']) || transfer.sources.len() > 1 || source.glob;
        // A mirror of a folder is made under the folder's name, even where the target is new.
        let goes_inside =
            transfer.is_into_folder || is_spelled_as_folder || transfer.deletes() || is_folder();
        if !goes_inside || transfer.has("--no-target-directory") || transfer.takes_contents(source)
        {
            return target.clone();
        }
        let name = path::name(remote.map_or(&source.text, |remote| &remote.path));
        source.with_text(format!("{}/{name}", target.text.trim_end_matches('/')))
    }
}
