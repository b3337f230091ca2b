//! Ways of using a secret file that give nothing away and lose nothing.

use std::{cell::OnceCell, collections::BTreeSet, ptr};

use wasm_hook_sdk::Command;

use crate::{call::Call, place::Place, table::listed};

/// Each is worked out for the whole line, the first time that a secret file comes up.
pub struct Excuses<'a> {
    call: &'a Call<'a>,
    loaded: OnceCell<BTreeSet<*const Command>>,
    tested_names: OnceCell<BTreeSet<&'a str>>,
}

impl<'a> Excuses<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self {
            call,
            loaded: OnceCell::new(),
            tested_names: OnceCell::new(),
        }
    }

    /// Whether the line looks for the file, as it does before a copy that only makes a missing one.
    pub fn is_tested_for(&self, place: &Place) -> bool {
        let names = || {
            let tests = self
                .call
                .commands()
                .filter(|command| listed("test [", &command.program));
            tests
                .flat_map(Command::args)
                .filter_map(|word| word.text.rsplit('/').next())
                .collect()
        };
        self.tested_names.get_or_init(names).contains(place.name())
    }

    /// Whether all that a command prints goes into variables, as in `export $(grep -v '^#' .env | xargs)`.
    pub fn is_loaded(&self, reader: &Command) -> bool {
        let commands = self.call.ctx.commands();
        // A substitution's commands come just before the command that it is part of.
        let readers = || {
            commands
                .windows(2)
                .flat_map(|pair| loaded_by(self.call, &pair[0], &pair[1]))
                .collect()
        };
        self.loaded
            .get_or_init(readers)
            .contains(&ptr::from_ref(reader))
    }
}

/// The commands of the pipeline ending in `last` that start a substitution which `loader` puts into variables.
fn loaded_by(call: &Call, last: &Command, loader: &Command) -> Vec<*const Command> {
    let loads = listed("export eval source .", &loader.program)
        || (loader.source.starts_with("env ") && loader.words.len() > 1);
    let substitution = loader.source.split_once('(').filter(|(before, inside)| {
        loads
            && before.ends_with(['$', '<'])
            && !before.contains(['\'', '\\'])
            && !inside.contains('>')
    });
    let pipeline = || std::iter::successors(Some(last), |later| call.upstream(later)).take(16);
    match substitution {
        Some((_, inside))
            if pipeline()
                .all(|step| listed("cat grep egrep sed awk cut tr xargs", &step.program)) =>
        {
            pipeline()
                .filter(|step| inside.trim_start().starts_with(&step.source))
                .map(ptr::from_ref)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Whether this is `cut -d= -f1`, however it is spelled.
pub fn lists_names(command: &Command) -> bool {
    let options = || -> String {
        let words = command
            .args()
            .iter()
            .filter(|word| word.is_option() || listed("= 1", &word.text));
        words
            .map(|word| word.text.as_str())
            .filter(|text| *text != "-s")
            .collect()
    };
    command.program == "cut" && {
        let short = options()
            .replace("--delimiter==", "-d=")
            .replace("--fields=", "-f");
        listed(
            "-d=-f1 -f1-d=",
            &short.replace("--delimiter", "-d").replace("--fields", "-f"),
        )
    }
}
