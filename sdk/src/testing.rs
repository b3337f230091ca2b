//! A context made up by a native test.

use std::{cell::RefCell, collections::BTreeMap};

use crate::{
    Code, Command, Ctx, ExecError, File, FileError, HttpError, Output, Program, Request, Response,
    Word,
};

pub type Facts = RefCell<BTreeMap<String, String>>;

/// Only the host has the shell model, so this takes each line or `&&` part for one command of plain words.
pub fn commands(text: &str, dir: Option<&str>) -> Vec<Command> {
    let command = |source: &str| {
        let words: Vec<Word> = source
            .split_whitespace()
            .map(|text| Word {
                text: text.to_owned(),
                known: true,
                glob: text.contains('*'),
            })
            .collect();
        let flags = words
            .iter()
            .filter_map(|word| word.text.strip_prefix('-'))
            .flat_map(|name| match name.starts_with('-') {
                true => vec![format!("-{}", name.split('=').next().unwrap_or(name))],
                false => name.chars().map(|letter| format!("-{letter}")).collect(),
            });
        Some(Command {
            program: words.first()?.text.rsplit('/').next()?.to_lowercase(),
            flags: flags.collect(),
            words,
            wrappers: Vec::new(),
            env: Vec::new(),
            redirects: Vec::new(),
            dir: dir.map(str::to_owned),
            remote: false,
            piped_from: None,
            source: source.trim().to_owned(),
        })
    };
    text.lines()
        .flat_map(|line| line.split("&&"))
        .filter_map(command)
        .collect()
}

impl Ctx {
    /// A shell call. The line is only split at `&&` and white space; `wasm-hook check` tests against the real parser.
    pub fn shell(line: &str) -> Self {
        let ctx = Self::default()
            .with("tool", "Bash")
            .with("tool_kind", "shell")
            .with("command", line);
        Self {
            commands: commands(line, Some(&ctx.cwd())).into(),
            ..ctx
        }
    }

    /// A call of a file tool: `read`, `write`, `edit` or `delete`.
    pub fn file(action: &str, path: &str) -> Self {
        let ctx = Self::default()
            .with("tool", action)
            .with("tool_kind", action);
        let absolute = if path.starts_with('/') {
            path.to_owned()
        } else {
            format!("{}/{path}", ctx.cwd())
        };
        Self {
            files: vec![File {
                path: absolute,
                given: path.to_owned(),
                action: action.to_owned(),
            }]
            .into(),
            ..ctx
        }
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
