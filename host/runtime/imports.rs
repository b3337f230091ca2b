//! wasm-hook's own interfaces, as thin adapters between WIT types and the rest of the host.

use std::io;

use serde_json::Value;
use wasmtime::{Result, format_err};

use super::{
    bindings::wasm_hook::rule::{ctx, env, exec, files, http, script, shell, store, sys, verdict},
    guest::{Guest, Mode},
};
use crate::{
    agents,
    capabilities::{self, Power},
    event, home, mask, repository,
    rules::Code,
    shell as model, text,
    verdict::{Citation, Effect, Objection},
};

/// Getters that each hand over one value.
macro_rules! getters {
    ($job:ident; $($name:ident($($argument:ident: $kind:ty),*) -> $result:ty = $value:expr;)*) => {$(
        fn $name(&mut self, $($argument: $kind),*) -> $result {
            let $job = &self.job;
            $value
        }
    )*};
}

impl ctx::Host for Guest {
    getters! { job;
        platform() -> String = job.event.platform.to_owned();
        event() -> String = job.event.name.clone();
        event_raw() -> Option<String> = job.event.raw_name.clone();
        mode() -> Option<String> = job.event.mode.clone();
        is_yolo() -> bool = job.event.is_yolo;
        is_repeat() -> bool = job.event.is_repeat;
        session_id() -> Option<String> = job.event.session.clone();
        transcript_path() -> Option<String> = job.event.transcript.clone();
        cwd() -> String = job.event.cwd.clone();
        project() -> String = job.event.root().to_string_lossy().into_owned();
        model() -> Option<String> = job.event.model.clone();
        effort() -> Option<String> = job.event.effort.clone();
        prompt() -> Option<String> = job.event.prompt.clone();
        tool() -> Option<String> = Some(job.event.tool.as_ref()?.name.clone());
        tool_kind() -> Option<String> = Some(job.event.tool.as_ref()?.kind.name().to_owned());
        command() -> Option<String> = job.event.command().map(str::to_owned);
        files() -> Vec<ctx::File> = job.event.files().iter().map(file).collect();
        new_content(index: u32) -> Option<String> = job.event.files().get(index as usize)?.content.clone();
        detail(name: String) -> Option<String> = job.event.tool.as_ref()?.detail(&name).map(str::to_owned);
        args() -> Option<String> = job.event.input().map(Value::to_string);
        arg(name: String) -> Option<String> = text::of_json(job.event.input()?.get(name)?);
        output() -> Option<String> = job.event.output.clone();
        raw() -> String = job.event.raw.clone();
        field(pointer: String) -> Option<String> = text::of_json(job.event.payload.pointer(&pointer)?);
        outcome() -> Option<String> = job.surroundings.outcome.clone();
    }
}

fn file(file: &event::File) -> ctx::File {
    ctx::File { path: file.path.clone(), given: file.given.clone(), action: file.action.name().to_owned() }
}

impl shell::Host for Guest {
    getters! { job;
        commands() -> Vec<shell::Command> = job.event.script().commands.iter().map(command).collect();
        stdin(index: u32) -> Option<String> = job.event.script().commands.get(index as usize)?.stdin.as_deref().map(str::to_owned);
        inline_code(index: u32) -> Vec<shell::Code> = job.event.script().commands.get(index as usize).into_iter().flat_map(code).collect();
        unclear() -> Option<String> = job.event.script().unclear.clone();
    }

    fn parse(&mut self, line: String, dir: Option<String>) -> Result<Vec<shell::Command>, String> {
        let script = model::analyse(&line, model::Dialect::Bash, event::place(dir));
        script.unclear.map_or_else(|| Ok(script.commands.iter().map(command).collect()), Err)
    }
}

fn command(command: &model::Command) -> shell::Command {
    let word = |word: &model::Word| shell::Word { text: word.text.clone(), known: word.is_known(), glob: word.glob };
    let redirect = |redirect: &model::Redirect| shell::Redirect {
        operator: redirect.operator.to_owned(),
        target: word(&redirect.target),
    };
    shell::Command {
        program: command.program.clone(),
        words: command.words.iter().map(word).collect(),
        flags: command.flags.clone(),
        wrappers: command.wrappers.clone(),
        env: command.env.clone(),
        redirects: command.redirects.iter().map(redirect).collect(),
        dir: command.dir.clone(),
        remote: command.remote,
        piped_from: command.piped_from,
        source: command.source.clone(),
    }
}

fn code(command: &model::Command) -> impl Iterator<Item = shell::Code> {
    command.code.iter().map(|code| shell::Code { language: code.language.to_owned(), text: code.text.clone() })
}

impl sys::Host for Guest {
    getters! { job;
        now() -> i64 = job.surroundings.clock.map_or_else(jiff::Timestamp::now, |(instant, _)| instant).as_millisecond();
        utc_offset(seconds: i64) -> i32 = job.surroundings.clock.map_or_else(|| system_offset(seconds), |(_, offset)| offset).seconds();
        git_root() -> Option<String> = repository::root(job.event.cwd.as_ref()).map(|root| root.to_string_lossy().into_owned());
        git_branch() -> Option<String> = repository::branch(job.event.cwd.as_ref());
        rule_name() -> String = job.rule.name.clone();
        rule_path() -> Option<String> = job.rule.path.as_ref().map(|path| path.to_string_lossy().into_owned());
        setting(name: String) -> Option<String> = text::of_json(job.rule.manifest.settings.0.get(&name)?);
        settings() -> String = Value::from(job.rule.manifest.settings.0.clone()).to_string();
    }

    fn home(&mut self) -> Option<String> {
        home::user_dir().map(|home| home.to_string_lossy().into_owned())
    }

    fn own_folder(&mut self) -> String {
        self.job.surroundings.home.path().to_string_lossy().into_owned()
    }

    fn hook_files(&mut self) -> Vec<String> {
        agents::hook_files::files()
    }

    fn hook_folders(&mut self) -> Vec<String> {
        agents::hook_files::folders()
    }

    fn host_version(&mut self) -> String {
        env!("CARGO_PKG_VERSION").to_owned()
    }

    fn log(&mut self, level: String, message: String) {
        self.job.log(&format!("{}: {}", text::clip(&level, 16), text::clip(&message, 2000)));
    }

    fn mask(&mut self, text: String, passwords: bool) -> Option<String> {
        if passwords {
            Some(mask::for_log(&text::clip(&text, 1 << 16))).filter(|masked| *masked != text)
        } else {
            mask::known_formats(&text)
        }
    }

    fn masked_output(&mut self) -> Option<String> {
        agents::output::masked(&self.job.event)
    }
}

fn system_offset(seconds: i64) -> jiff::tz::Offset {
    jiff::tz::TimeZone::system().to_offset(jiff::Timestamp::from_second(seconds).unwrap_or_default())
}

impl Guest {
    fn emit(&mut self, text: String, effect: impl FnOnce(&Self, String) -> Effect) -> Result<()> {
        self.job.charge(text.len()).map_err(wasmtime::Error::from_anyhow)?;
        self.job.effects.push(effect(self, text));
        Ok(())
    }
}

impl verdict::Host for Guest {
    fn deny(&mut self, reason: String) -> Result<()> {
        self.emit(reason, |guest, reason| Effect::Deny(guest.job.objection(reason)))
    }

    fn ask(
        &mut self,
        reason: String,
        title: Option<String>,
        dialog: Option<bool>,
        timeout_seconds: Option<u32>,
    ) -> Result<()> {
        let (title, timeout_seconds) =
            (title.map(|title| text::one_line(&title, 200)), timeout_seconds.filter(|seconds| *seconds > 0));
        self.emit(reason, |guest, reason| {
            Effect::Ask(Objection { title, dialog, timeout_seconds, ..guest.job.objection(reason) })
        })
    }

    fn cite(&mut self, check: String, command: Option<String>, path: Option<String>) -> Result<()> {
        let command = command.map(|source| self.job.event.script().with_input(source));
        let size = [Some(&check), command.as_ref(), path.as_ref()].into_iter().flatten().map(String::len).sum();
        self.job.charge(size).map_err(wasmtime::Error::from_anyhow)?;
        if let Some(Effect::Deny(objection) | Effect::Ask(objection)) = self.job.effects.last_mut() {
            objection.citation = Citation { check: Some(check), command, path };
        }
        Ok(())
    }

    fn allow(&mut self) -> Result<()> {
        self.job.require(Power::Allow)?;
        self.emit(String::new(), |_, _| Effect::Allow)
    }

    fn inject(&mut self, text: String) -> Result<()> {
        self.emit(text, |_, text| Effect::Inject(text))
    }

    fn notice(&mut self, text: String) -> Result<()> {
        self.emit(text, |_, text| Effect::Notice(text))
    }

    fn rewrite(&mut self, changes: String) -> Result<()> {
        self.job.require(Power::Rewrite)?;
        let object =
            serde_json::from_str(&changes).map_err(|error| format_err!("its rewrite is not a JSON object: {error}"))?;
        self.emit(changes, |_, _| Effect::Rewrite(object))
    }

    fn replace_output(&mut self, text: String) -> Result<()> {
        self.job.is_masking = true;
        self.job.require(Power::ReplaceOutput)?;
        self.emit(text, |_, text| Effect::ReplaceOutput(text))
    }

    fn keep_going(&mut self, reason: String) -> Result<()> {
        self.emit(reason, |_, reason| Effect::KeepGoing(reason))
    }

    fn stop(&mut self, reason: String) -> Result<()> {
        self.emit(reason, |_, reason| Effect::Stop(reason))
    }
}

impl Guest {
    fn conversation(&self, scope: store::Scope) -> Option<String> {
        let event = &self.job.event;
        (scope == store::Scope::Conversation)
            .then(|| format!("{}/{}", event.platform, event.session.as_deref().unwrap_or_default()))
    }
}

impl store::Host for Guest {
    fn get(&mut self, scope: store::Scope, key: String) -> Result<Option<String>> {
        let conversation = self.conversation(scope);
        self.job
            .store()
            .and_then(|store| store.get(conversation.as_deref(), &key))
            .map_err(wasmtime::Error::from_anyhow)
    }

    fn set(&mut self, scope: store::Scope, key: String, value: Option<String>) -> Result<()> {
        let conversation = self.conversation(scope);
        self.job
            .store()
            .and_then(|store| store.set(conversation.as_deref(), key, value))
            .map_err(wasmtime::Error::from_anyhow)
    }
}

fn file_error(error: io::Error) -> files::Error {
    if error.kind() == io::ErrorKind::NotFound {
        files::Error::NotFound
    } else {
        files::Error::Other(error.to_string())
    }
}

impl files::Host for Guest {
    getters! { job;
        may_read(path: String) -> Result<bool> = Ok(job.site().may_read(&job.rule.manifest.grant.read, &path));
        exists(path: String) -> Result<bool> = Ok(job.site().exists(&job.rule.manifest.grant.read, &path)?);
        read(path: String) -> Result<Result<Vec<u8>, files::Error>> = Ok(job.site().read(&job.rule.manifest.grant.read, &path)?.map_err(file_error));
        list(path: String) -> Result<Result<Vec<String>, files::Error>> = Ok(job.site().list(&job.rule.manifest.grant.read, &path)?.map_err(file_error));
    }

    fn follow_links(&mut self, path: String) -> Result<Vec<String>> {
        capabilities::links::require(self.job.rule.manifest.grant.links)?;
        let hops = self.job.surroundings.links.follow(&self.job.site().absolute(&path));
        Ok(hops.iter().map(|hop| hop.to_string_lossy().into_owned()).collect())
    }

    fn write(&mut self, path: String, contents: Vec<u8>) -> Result<Result<(), files::Error>> {
        self.job.allow_side_effect()?;
        Ok(self.job.site().write(&self.job.rule.manifest.grant.write, &path, &contents)?.map_err(file_error))
    }
}

impl http::Host for Guest {
    fn send(&mut self, request: http::Request) -> Result<Result<http::Response, http::Error>> {
        self.job.allow_side_effect()?;
        let http::Request { method, url, headers, body, timeout_ms } = request;
        let (request, expiry) = (
            capabilities::http::Request { method, url, headers, body },
            capabilities::expiry(timeout_ms, self.job.deadline),
        );
        Ok(match capabilities::http::send(&self.job.rule.manifest.grant.http, request, expiry)? {
            Ok(capabilities::http::Response { status, headers, body }) => Ok(http::Response { status, headers, body }),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(http::Error::Timeout),
            Err(error) => Err(http::Error::Other(error.to_string())),
        })
    }
}

impl exec::Host for Guest {
    fn run(&mut self, request: exec::Request) -> Result<Result<exec::Output, exec::Error>> {
        self.job.allow_side_effect()?;
        let exec::Request { program, args, cwd, env, input, timeout_ms } = request;
        let (request, expiry) = (
            capabilities::exec::Request { program, args, cwd, env, input },
            capabilities::expiry(timeout_ms, self.job.deadline),
        );
        Ok(match capabilities::exec::run(&self.job.rule.manifest.grant, self.job.event.root(), request, expiry)? {
            Ok(capabilities::exec::Output { code, stdout, stderr }) => Ok(exec::Output { code, stdout, stderr }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(exec::Error::NotFound),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(exec::Error::Timeout),
            Err(error) => Err(exec::Error::Other(error.to_string())),
        })
    }
}

impl env::Host for Guest {
    fn get(&mut self, name: String) -> Result<Option<String>> {
        capabilities::env::require(&self.job.rule.manifest.grant.env, &name)?;
        Ok(self.job.surroundings.variable(&name))
    }
}

impl script::Host for Guest {
    fn source(&mut self) -> String {
        if let Ok(Code::Script(source)) = &self.job.rule.code { source.clone() } else { String::new() }
    }

    fn only_parse(&mut self) -> bool {
        self.job.surroundings.mode == Mode::Parse
    }
}
