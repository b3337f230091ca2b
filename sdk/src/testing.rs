//! A context made up by a native test.

use std::{cell::RefCell, collections::BTreeMap};

use wasm_hook_actions as actions;

use crate::{
    Action, Code, Command, Ctx, ExecError, File, FileError, GivenOption, HttpError, Invocation,
    Output, Program, Redirect, Request, Response, Word,
};

pub type Facts = RefCell<BTreeMap<String, String>>;

const HOME: &str = "/home/user";

/// Reads a line as the host does, but with no disk.
fn analyse(line: &str, dir: Option<&str>) -> actions::Analysis {
    let context = actions::Context {
        dir: dir.map(str::to_owned),
        ..actions::Context::detached("/", HOME)
    };
    actions::analyse(line, actions::Dialect::Bash, &context)
}

pub fn parse(line: &str, dir: Option<&str>) -> Result<Vec<Command>, String> {
    let analysis = analyse(line, dir);
    match &analysis.unclear {
        Some(why) => Err(why.clone()),
        None => Ok(analysis.listed().iter().map(command).collect()),
    }
}

pub fn place(line: &str, index: usize) -> Option<std::ops::Range<usize>> {
    actions::place_of(line, index, &actions::Context::detached("/", HOME))
}

pub fn resolve(dir: &str, path: &str) -> String {
    actions::path::normalize(&actions::path::join(Some(dir), path))
}

fn word(word: &actions::Word) -> Word {
    Word {
        text: word.text.clone(),
        known: word.is_known(),
        glob: word.glob,
    }
}

fn command(command: &actions::Command) -> Command {
    let redirect = |redirect: &actions::Redirect| Redirect {
        operator: redirect.operator.to_owned(),
        target: word(&redirect.target),
    };
    Command {
        program: command.program.clone(),
        words: command.words.iter().map(word).collect(),
        flags: command.arguments.flags(),
        wrappers: command.wrappers.clone(),
        env: command.env.clone(),
        redirects: command.redirects.iter().map(redirect).collect(),
        dir: command.dir.clone(),
        remote: command.remote,
        piped_from: command.piped_from.map(|index| index as u32),
        source: command.source.clone(),
    }
}

fn invocation(command: &actions::Command) -> Invocation {
    let option = |option: &actions::GivenOption| GivenOption {
        name: option.name.clone(),
        names: option.names(),
        values: actions::Word::texts(&option.values),
    };
    Invocation {
        program: command.program.clone(),
        subcommand: command.arguments.subcommand.clone(),
        options: command.arguments.options.iter().map(option).collect(),
        operands: actions::Word::texts(&command.arguments.operands),
        source: command.source.clone(),
        chain: command.chain.clone(),
    }
}

fn action(action: &actions::Action) -> Action {
    Action {
        kind: action.kind.name().to_owned(),
        target: action.target.clone(),
        is_pattern: action.is_pattern,
        is_tree: action.is_tree,
        is_remote: action.is_remote,
        command: action.command,
        details: action.all_details(),
    }
}

impl Ctx {
    /// A shell call. The line is read by the host's own parser and catalogue, but no script on disk is.
    pub fn shell(line: &str) -> Self {
        let mut ctx = Self::default()
            .with("tool", "Bash")
            .with("tool_kind", "shell")
            .with("command", line);
        let analysis = analyse(line, Some(&ctx.cwd()));
        ctx.put("unclear".to_owned(), analysis.unclear.as_deref());
        for (index, command) in analysis.listed().iter().enumerate() {
            ctx.put(format!("stdin.{index}"), command.stdin.as_deref());
            for code in &command.code {
                ctx.put(format!("code.{index}.{}", code.language), Some(&code.text));
            }
        }
        ctx.commands = analysis
            .listed()
            .iter()
            .map(command)
            .collect::<Vec<_>>()
            .into();
        ctx.actions = analysis
            .actions
            .iter()
            .map(action)
            .collect::<Vec<_>>()
            .into();
        ctx.fake_invocations = analysis.commands.iter().map(invocation).collect();
        ctx
    }

    /// A call of a file tool: `read`, `write`, `edit` or `delete`.
    pub fn file(action: &str, path: &str) -> Self {
        let mut ctx = Self::default()
            .with("tool", action)
            .with("tool_kind", action);
        let absolute = ctx.resolve(path);
        ctx.actions = vec![Action {
            kind: action.to_owned(),
            target: absolute.clone(),
            ..Action::default()
        }]
        .into();
        ctx.files = vec![File {
            path: absolute,
            given: path.to_owned(),
            action: action.to_owned(),
        }]
        .into();
        ctx
    }

    /// Makes up one fact. Its name is that of the method that gives it, then `.` and the key if it takes one.
    /// There are also `utc_offset`, `file.PATH`, `http.URL` (the body), `exec.PROGRAM` (the output) and `code.INDEX.LANGUAGE`.
    ///
    /// ```
    /// # use wasm_hook_sdk::Ctx;
    /// let ctx = Ctx::shell("git push").with("git_branch", "main").with("setting.profile", "strict");
    /// assert_eq!(ctx.git_branch().as_deref(), Some("main"));
    /// assert_eq!(ctx.setting("profile").as_deref(), Some("strict"));
    /// ```
    pub fn with(self, name: &str, value: impl ToString) -> Self {
        self.put(name.to_owned(), Some(&value.to_string()));
        self
    }

    pub(crate) fn fact(&self, name: &str) -> Option<String> {
        self.fake.borrow().get(name).cloned()
    }

    pub(crate) fn lines(&self, name: &str) -> Vec<String> {
        self.fact(name)
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn number(&self, name: &str) -> i64 {
        self.fact(name)
            .map_or(0, |number| number.parse().expect("a made-up number"))
    }

    pub(crate) fn put(&self, name: String, value: Option<&str>) {
        match value {
            Some(value) => self.fake.borrow_mut().insert(name, value.to_owned()),
            None => self.fake.borrow_mut().remove(&name),
        };
    }

    fn facts_under(&self, prefix: &str) -> Vec<(String, String)> {
        self.fake
            .borrow()
            .iter()
            .filter_map(|(name, value)| {
                Some((name.strip_prefix(prefix)?.to_owned(), value.clone()))
            })
            .collect()
    }

    pub(crate) fn fake_code(&self, index: usize) -> Vec<Code> {
        self.facts_under(&format!("code.{index}."))
            .into_iter()
            .map(|(language, text)| Code { language, text })
            .collect()
    }

    pub(crate) fn fake_names(&self, folder: &str) -> Result<Vec<String>, FileError> {
        let inside = self.facts_under(&if folder == "." {
            "file.".to_owned()
        } else {
            format!("file.{folder}/")
        });
        let mut names: Vec<String> = inside
            .iter()
            .filter_map(|(path, _)| path.split('/').next().map(str::to_owned))
            .collect();
        names.dedup();
        if names.is_empty() {
            Err(FileError::NotFound)
        } else {
            Ok(names)
        }
    }

    pub(crate) fn fake_write(&self, path: &str, contents: &[u8]) -> Result<(), FileError> {
        self.put(
            format!("file.{path}"),
            Some(&String::from_utf8_lossy(contents)),
        );
        Ok(())
    }

    pub(crate) fn fake_response(&self, request: &Request) -> Result<Response, HttpError> {
        let body = self
            .fact(&format!("http.{}", request.url))
            .ok_or(HttpError::Timeout)?;
        Ok(Response {
            status: 200,
            headers: Vec::new(),
            body: body.into_bytes(),
        })
    }

    pub(crate) fn fake_output(&self, program: &Program) -> Result<Output, ExecError> {
        let stdout = self
            .fact(&format!("exec.{}", program.program))
            .ok_or(ExecError::NotFound)?;
        Ok(Output {
            code: Some(0),
            stdout: stdout.into_bytes(),
            stderr: Vec::new(),
        })
    }
}
