//! The grammars, as a library.

use wasm_hook_actions::{Analysis, Context, Dialect, analyse};

fn read(line: &str, dialect: Dialect) -> Analysis {
    let context = Context {
        home: Some("/h".to_owned()),
        ..wasm_hook::event::detached_context(Some("/p".to_owned()))
    };
    analyse(line, dialect, &context)
}

/// Each command's words, with its directory where that is not the first one.
fn summary(line: &str, dialect: Dialect) -> String {
    let script = read(line, dialect);
    let commands = script
        .listed()
        .iter()
        .filter(|command| !matches!(command.program.as_str(), "cd" | ""))
        .map(|command| {
            let place = match (command.remote, command.dir.as_deref()) {
                (false, Some("/p")) => String::new(),
                (remote, dir) => format!(
                    " @{}{}",
                    if remote { "remote:" } else { "" },
                    dir.unwrap_or("?")
                ),
            };
            command
                .words
                .iter()
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join("|")
                + &place
        });
    commands
        .chain(script.unclear.as_ref().map(|_| "UNCLEAR".to_owned()))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn bash_lines_come_to_these_commands() {
    for (line, expected) in [
        (r#"r\m -r"f" 'a b' $'c\x41' """#, "rm|-rf|a b|cA|"),
        ("a ~ ~/x '~' {b,c{1..2}}d", "a|/h|/h/x|~|bd|c1d|c2d"),
        ("X='1 2'; a $X \"$X\" $Y/z ${X:-no}", "a|1|2|1 2|⟨Y⟩/z|1|2"),
        ("X=1; if t; then X=2; fi; a $X", "t; a|⟨X⟩"),
        ("X=1; (X=2; cd /); X=3 b; a $X", "b; a|1"),
        (
            "X=1; export Y=2; sh -c 'a $X $Y $1' _ 3",
            "export; sh|-c|a $X $Y $1|_|3; a|⟨X⟩|2|3",
        ),
        ("cd sub && a; cd $X; b; cd /; c", "a @/p/sub; b @?; c @/"),
        ("[ -d x ] && cd x; a", "[|-d|x|]; a @?"),
        ("for d in x y; do a $d; done", "a|x; a|y"),
        ("f() { a \"$@\"; }; f 1 '2 3'", "a|1|2 3"),
        (
            "a \"$(b `c`)\" <(d) $((1 + $(e)))",
            "c; b|⟨c⟩; d; e; a|⟨b·c⟩|/dev/stdin|⟨number⟩",
        ),
        (
            "a ${X:-$(b)}; [[ -n $(c) ]]; cat <<E\n$(d)\nE",
            "b; a|⟨X⟩; c; d; cat",
        ),
        ("cat <<'E' | a && b\n$(c)\nE", "cat; a; b"),
        (
            "a \"$(cat <<'E'\n1) it's \" (\nE\n)\"",
            "cat; a|1) it's \" (",
        ),
        ("sudo -u x -- env -C /t A=1 nice -n 5 npx -y a b", "a|b @/t"),
        ("echo x y | xargs -n1 a", "echo|x|y; xargs|-n1|a; a|x|y"),
        (
            "find d -name '*.o' -exec a {} +",
            "find|d|-name|*.o|-exec|a|{}|+; a|d/**/*.o",
        ),
        (
            "ssh -p 2 box 'cd /srv; a ~'",
            "ssh|-p|2|box|cd /srv; a ~; a|~ @remote:/srv",
        ),
        (
            "kubectl -n x exec pod -c main -- a",
            "kubectl|-n|x|exec|pod|-c|main|--|a; a @remote:?",
        ),
        ("echo a > s.sh; sh s.sh", "echo|a; sh|s.sh; a"),
        ("trap 'a $T' EXIT; T=1", "trap|a $T|EXIT; a|1"),
        ("a # b\ncommand -v c", "a; command|-v|c"),
        ("x=$(case $y in a) b;; esac); c", "b; c"),
        ("a 99999999999</dev/null", "a|99999999999"),
        ("a; b 'unclosed", "UNCLEAR"),
        ("a; sh -c 'if'", "a; sh|-c|if; UNCLEAR"),
    ] {
        assert_eq!(summary(line, Dialect::Bash), expected, "{line}");
    }
}

#[test]
fn windows_lines_come_to_these_commands() {
    for (line, dialect, expected) in [
        (
            r#"$d = "$HOME\x"; ri -Recurse $d; a 'b; c' # d"#,
            Dialect::PowerShell,
            r"remove-item|-Recurse|/h\x; a|b; c",
        ),
        (
            "gci logs -Filter *.log | Remove-Item",
            Dialect::PowerShell,
            "get-childitem|logs|-Filter|*.log; Remove-Item|logs/**/*.log",
        ),
        (
            "if (Test-Path x) { a $y }",
            Dialect::PowerShell,
            "Test-Path|x; a|⟨y⟩",
        ),
        (
            r#"set D=%USERPROFILE%& if exist x rd /s "%D%\a b" ^& c"#,
            Dialect::Cmd,
            r"rd|/s|/h\a b|&|c",
        ),
        (
            "pwsh -EncodedCommand YQAgAGIA",
            Dialect::Bash,
            "pwsh|-EncodedCommand|YQAgAGIA; a|b",
        ),
    ] {
        assert_eq!(summary(line, dialect), expected, "{line}");
    }
}

#[test]
fn a_command_knows_its_flags_redirections_input_and_code() {
    let script = read(
        "echo 'drop x' | sudo psql -qt --set=a db 2>>log",
        Dialect::Bash,
    );
    let psql = &script.listed()[1];
    assert_eq!(
        (
            psql.arguments.flags().join(" "),
            psql.wrappers.join(" "),
            psql.piped_from
        ),
        ("-q -t --set".to_owned(), "sudo".to_owned(), Some(0))
    );
    assert_eq!(
        (
            psql.redirects[0].operator,
            psql.stdin.as_deref(),
            psql.code[0].language
        ),
        (">>", Some("drop x\n"), "sql")
    );
}

#[test]
fn what_is_past_a_limit_is_unclear_and_ends() {
    let nest =
        |open: &str, close: &str, depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
    for line in [
        nest("$(", ")", 100_000),
        nest("$(echo ')'; ", ")", 3000),
        nest("( ", " )", 50_000),
        nest("{ ", "; }", 50_000),
        nest("${x:-", "}", 5000),
        nest("case x in y) ", ";; esac", 24),
        nest("if a; then ", "; fi", 5000),
        nest("eval ", "", 5000),
        format!("[[ {} ]]", nest("! ", "", 100_000)),
        format!("x=a; {}", "x=$x$x; ".repeat(60)),
        format!("a {}", "{1,2}".repeat(60)),
        (0..40)
            .map(|level| format!("f{level}() {{ f{0}; f{0}; }}; ", level + 1))
            .collect::<String>()
            + "f0",
        "a".repeat(17 << 20),
    ] {
        assert!(read(&line, Dialect::Bash).unclear.is_some(), "{line:.60}");
    }
    assert!(
        read(&nest("(", ")", 100_000), Dialect::PowerShell)
            .unclear
            .is_some()
    );
}

#[test]
fn a_long_script_is_read_whole() {
    let script = read(
        &(0..2000)
            .map(|step| format!("v{step}=$(a {step}); b \"$v{step}\" | c\n"))
            .collect::<String>(),
        Dialect::Bash,
    );
    assert_eq!(
        (script.unclear.clone(), script.listed().len()),
        (None, 6000)
    );
}

#[test]
fn any_spelling_of_a_word_reads_back_as_that_word() {
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..2000 {
        let word: String = (0..rng.usize(1..8))
            .map(|_| {
                *rng.choice(&[
                    'a', 'é', ' ', '\'', '"', '$', '`', '\\', '(', ')', '{', ',', '}', '#', ';',
                    '*', '~',
                ])
                .unwrap()
            })
            .collect();
        let spell = |c: char| match rng.u8(..4) {
            0 if c != '\'' => format!("'{c}'"),
            1 => format!("\"{}{c}\"", if "\"$`\\".contains(c) { "\\" } else { "" }),
            2 => format!("$'\\u{:04x}'", u32::from(c)),
            _ => format!("\\{c}"),
        };
        let spelling: String = word.chars().map(spell).collect();
        assert_eq!(
            summary(&format!("a {spelling}"), Dialect::Bash),
            format!("a|{word}"),
            "{spelling}"
        );
    }
}

#[test]
fn what_follows_a_heredoc_on_its_line_is_read_as_after_any_redirection() {
    let words = [
        "${D}/é",
        "\"${D} b\"",
        "$(rm x)",
        "\"$(rm 'y z')\"",
        "a$(b $(c) ${D})",
        "${E:-e}",
        "$((1+2))",
        "`rm w`",
        "plain",
        "'${D}'",
    ];
    let joints = [" ", "  ", "\t", " \\\n ", " | tee ", " && echo ", ";t "];
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..500 {
        let mut rest = String::new();
        for _ in 0..rng.usize(1..5) {
            rest += joints[rng.usize(..joints.len())];
            rest += words[rng.usize(..words.len())];
        }
        let line = format!("D=d; t <<'E'{rest}\nrm body\nE\nlast");
        let plain = format!("D=d; t <in{rest}\nlast");
        assert_eq!(
            summary(&line, Dialect::Bash),
            summary(&plain, Dialect::Bash),
            "{line}"
        );
    }
}

#[test]
fn a_heredoc_inside_a_substitution_hides_nothing() {
    assert!(summary("x=$(cat <<E | tee $(rm q)\nx\nE\n)", Dialect::Bash).contains("rm|q"));
    assert!(summary("x $(<<E $(a)\nE", Dialect::Bash).ends_with("UNCLEAR"));
    assert_eq!(
        summary(
            "# a << b\ncat <<E # c <<\nd << e\nE\n# f <<\ng",
            Dialect::Bash
        ),
        "cat; g"
    );
}

#[test]
fn zsh_and_fish_come_to_these_commands() {
    for (line, dialect, expected) in [
        (
            "a src/*.c(N) **/*(.om[1]) *.(c|h)",
            Dialect::Bash,
            "a|src/*.c|**/*|*.c|*.h",
        ),
        ("a &; b &! c &| d >! f", Dialect::Bash, "a; b; c; d"),
        ("for f (x y) a $f; b", Dialect::Bash, "a|x; a|y; b"),
        ("foreach f (x)\na $f\nend", Dialect::Bash, "a|x"),
        ("repeat 2 { a }; () { b }", Dialect::Bash, "a; b"),
        ("a =(b)", Dialect::Bash, "b; a|/dev/stdin"),
        ("a *.c(e:'b':)", Dialect::Bash, "UNCLEAR"),
        (
            "set d x; for f in 1 2; a $d/$f; end",
            Dialect::Fish,
            "export; :; a|x/1; :; a|x/2",
        ),
        (
            r"a (b 'it\'s'); and c",
            Dialect::Fish,
            "b|it's; a|⟨b·it·s⟩; :; c",
        ),
        ("if a; b", Dialect::Fish, "UNCLEAR"),
    ] {
        assert_eq!(summary(line, dialect), expected, "{line}");
    }
}

#[test]
fn powershell_is_read_whole_or_called_unclear() {
    for (line, expected) in [
        ("foreach ($d in 'x','y') { a \"$d\\z\" }", r"a|x\z; a|y\z"),
        ("function f($p) { a $p }; f x", "a|x"),
        (
            "try { a } catch [IO.IOException] { b } finally { c }",
            "a; b; c",
        ),
        (
            "$o = @{ Path = 'x'; Recurse = $true; Force = $false }; ri @o",
            "remove-item|-Path|x|-Recurse",
        ),
        (
            "$p = Join-Path $env:USERPROFILE 'x'; & a $p 2>&1 > $null",
            "Join-Path|/h|x; a|/h/x",
        ),
        ("switch ($x) { 1 { a } default { b } }", "a; b"),
        ("a @'\n) \" {\n'@ <# b #> `\n c", "a|) \" {|c"),
        ("rm -rf x", "rm|-rf|x"),
        (
            "if ($x -gt 1 -and -not (a)) { b } elseif ($y) { c } else { d }",
            "a; b; c; d",
        ),
        ("if ($x) a", "UNCLEAR"),
        ("a 'b", "UNCLEAR"),
        ("a }", "UNCLEAR"),
    ] {
        assert_eq!(summary(line, Dialect::PowerShell), expected, "{line}");
    }
}

/// What a line would delete, on a Windows machine.
fn deleted(line: &str, dialect: Dialect) -> Vec<String> {
    let actions = analyse(
        line,
        dialect,
        &Context::detached(r"D:\work\proj", r"C:\Users\me"),
    )
    .actions;
    actions
        .into_iter()
        .filter(|action| action.kind.name() == "delete")
        .map(|action| action.target)
        .collect()
}

#[test]
fn a_backslash_escapes_no_quote_on_the_way_to_cmd() {
    assert_eq!(
        deleted(r#"cmd /c "rd /s /q \"old\"""#, Dialect::PowerShell),
        ["D:/", "D:/work/proj/old"]
    );
    assert_eq!(
        deleted(r#"cmd /c rd /s /q "my old""#, Dialect::PowerShell),
        ["D:/work/proj/my old"]
    );
    assert_eq!(
        deleted(r#"cmd /c "rd /s /q `"my old`"""#, Dialect::PowerShell),
        ["D:/work/proj/my old"]
    );
}

#[test]
fn a_windows_path_keeps_its_drive() {
    assert_eq!(
        deleted(r"rm -r c:/work/proj /c/users/me /e/x ..", Dialect::Bash),
        ["C:/work/proj", "C:/users/me", "E:/x", "D:/work"]
    );
    assert_eq!(
        deleted(r"rd/s/q \x %USERPROFILE%\y", Dialect::Cmd),
        ["D:/x", "C:/Users/me/y"]
    );
}

#[test]
fn no_jumble_of_syntax_crashes_a_grammar() {
    let pieces: Vec<&str> = r#"a é rm -r git psql -c sed awk find cmd /c for in do end if foreach function set ( ) { } [ ] ; | & > < " ' ` \ $ $x %x ^ @ = , . :: * # -- ~"#.split(' ').collect();
    let mut rng = fastrand::Rng::with_seed(15);
    for _ in 0..5000 {
        let mut piece = || {
            format!(
                "{}{}",
                rng.choice(&pieces).unwrap(),
                rng.choice(["", " ", " ", "\n"]).unwrap()
            )
        };
        let line: String = (0..10).map(|_| piece()).collect();
        for dialect in [
            Dialect::Bash,
            Dialect::Fish,
            Dialect::PowerShell,
            Dialect::Cmd,
        ] {
            assert_ne!(
                read(&line, dialect).unclear.as_deref(),
                Some("it is too intricate to read"),
                "{line:?}"
            );
        }
    }
}
