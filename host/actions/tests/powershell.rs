//! Our reading of PowerShell, held against PowerShell's own parser. The lines are only parsed, and never run.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use wasm_hook_actions::{Context, Dialect, analyse};

/// For each line: `null` if it does not parse, or else each command's leading words that are plain text.
const PARSE: &str = r"
using namespace System.Management.Automation.Language
foreach ($line in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $errors = $null
    $tree = [Parser]::ParseInput($line, [ref]$null, [ref]$errors)
    if ($errors) { 'null'; continue }
    $commands = @(foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
        , @(foreach ($word in $command.CommandElements) {
            if ($word -is [StringConstantExpressionAst]) { $word.Value } else { break }
        })
    })
    ConvertTo-Json -InputObject $commands -Compress -Depth 3
}";

/// Places in which a command can stand.
const FRAMES: &[&str] = &[
    "%",
    "a; %",
    "a | %",
    "% | b",
    "a && %",
    "a || %",
    "a\n%",
    "a |\n  %",
    "% # b",
    "<# a #> %",
    "(%)",
    "$x = %",
    "$x += %",
    "$x, $y = %",
    "[string]$x = %",
    "a $(%)",
    "a @(%)",
    "a (%).Name",
    "a \"$(%)\"",
    "& { % }",
    ". { % }",
    "if (%) { b }",
    "if ($a) { % }",
    "if ($a) { b } elseif ($c) { % } else { d }",
    "if ($a) { b }\nelse { % }",
    "foreach ($i in %) { b }",
    "foreach ($i in $a) { % }",
    "for ($i = 0; $i -lt 2; $i++) { % }",
    "while ($a) { % }",
    "do { % } while ($a)",
    "do { % } until ($a)",
    "switch ($a) { 1 { % } default { b } }",
    "try { % } catch { b } finally { c }",
    "try { a } catch [IO.IOException] { % }",
    "function f { % }; f",
    "function f($a) { % }; f 1",
    "a | ForEach-Object { % }",
    "a | Where-Object { % }",
    "$h = @{ k = % }",
    "$x = $a ? (%) : 1",
    "$x = $a ?? (%)",
    "% 2>&1",
    "% > $null",
    "% *> log",
    "$null = %",
    "[void](%)",
    "return %",
    "trap { % }",
    "% &",
    "a @\"\n$(%)\n\"@",
    "a @'\n'\n'@; %",
    "$x.Run((%))",
    "-not (%)",
    "begin { % }",
    ":outer while ($a) { % }",
    "a\r\n%\r\n",
];

const COMMANDS: &[&str] = &[
    "tool one two",
    "tool 'a b' \"c d\"",
    "tool 'it''s' \"a\"\"b\"",
    "tool a`'b `\n next",
    "tool \"a`tb`$c\"",
    "tool C:\\a\\b .\\c",
    "tool ‘a b’ “c d”",
    "& 'tool' one",
    "& \"C:\\Program Files\\tool.exe\" one",
    "to`ol one",
    "tool \"Ann’s notes\"",
    "tool a#b a=b a:b",
    "tool a'b c'd",
    "tool \"`u{41}\"",
];

#[test]
#[ignore = "needs pwsh"]
fn each_command_that_powershell_finds_is_found_with_the_same_words() {
    let fill = |frame: &'static &str| COMMANDS.iter().map(|command| frame.replace('%', command));
    let lines: Vec<String> = FRAMES.iter().flat_map(fill).collect();
    let home = std::env::temp_dir().join(format!("pwsh-{}", std::process::id()));
    let mut pwsh = Command::new("pwsh")
        .args(["-NoProfile", "-NonInteractive", "-Command", PARSE])
        .envs([
            ("HOME", home.as_os_str()),
            ("POWERSHELL_TELEMETRY_OPTOUT", "1".as_ref()),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let input = serde_json::to_vec(&lines).unwrap();
    pwsh.stdin.take().unwrap().write_all(&input).unwrap();
    let output = String::from_utf8(pwsh.wait_with_output().unwrap().stdout).unwrap();
    let _ = std::fs::remove_dir_all(home);
    assert_eq!(output.lines().count(), lines.len());

    let (mut compared, mut wrong) = (0, Vec::new());
    for (line, theirs) in lines.iter().zip(output.lines()) {
        let theirs: Option<Vec<Vec<String>>> = serde_json::from_str(theirs).unwrap();
        let analysis = analyse(
            line,
            Dialect::PowerShell,
            &Context::detached("C:/p", "C:/h"),
        );
        for words in theirs
            .iter()
            .flatten()
            .filter(|words| words.first().is_some_and(|name| name.contains("tool")))
        {
            let has_them = |command: &wasm_hook_actions::Command| {
                let ours: Vec<String> = command
                    .words
                    .iter()
                    .map(|word| word.text.replace('\\', "/"))
                    .collect();
                ours.starts_with(&Vec::from_iter(
                    words.iter().map(|word| word.replace('\\', "/")),
                ))
            };
            compared += 1;
            if !analysis.commands.iter().any(has_them) {
                wrong.push(format!("{line:?}: {words:?}, {:?}", analysis.unclear));
            }
        }
    }
    assert!(compared > 600, "{compared}");
    assert!(
        wrong.is_empty(),
        "{} of {compared}:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}
