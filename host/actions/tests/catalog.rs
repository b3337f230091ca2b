//! Every example in the catalogue, as it is written and respelled.

use std::{fs, path::Path};

use wasm_hook_actions::{
    Action, Analysis, Command, Context, Dialect, GivenOption, Kind, analyse,
    catalog::format::{self, Arity, Program, Syntax},
};

fn programs() -> Vec<Program> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("catalog");
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let parse = |path: &Path| {
        format::parse(
            path.file_stem().unwrap().to_str().unwrap(),
            &fs::read_to_string(path).unwrap(),
        )
    };
    paths.iter().map(|path| parse(path).unwrap()).collect()
}

fn read(line: &str) -> Analysis {
    analyse(line, Dialect::Bash, &Context::detached("/p", "/h"))
}

/// The command that the line starts with, which may be a wrapper.
fn outermost(analysis: &Analysis) -> &Command {
    analysis
        .commands
        .iter()
        .find(|command| command.wrappers.is_empty())
        .unwrap()
}

#[test]
fn each_example_comes_to_its_own_form_and_does_what_that_says() {
    let mut wrong = Vec::new();
    for program in programs() {
        for (index, form) in program.forms.iter().enumerate() {
            for example in &form.examples {
                let analysis = read(example);
                let command = outermost(&analysis);
                let is_done =
                    |kind: Kind| analysis.actions.iter().any(|action| action.kind == kind);
                // An effect on an option's value needs that option.
                let mut certain = form.does.iter().filter(|effect| {
                    effect.option.is_none() && effect.with.is_empty() && effect.without.is_empty()
                });
                let starts_another = analysis.commands.len() > 1;
                if command.arguments.form != Some(index)
                    || !certain.all(|effect| is_done(effect.action))
                    || (form.runs.is_some() && !starts_another)
                {
                    wrong.push(format!(
                        "`{example}` is form {:?}, not {index}: {:?}",
                        command.arguments.form,
                        outline(&analysis.actions)
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_form_that_can_lose_something_has_an_example() {
    let is_mild = |kind: Kind| {
        matches!(
            kind,
            Kind::Opaque | Kind::Connect | Kind::GitChange | Kind::CloudChange
        )
    };
    for program in programs() {
        for form in program.forms.iter().filter(|form| form.examples.is_empty()) {
            assert!(
                form.does.iter().all(|effect| is_mild(effect.action)),
                "{} {}",
                program.name,
                form.command
            );
        }
    }
}

/// What matters of some actions. Which unknown program runs is left out, since a wrapper may be one.
fn outline(actions: &[Action]) -> Vec<String> {
    let known = actions.iter().filter(|action| action.kind != Kind::Opaque);
    known
        .map(|action| {
            format!(
                "{} {} {} {:?} {:?}",
                action.kind.name(),
                action.target,
                action.is_tree,
                action.how,
                action.path()
            )
        })
        .collect()
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// One option in some other spelling, and whether it is a lone letter.
fn respell_option(
    rng: &mut fastrand::Rng,
    program: &Program,
    option: &GivenOption,
) -> (Vec<String>, bool) {
    let arity = option
        .spec
        .as_ref()
        .map_or(Arity::Flag, |spec| spec.arity());
    let mut name = rng.choice(option.names()).unwrap();
    // A name that two options share is only the catalogue's word for what they have in common.
    let specs = || {
        program
            .options
            .iter()
            .chain(program.forms.iter().flat_map(|form| &form.options))
    };
    if specs().filter(|spec| spec.is_named(&name)).count() > 1 {
        name = option.name.clone();
    }
    if program.abbreviates_options
        && option.spec.is_some()
        && name.len() > 5
        && name.starts_with("--")
        && rng.bool()
    {
        let start = name[..name.len() - 1].to_owned();
        if specs()
            .flat_map(|spec| spec.names())
            .all(|other| other == name || !other.starts_with(&start))
        {
            name = start;
        }
    }
    let is_letter = name.len() == 2
        && name.starts_with('-')
        && matches!(program.syntax, Syntax::Gnu | Syntax::Tar);
    let joiner = match program.syntax {
        _ if is_letter => Some(""),
        Syntax::Powershell => Some(":"),
        Syntax::Slash => None,
        _ => Some("="),
    };
    let values: Vec<String> = option
        .values
        .iter()
        .map(|value| value.text.clone())
        .collect();
    let must_attach = arity != Arity::One || program.syntax == Syntax::Assignments;
    match (values.as_slice(), joiner) {
        ([value], Some(joiner))
            if !matches!(arity, Arity::Many | Arity::Rest) && (must_attach || rng.bool()) =>
        {
            (vec![format!("{name}{joiner}{value}")], false)
        }
        _ => (
            [vec![name], values.clone()].concat(),
            is_letter && values.is_empty() && arity == Arity::Flag,
        ),
    }
}

/// The same command with other names, values attached or apart, clusters, another order and a wrapper.
fn respell(rng: &mut fastrand::Rng, program: &Program, command: &Command) -> String {
    let arguments = &command.arguments;
    let form = &program.forms[arguments.form.unwrap()];
    let is_global = |option: &GivenOption| {
        !form.command.is_empty()
            && option.spec.as_ref().is_some_and(|spec| {
                program
                    .options
                    .iter()
                    .any(|own| own.as_str() == spec.as_str())
            })
    };
    let takes_rest = |option: &GivenOption| {
        option
            .spec
            .as_ref()
            .is_some_and(|spec| matches!(spec.arity(), Arity::Many | Arity::Rest))
    };
    let mut options: Vec<&GivenOption> = arguments.options.iter().collect();
    rng.shuffle(&mut options);

    let (mut before, mut after, mut last) = (Vec::new(), Vec::new(), Vec::new());
    let mut ends_in_letter = false;
    for option in options {
        let (words, is_letter) = respell_option(rng, program, option);
        if takes_rest(option) {
            last.extend(words);
        } else if is_global(option) {
            before.extend(words);
        } else if form.own_operands().is_none()
            && form.code.is_none()
            && program.syntax != Syntax::Tar
            && rng.u8(..3) == 0
        {
            last.splice(..0, words);
        } else {
            match after.last_mut() {
                Some(cluster) if ends_in_letter && is_letter && rng.bool() => {
                    *cluster = format!("{cluster}{}", &words[0][1..])
                }
                _ => after.extend(words),
            }
            ends_in_letter = is_letter;
        }
    }
    let operands = arguments
        .operands
        .iter()
        .map(|word| word.text.clone())
        .collect();
    let words = [
        vec![command.words[0].text.clone()],
        before,
        arguments.subcommand.clone(),
        after,
        operands,
        last,
    ]
    .concat();
    let line = words
        .iter()
        .map(|word| quote(word))
        .collect::<Vec<_>>()
        .join(" ");
    match rng.u8(..6) {
        0 => format!("sudo -u me {line}"),
        1 => format!("timeout --signal=KILL 5 nice -n5 {line}"),
        2 => format!("bash -lc {}", quote(&line)),
        _ => line,
    }
}

#[test]
fn a_respelled_example_has_the_same_actions() {
    let mut rng = fastrand::Rng::with_seed(15);
    let mut wrong = Vec::new();
    // The order of `find`'s words is its meaning, and the words after `--` are another program's.
    for program in programs().iter().filter(|program| program.name != "find") {
        for example in program
            .forms
            .iter()
            .flat_map(|form| &form.examples)
            .filter(|example| !example.contains(" -- "))
        {
            let original = read(example);
            let mut lines = (0..20).map(|_| respell(&mut rng, program, outermost(&original)));
            wrong.extend(
                lines
                    .find(|line| outline(&read(line).actions) != outline(&original.actions))
                    .map(|line| format!("{example}  as  {line}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_flaw_is_placed_by_line_and_column() {
    for (text, expected) in [
        (
            "options = [\"-f\"]\n[[form]]\nwith = [\"--force\"]",
            "3:9: `--force` is not among the `options`",
        ),
        (
            "[[form]]\ndoes = [{ action = \"explode\" }]",
            "2:20: unknown variant `explode`",
        ),
        (
            "[[form]]\n[[form]]\ncommand = 'drop'",
            "3:11: `drop` is never reached",
        ),
        ("\noption = []", "2:1: unknown field `option`"),
        ("options = [\"force\"]", "1:12: `force` is not an option"),
        (
            "[[form]]\ndoes = [{ action = \"delete\" }]",
            "2:20: `delete` needs",
        ),
    ] {
        let flaw = format::parse("tool", text).unwrap_err().to_string();
        assert!(flaw.starts_with(expected), "{flaw}");
    }
}

#[test]
fn a_call_is_read_only_only_if_every_part_is_known_to_be() {
    let reading = [
        "git -C web log --oneline | head -5",
        "sed -n 1,9p a",
        "gh pr view 7",
        "psql -c 'SELECT count(*) FROM t'",
        "docker --help",
    ];
    let others = [
        "git diff --output=a",
        "git -c core.pager=tool log",
        "PAGER=tool git log",
        "sed -n 'w a' b",
        "awk '{ print > \"a\" }' b",
        "sort -o a b",
        "find . -fprint a",
        "./ls",
        "ls > a",
        "go run . --help",
        "rtk test npm test",
        "docker --unheard-of rm info",
        "gh api -f a=b repos/a/b/issues",
        "psql -c 'SELECT pg_terminate_backend(1)'",
    ];
    for line in reading {
        assert!(read(line).is_read_only(), "{line}");
    }
    for line in others {
        assert!(!read(line).is_read_only(), "{line}");
    }
}

#[test]
fn bsd_options_hide_no_target() {
    for (line, kind, target) in [
        ("sed -i '' s/a/b/ notes", Kind::Edit, "/p/notes"),
        ("sed -i .bak -E s/a/b/ notes", Kind::Edit, "/p/notes"),
        ("sed -I '' s/a/b/ notes", Kind::Edit, "/p/notes"),
        ("rm -dRPx old", Kind::Delete, "/p/old"),
        ("find -E -x old -delete", Kind::Delete, "/p/old"),
        ("find -d old -delete", Kind::Delete, "/p/old"),
        ("find -f old -delete", Kind::Delete, "/p/old"),
        ("echo old | xargs -J % rm -r %", Kind::Delete, "/p/old"),
        ("cp -cpX a notes", Kind::Write, "/p/notes"),
        ("mv -hv a notes", Kind::Move, "/p/a"),
        ("ln -shf a notes", Kind::Write, "/p/notes"),
        ("chmod -RH 777 old", Kind::Chmod, "/p/old"),
        ("env -P /bin rm notes", Kind::Delete, "/p/notes"),
        ("base64 -D -i a -o notes", Kind::Write, "/p/notes"),
        ("script -q /dev/null rm notes", Kind::Delete, "/p/notes"),
    ] {
        let actions = read(line).actions;
        let is_found = |action: &Action| action.kind == kind && action.target.starts_with(target);
        assert!(actions.iter().any(is_found), "{line}: {actions:?}");
    }
}
