//! A tool call as all guards see it, and how they object to it.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use wasm_hook_paths::place::{Place, within};
use wasm_hook_sdk::{Action, Ctx, Invocation, Verdict};

use crate::{checks::Check, links::Links};

const MAX_QUOTED: usize = 120;

pub struct Call<'a> {
    pub ctx: &'a Ctx,
    pub home: String,
    pub project: String,
    pub links: Links<'a>,
    work_tree: OnceCell<Option<String>>,
    /// The command that was last asked for, with its index. One command may have thousands of actions.
    latest: RefCell<Option<(usize, Rc<Invocation>)>>,
}

/// An action on a file, at one of the places that it reaches.
pub struct Access<'a> {
    pub action: &'a Action,
    pub place: Place,
    /// The place as written, if a symbolic link leads from there to this one.
    pub through: Option<Place>,
}

impl Access<'_> {
    pub fn kind(&self) -> &str {
        &self.action.kind
    }
}

impl<'a> Call<'a> {
    pub fn new(ctx: &'a Ctx) -> Self {
        let project = ctx.resolve(&ctx.project());
        let home = ctx
            .home()
            .map_or_else(|| "/".to_owned(), |home| ctx.resolve(&home));
        let links = Links::new(ctx, [project.clone(), home.clone()]);
        Self {
            ctx,
            home,
            project,
            links,
            work_tree: OnceCell::new(),
            latest: RefCell::default(),
        }
    }

    /// The root of the repository around the working directory. Finding it reads the disk, and most calls never ask.
    pub fn work_tree(&self) -> Option<&str> {
        self.work_tree
            .get_or_init(|| self.ctx.git_root().map(|root| self.ctx.resolve(&root)))
            .as_deref()
    }

    /// An action's file as it is written, and then wherever links lead from there.
    pub fn accesses<'b>(&self, action: &'b Action) -> Vec<Access<'b>> {
        let Some(path) = action.path() else {
            return Vec::new();
        };
        let written = Place {
            path: path.to_owned(),
            is_pattern: action.is_pattern,
            is_remote: action.is_remote,
        };
        let mut accesses = vec![Access {
            action,
            place: written.clone(),
            through: None,
        }];
        for path in self.links.follow(action, &written) {
            accesses.push(Access {
                action,
                place: Place {
                    path,
                    ..written.clone()
                },
                through: Some(written.clone()),
            });
        }
        accesses
    }

    /// The command that an action comes from.
    pub fn origin(&self, action: &Action) -> Option<Rc<Invocation>> {
        let index = action.command?;
        let mut latest = self.latest.borrow_mut();
        if latest.as_ref().is_none_or(|(known, _)| *known != index) {
            *latest = Some((index, Rc::new(self.ctx.invocation(index)?)));
        }
        latest.as_ref().map(|(_, command)| command.clone())
    }

    /// Whether an action comes from a script or a task, and not from the line itself.
    pub fn is_in_script(&self, action: &Action) -> bool {
        let command = || self.origin(action);
        action.detail("in-script").is_some()
            || command().is_some_and(|command| !command.chain.is_empty())
    }

    /// Objects to an action on a file. The path is cited as the user would name it in an exception.
    pub fn object_to_access(&self, check: Check, access: &Access, particulars: &str) -> Verdict {
        let written = access.through.as_ref().unwrap_or(&access.place);
        self.objection(
            check,
            access.action,
            particulars,
            written.is_absolute().then_some(&written.path),
        )
    }

    /// Objects to an action whose target names a secret.
    pub fn object_to_secret(&self, check: Check, action: &Action) -> Verdict {
        let mut particulars = action.target.clone();
        let path = action.detail("in").map(|file| self.ctx.resolve(file));
        if let Some(path) = &path {
            particulars += &format!(", in `{}`", within(path, &self.project).unwrap_or(path));
        }
        if let Some(revision) = action.detail("revision") {
            particulars += &format!(" of commit {revision}");
        }
        self.objection(check, action, &particulars, path.as_ref())
    }

    pub fn object(&self, check: Check, action: &Action, particulars: &str) -> Verdict {
        self.objection(check, action, particulars, None)
    }

    /// A verdict with its check, how the call gets there, what would be lost, and a safer way.
    fn objection(
        &self,
        check: Check,
        action: &Action,
        particulars: &str,
        path: Option<&String>,
    ) -> Verdict {
        let command = self.origin(action);
        let mut reason = String::new();
        if let Some(command) = command.as_ref().filter(|command| !command.chain.is_empty()) {
            let later: Vec<String> = command.chain[1..]
                .iter()
                .chain([&command.source])
                .map(|step| format!("`{}`", quoted(step)))
                .collect();
            reason = format!(
                "`{}` runs {}. ",
                quoted(&command.chain[0]),
                later.join(", which runs ")
            );
        }
        reason.push_str(&format!(
            "{} {}",
            check.loss.replace("{}", particulars),
            check.instead
        ));
        let verdict = if check.denies {
            Verdict::deny(reason)
        } else {
            Verdict::ask(reason)
        };
        verdict.cite(
            check.id,
            command.as_ref().map(|command| command.source.as_str()),
            path.map(String::as_str),
        )
    }
}

/// The start of a command's first line.
pub fn quoted(source: &str) -> String {
    let line = source.lines().next().unwrap_or_default();
    let start = &line[..line.floor_char_boundary(MAX_QUOTED)];
    if start.len() < source.len() {
        format!("{start}…")
    } else {
        start.to_owned()
    }
}
