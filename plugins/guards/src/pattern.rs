//! A small language for "this tool, used this way".
//!
//! A pattern is a list of terms, each with alternatives between `|`. Plain terms must match the
//! operands from the first on, and may have `*`; `..` skips any number of them. A term that starts
//! with `-` needs that option. `!` before a term forbids it anywhere.

use wasm_hook_sdk::{Command, Word};

use crate::table::listed;

/// Programs that only launch the tool named by their first operand.
const LAUNCHERS: &str = "php python python3 python2 py ruby node bun pnpm yarn sail symfony spring lando ddev k3s k0s microk8s minikube";

/// The tool that a command really runs, and its arguments.
pub fn tool(command: &Command) -> (&str, &[Word]) {
    let (mut program, mut args) = (command.program.as_str(), command.args());
    while let Some(at) = args
        .iter()
        .position(|word| !word.is_option())
        .filter(|_| listed(LAUNCHERS, program))
    {
        (program, args) = (
            args[at].text.rsplit('/').next().unwrap_or_default(),
            &args[at + 1..],
        );
    }
    (program, args)
}

/// Whether the command only says what it would do.
pub fn is_rehearsal(command: &Command) -> bool {
    const OPTIONS: &str = "--help --dry-run --dryrun --dryRun --what-if -whatif --pretend --preview --preview-only --no-act -help --generate-cli-skeleton";
    let says_so = |word: &Word| {
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        listed(OPTIONS, name) && !listed("false none", value)
    };
    command
        .args()
        .iter()
        .take_while(|word| word.text != "--")
        .any(says_so)
        || command.has_flag(&["-whatif"])
}

/// Whether a tool is asked for its manual. To most programs `help` is a name like any other.
pub fn asks_for_help(program: &str, args: &[Word]) -> bool {
    const WITH_HELP_SUBCOMMAND: &str = "aws gcloud az doctl hcloud linode-cli scw oci ibmcloud openstack vultr-cli civo mix rails goose \
                                        terraform tofu terragrunt";
    let (first, last) = (
        args.first().map_or("", |word| &word.text),
        args.last().map_or("", |word| &word.text),
    );
    listed("-h --version", last)
        || (first == "help" && listed(WITH_HELP_SUBCOMMAND, program))
        || (last == "help" && program == "aws")
}

pub fn fits(pattern: &str, command: &Command, args: &[Word]) -> bool {
    let has = |term: &str| {
        term.split('|')
            .any(|choice| args.iter().any(|word| is(choice, word)) || command.has_flag(&[choice]))
    };
    let mut sequence = Vec::new();
    for term in pattern.split_ascii_whitespace() {
        match term.strip_prefix('!') {
            Some(forbidden) if has(forbidden) => return false,
            None if term.starts_with('-') && !has(term) => return false,
            None if !term.starts_with('-') => sequence.push(term),
            _ => {}
        }
    }
    // Bit n is set while the first n terms can have been matched.
    let with_gaps = |reached: u32| {
        (0..sequence.len()).fold(reached, |reached, at| {
            reached | (reached >> at & u32::from(sequence[at] == "..")) << (at + 1)
        })
    };
    let (mut reached, done) = (with_gaps(1), 1 << sequence.len());
    for (at, word) in args
        .iter()
        .enumerate()
        .filter(|(_, word)| !word.is_option())
    {
        // Nothing tells an option's value from an operand, so a word after an option may be either.
        let may_be_value = at > 0 && args[at - 1].is_option() && !args[at - 1].text.contains('=');
        let steps = sequence
            .iter()
            .enumerate()
            .filter(|(step, _)| reached >> step & 1 == 1)
            .map(|(step, term)| match *term {
                ".." => 1 << step,
                _ => u32::from(term.split('|').any(|choice| is(choice, word))) << (step + 1),
            });
        reached = with_gaps(steps.fold(
            if may_be_value {
                reached
            } else {
                reached & done
            },
            |all, step| all | step,
        ));
    }
    reached & done != 0
}

fn is(choice: &str, word: &Word) -> bool {
    let text = word.text.as_str();
    match choice.split_once('*') {
        Some((start, end)) => {
            text.len() >= start.len() + end.len() && text.starts_with(start) && text.ends_with(end)
        }
        None if choice.starts_with('-') => text
            .strip_prefix(choice)
            .is_some_and(|rest| rest.is_empty() || (rest.starts_with('=') && rest != "=false")),
        None => choice.eq_ignore_ascii_case(text),
    }
}
