//! Code for the programs that data cannot describe. A form in the catalogue names its reader.

mod copy;
mod find;
pub mod git;
mod http;
mod search;
mod xargs;

use crate::{
    Action, How, Kind, Word,
    catalog::format::{Language, Reader},
    walk::{Invocation, Printed, Stream, Walker},
};

impl Walker {
    /// Adds the actions that a reader finds, and returns the command's output if that is known.
    pub fn read(&mut self, invocation: &Invocation, reader: Reader) -> Printed {
        match reader {
            Reader::Find => return self.find(invocation),
            Reader::Fd => return self.fd(invocation),
            Reader::Xargs | Reader::Parallel => return self.xargs(invocation, reader),
            Reader::Search => return self.search(invocation),
            Reader::Git => return self.git(invocation),
            Reader::Eval => return self.eval(invocation),
            Reader::Cmd => return self.run_cmd(invocation),
            Reader::Powershell => return self.run_powershell(invocation),
            Reader::Copy | Reader::Move | Reader::Link | Reader::Sync | Reader::Mirror => {
                self.copy(invocation, reader)
            }
            Reader::StartProcess => self.start_process(invocation),
            Reader::GitAlias => self.git_alias(invocation),
            Reader::Sed => self.sed(invocation),
            Reader::Http => self.http(invocation),
            Reader::Kill => self.kill(invocation),
            Reader::Source => self.source(invocation),
            Reader::PackageScript
            | Reader::PackageScripts
            | Reader::WorkspaceScripts
            | Reader::ScriptOrProgram => self.package_script(invocation, reader),
            Reader::Make => self.make(invocation),
            Reader::Just => self.just(invocation),
            Reader::Mise => self.mise(invocation),
        }
        None
    }

    fn eval(&mut self, invocation: &Invocation) -> Printed {
        let line = Word::join(invocation.call.args(), " ");
        self.act_on(invocation, Kind::ShellEval, &invocation.name);
        self.unset.is_ruled_out |= !line.is_known();
        self.expose(invocation, Language::Shell, &line);
        self.run_substituted_files(invocation, Language::Shell, &line);
        self.bash(&line.text, &Stream::default()).text
    }

    /// `source FILE`, which runs in the shell itself.
    fn source(&mut self, invocation: &Invocation) {
        let Some(file) = invocation.call.args().first() else {
            return;
        };
        let is_input = matches!(file.text.as_str(), "-" | "/dev/stdin");
        let spelled_out = if is_input {
            invocation.call.input.text.clone()
        } else {
            self.written_file(file)
        };
        if let Some(text) = spelled_out {
            self.expose(invocation, Language::Shell, &text);
            self.bash(&text.text, &Stream::default());
            return;
        }
        if is_input {
            return self.run_unknown_input(invocation, Language::Shell);
        }
        self.act(
            invocation,
            Action::on_path(Kind::Read, file, invocation.dir.as_deref()).how(How::Load),
        );
        // It may change what any later name means.
        self.unset.is_ruled_out = true;
        self.act_on(invocation, Kind::Opaque, &file.text);

        let Some(path) = self.local_path(invocation.dir.as_deref(), file) else {
            return;
        };
        // The user's own start-up files, such as `~/.nvm/nvm.sh`, are long and only set the shell up.
        let home = self.scope.word("HOME");
        if crate::path::within(&path, &home.text).is_some_and(|inner| inner.starts_with('.')) {
            return;
        }
        // Rules see the words of a script's commands, and these would be secrets.
        if crate::path::name(&path)
            .split('.')
            .any(|part| part.starts_with("env") && !path.ends_with("sh"))
        {
            return;
        }
        let Some(text) = self.read_file(&path) else {
            return;
        };
        let own_functions = (!self.is_in_script()).then(|| self.functions.clone());
        // What the file sets is unknown afterwards, so that it cannot make the rest of the line look harmless.
        self.inside(invocation, &path, |walker| {
            walker.perhaps(|walker| {
                walker.bash(&text, &Stream::default());
            });
        });
        self.scope.export("HOME", home);
        if let Some(functions) = own_functions {
            let sourced = std::mem::replace(&mut self.functions, functions);
            self.sourced_functions.extend(sourced);
        }
    }

    /// `kill`, whose `-1` is a signal in one place and every process in another.
    fn kill(&mut self, invocation: &Invocation) {
        let args = invocation.call.args();
        let signal_words = match args.first().map_or("", |word| word.text.as_str()) {
            "-0" | "-l" | "-L" => return,
            "-s" | "-n" | "--signal" => 2,
            first => usize::from(first.starts_with('-')),
        };
        for target in args
            .iter()
            .skip(signal_words)
            .filter(|word| word.text != "--")
        {
            let is_everything =
                target.text == "-1" || (target.text == "1" && !self.scope.is_remote());
            self.act_on(
                invocation,
                if is_everything {
                    Kind::ProcessKillAll
                } else {
                    Kind::ProcessKill
                },
                &target.text,
            );
        }
    }
}
