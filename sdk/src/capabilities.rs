//! The store, and what needs a grant. A refusal never comes back as an error: it ends the rule.

#[cfg(target_family = "wasm")]
use crate::bindings::wasm_hook::rule::{env, exec, files, http, store};
use crate::{
    Ctx, ExecError, FileError, HttpError, Output, Program, Request, Response, Scope, either,
};

impl Ctx {
    /// A value from the rule's private store. The store stays locked until the rule returns.
    pub fn get(&self, scope: Scope, key: &str) -> Option<String> {
        either!(
            store::get(scope, key),
            self.fact(&format!("{scope:?}.{key}"))
        )
    }

    /// Stores a value, or with `None` removes it.
    pub fn set(&self, scope: Scope, key: &str, value: Option<&str>) {
        either!(
            store::set(scope, key, value),
            self.put(format!("{scope:?}.{key}"), value)
        )
    }

    /// Adds to a counter in the store, and returns its new value.
    ///
    /// ```
    /// # use wasm_hook_sdk::{Ctx, Scope};
    /// let ctx = Ctx::default();
    /// ctx.add(Scope::Conversation, "pushes", 1);
    /// assert_eq!(ctx.add(Scope::Conversation, "pushes", 1), 2);
    /// ```
    pub fn add(&self, scope: Scope, key: &str, amount: i64) -> i64 {
        let total = self
            .get(scope, key)
            .and_then(|count| count.parse::<i64>().ok())
            .unwrap_or(0)
            .saturating_add(amount);
        self.set(scope, key, Some(&total.to_string()));
        total
    }

    /// An environment variable. Needs an `env` grant.
    pub fn env(&self, name: &str) -> Option<String> {
        either!(env::get(name), self.fact(&format!("env.{name}")))
    }

    /// Whether the grants cover reading this path, for a rule that would rather skip it than end.
    pub fn may_read(&self, path: &str) -> bool {
        either!(
            files::may_read(path),
            self.fact(&format!("may_read.{path}"))
                .is_none_or(|value| value == "true")
        )
    }

    /// Whether a file or folder exists. Needs a `read` grant; relative paths start at the project's root.
    pub fn exists(&self, path: &str) -> bool {
        either!(
            files::exists(path),
            self.read(path).is_ok() || self.list(path).is_ok()
        )
    }

    /// What a path becomes as each symbolic link in it is followed, in turn; none if it has no link. Needs the `links` grant.
    pub fn follow_links(&self, path: &str) -> Vec<String> {
        either!(
            files::follow_links(path),
            self.fact(&format!("link.{path}")).into_iter().collect()
        )
    }

    /// A file's bytes. Needs a `read` grant.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        either!(
            files::read(path),
            self.fact(&format!("file.{path}"))
                .map(String::into_bytes)
                .ok_or(FileError::NotFound)
        )
    }

    /// A file's text without any byte-order mark; `None` if there is no such file. Needs a `read` grant.
    ///
    /// ```
    /// # use wasm_hook_sdk::Ctx;
    /// let ctx = Ctx::default().with("file..env", "MODE=dev");
    /// assert_eq!(ctx.read_text(".env"), Ok(Some("MODE=dev".to_owned())));
    /// assert_eq!(ctx.read_text("other"), Ok(None));
    /// ```
    pub fn read_text(&self, path: &str) -> Result<Option<String>, FileError> {
        match self.read(path) {
            Err(FileError::NotFound) => Ok(None),
            bytes => Ok(Some(
                String::from_utf8_lossy(&bytes?)
                    .trim_start_matches('\u{feff}')
                    .to_owned(),
            )),
        }
    }

    /// The names in a folder, sorted. Needs a `read` grant.
    pub fn list(&self, path: &str) -> Result<Vec<String>, FileError> {
        either!(files::list(path), self.fake_names(path))
    }

    /// Replaces a file in one step. Needs a `write` grant.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> Result<(), FileError> {
        either!(
            files::write(path, contents.as_ref()),
            self.fake_write(path, contents.as_ref())
        )
    }

    /// Sends a request. Needs an `http` grant.
    pub fn send(&self, request: &Request) -> Result<Response, HttpError> {
        either!(http::send(request), self.fake_response(request))
    }

    /// Runs a program, without a shell. Needs an `exec` grant.
    pub fn run(&self, program: &Program) -> Result<Output, ExecError> {
        either!(exec::run(program), self.fake_output(program))
    }
}

impl Request {
    /// A request with no headers and no body.
    pub fn new(method: &str, url: &str) -> Self {
        Self {
            method: method.to_owned(),
            url: url.to_owned(),
            headers: Vec::new(),
            body: Vec::new(),
            timeout_ms: None,
        }
    }

    /// A `GET` request.
    pub fn get(url: &str) -> Self {
        Self::new("GET", url)
    }

    /// A `POST` request with a JSON body.
    pub fn post_json(url: &str, json: impl Into<Vec<u8>>) -> Self {
        Self {
            body: json.into(),
            ..Self::new("POST", url)
        }
        .header("content-type", "application/json")
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets how long to wait for the response.
    pub fn timeout_ms(self, milliseconds: u32) -> Self {
        Self {
            timeout_ms: Some(milliseconds),
            ..self
        }
    }
}

impl Response {
    /// Whether the status is in the 200s.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body, with any invalid UTF-8 replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// A header, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }
}

impl Program {
    /// A program with no arguments, which runs in the project's root.
    pub fn new(program: &str) -> Self {
        Self {
            program: program.to_owned(),
            args: Vec::new(),
            cwd: None,
            env: Vec::new(),
            input: Vec::new(),
            timeout_ms: None,
        }
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets how long it may run.
    pub fn timeout_ms(self, milliseconds: u32) -> Self {
        Self {
            timeout_ms: Some(milliseconds),
            ..self
        }
    }
}

impl Output {
    /// Whether it exited with code 0.
    pub fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    /// Its standard output.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}
