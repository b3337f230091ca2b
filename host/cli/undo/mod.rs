//! `wasm-hook undo`

mod diff;
mod show;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};

use super::{
    ExitStatus,
    terminal::{confirm, out},
};
use crate::{
    home::Home,
    manage::{self, undo as find},
    text,
    undo::{
        history::{History, Plan},
        restore,
        store::Store,
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Show the latest calls, and what each changed
    #[arg(long, conflicts_with_all = ["dry_run", "yes"])]
    list: bool,
    /// How many calls to list
    #[arg(
        short = 'n',
        long,
        default_value_t = 20,
        value_name = "N",
        requires = "list"
    )]
    tail: usize,
    /// Show what would be restored, line by line, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// The project [default: the one around the current folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// The call to undo [default: the latest that did damage], and then the only paths to restore
    #[arg(value_name = "ID|PATH")]
    words: Vec<PathBuf>,
}

pub fn run(home: &Home, args: &Args) -> Result<ExitStatus> {
    let store = Store::of(home);
    let first = args.words.first().and_then(|word| word.to_str());
    let filed = first.and_then(|word| store.find(word));
    if let Some(id) = first.filter(|word| filed.is_none() && manage::log::find(home, word).is_ok())
    {
        bail!(
            "nothing is kept for the call `{id}`: it changed nothing, was refused, or has expired\nhint: `wasm-hook undo --list` shows what can be undone"
        );
    }
    let words = &args.words[usize::from(filed.is_some())..];
    let mut paths = words
        .iter()
        .map(|word| find::resolve(word))
        .collect::<Result<Vec<_>>>()?;
    // A link may be named for itself, or for what it leads to.
    paths.extend(
        paths
            .iter()
            .filter_map(|path| crate::system::disk::canonical(path.as_ref()).ok())
            .collect::<Vec<_>>(),
    );
    let folder = match &filed {
        Some(filed) => filed.path.with_file_name(""),
        None => find::folder_around(&store, args.project.as_deref())?,
    };

    let history = History::load(&store, &folder);
    for error in &history.unreadable {
        eprintln!("warning: {}", text::printable(&format!("{error:#}")));
    }
    let position = filed
        .map(|filed| {
            history
                .position(&filed.id)
                .context("that checkpoint cannot be read")
        })
        .transpose()?;
    if args.list {
        show::timeline(&history, position, &paths, args.tail);
        return Ok(ExitStatus::Success);
    }
    let plan = match position {
        Some(position) => Some(history.plan(position, &paths)?),
        None => history.latest_plan(&paths)?,
    };
    let Some(plan) = plan.filter(|plan| !plan.is_empty() || !plan.beyond.is_empty()) else {
        if let Some(word) = words.first().filter(|_| position.is_none()) {
            bail!(
                "no saved call has the id `{0}`, or has changed `{0}`\nhint: `wasm-hook undo --list` shows what can be undone",
                word.display()
            );
        }
        out!("There is nothing to undo: all that was saved is as it was.");
        return Ok(ExitStatus::success_if(history.unreadable.is_empty()));
    };
    show::plan(&history, &plan, args.dry_run);
    if args.words.is_empty() {
        show::earlier_losses(&history, &plan);
    }
    if args.dry_run {
        diff::print(&history, &plan);
        return Ok(ExitStatus::Success);
    } else if plan.is_empty() {
        bail!("none of it can be restored");
    }
    confirm("\nRestore?", args.yes)?;
    carry_out(&history, &plan)
}

fn carry_out(history: &History, plan: &Plan) -> Result<ExitStatus> {
    let call = find::restoring(plan.call());
    let id = call.id.clone();
    let mut progress = Progress::new(plan.steps.len());
    let failures = restore::run(&history.reader, plan, call, |done| progress.show(done))?;
    progress.clear();
    for (what, error) in &failures {
        eprintln!(
            "error: cannot restore `{}`: {}",
            text::one_line(what, 300),
            text::printable(&format!("{error:#}"))
        );
    }
    let total = plan.steps.len() + plan.refs.len();
    let restored = total.saturating_sub(failures.len());
    let is_whole = failures.is_empty() && !history.has_lost_work(plan);
    // Taking a restore back deletes no branch or stash.
    let way_back = if plan.steps.is_empty() {
        String::new()
    } else {
        format!(" `wasm-hook undo {id}` takes this back.")
    };
    if is_whole {
        out!("\nRestored.{way_back}");
    } else if restored > 0 {
        out!(
            "\nRestored {restored} of {}.{way_back}",
            total + plan.beyond.len()
        );
    }
    Ok(ExitStatus::success_if(is_whole))
}

/// Says how far a restore has come, once it has taken long enough for a person to wonder.
struct Progress {
    total: usize,
    next: Instant,
    is_terminal: bool,
}

impl Progress {
    fn new(total: usize) -> Self {
        Self {
            total,
            next: Instant::now() + Duration::from_millis(500),
            is_terminal: io::stderr().is_terminal(),
        }
    }

    fn show(&mut self, done: usize) {
        if Instant::now() < self.next {
            return;
        }
        let (end, pause) = if self.is_terminal {
            ('\r', 100)
        } else {
            ('\n', 2000)
        };
        eprint!("Restoring: {done} of {}{end}", self.total);
        self.next = Instant::now() + Duration::from_millis(pause);
    }

    fn clear(&self) {
        if self.is_terminal {
            eprint!("{:40}\r", "");
        }
    }
}
