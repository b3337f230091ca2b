//! The grammars of PowerShell and cmd, and how a line gets from one program to the next on Windows.
//!
//! There, a program gets one string and splits it itself. PowerShell takes no backslash for an escape, and neither
//! does cmd. So `cmd /c "rd /s /q \"old\""` reaches cmd as `rd /s /q \ old\`, which empties the drive.

mod cmd;
pub mod powershell;

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    Kind, Word,
    catalog::format::Language,
    walk::{Invocation, Printed, Walker},
    word::has_wildcard,
};

impl Walker {
    /// Reads `cmd /c LINE`.
    pub fn run_cmd(&mut self, invocation: &Invocation) -> Printed {
        let words: Vec<Word> = invocation.arguments.values("/c").cloned().collect();
        if words.is_empty() {
            self.run_unknown_input(invocation, Language::Cmd);
            return None;
        }
        let mut line = command_line(&words);
        // If the line starts with a quote, cmd drops that and the last one.
        if let Some((before, after)) = line
            .strip_prefix('"')
            .and_then(|rest| rest.rsplit_once('"'))
        {
            line = format!("{before}{after}");
        }
        self.run_text(invocation, Language::Cmd, &Word::literal(line), &[])
    }

    /// Reads `Start-Process PROGRAM -ArgumentList …`, which joins the list into one command line.
    pub fn start_process(&mut self, invocation: &Invocation) {
        let arguments = &invocation.arguments;
        let words = arguments.values("-filepath").chain(&arguments.operands);
        let words: Vec<Word> = words
            .chain(arguments.values("-argumentlist"))
            .cloned()
            .collect();
        let Some((program, rest)) = words.split_first() else {
            return;
        };
        self.has_background |= !arguments.has("-wait");
        let line = format!(
            "{} {}",
            command_line(std::slice::from_ref(program)),
            Word::join(rest, " ").text
        );
        self.subshell(|walker| {
            walker.scope.set_dir(invocation.dir.clone());
            walker.run_text(invocation, Language::Cmd, &Word::literal(line), &[])
        });
    }

    /// Reads `pwsh -Command LINE` and its other forms.
    pub fn run_powershell(&mut self, invocation: &Invocation) -> Printed {
        let arguments = &invocation.arguments;
        let mut words: Vec<Word> = arguments.values("-command").cloned().collect();
        let mut file: Vec<Word> = arguments.values("-file").cloned().collect();
        match arguments.operands.first() {
            Some(first) if first.text.to_lowercase().ends_with(".ps1") => {
                file = arguments.operands.clone()
            }
            _ => words.extend_from_slice(&arguments.operands),
        }
        if let Some(encoded) = arguments.value("-encodedcommand") {
            let Some(text) = decode(&encoded.text) else {
                self.act_on(invocation, Kind::ShellRunDecoded, &invocation.name);
                return None;
            };
            words = vec![Word::literal(text)];
        }
        if let Some((script, rest)) = file.split_first() {
            if !self.run_file(invocation, Language::Powershell, script, rest) {
                self.act_on(invocation, Kind::Opaque, &script.text);
            }
            return None;
        }
        words.retain(|word| word.text != "-");
        let line = match (words.as_slice(), &invocation.call.input.text) {
            ([], Some(input)) => Word::clone(input),
            ([], None) => {
                self.run_unknown_input(invocation, Language::Powershell);
                return None;
            }
            ([only], _) => only.clone(),
            _ => Word::literal(command_line(&words)),
        };
        self.run_text(invocation, Language::Powershell, &line, &[])
    }

    /// The value of an environment variable, whose name is in lower case.
    fn windows_variable(&self, name: &str) -> Vec<Word> {
        if let Some(value) = self.scope.get(name) {
            return value.to_vec();
        }
        let home = || self.scope.word("HOME").text;
        let text = match name {
            "home" | "userprofile" | "homepath" => home(),
            "appdata" => home() + "/AppData/Roaming",
            "localappdata" => home() + "/AppData/Local",
            "username" => self.scope.word("USER").text,
            "pwd" | "cd" => self.scope.word("PWD").text,
            "temp" | "tmp" => self.scope.word("TMPDIR").text,
            "windir" | "systemroot" => r"C:\Windows".to_owned(),
            "programfiles" => r"C:\Program Files".to_owned(),
            "programdata" => r"C:\ProgramData".to_owned(),
            "systemdrive" | "homedrive" => "C:".to_owned(),
            "true" | "false" | "null" => name.to_owned(),
            _ => return vec![Word::unknown(name)],
        };
        vec![Word::literal(text)]
    }
}

/// The one string that a program is given for these words. Only those with spaces get quotes.
fn command_line(words: &[Word]) -> String {
    let quoted = |word: &Word| {
        if word.text.contains(' ') {
            format!("\"{}\"", word.text)
        } else {
            word.text.clone()
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Cmdlets and cmd's own commands match wildcards whether or not they are quoted.
fn live(text: String) -> Word {
    Word {
        glob: has_wildcard(&text),
        text,
    }
}

fn decode(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    Some(String::from_utf16le_lossy(&bytes))
}
