//! A Windows Forms dialog, through the PowerShell that every Windows has. Its texts come from the environment.

use std::{env, path::Path, process::Command};

use super::{Dialog, Question};
use crate::text::messages;

const SCRIPT: &str = "Add-Type -AssemblyName System.Windows.Forms; \
    function Make($kind, $fields) { New-Object ('System.Windows.Forms.' + $kind) -Property $fields }; \
    $form = Make Form @{Text=$env:ASK_TITLE; Width=640; Height=400; TopMost=$true; StartPosition='CenterScreen'}; \
    $body = Make TextBox @{Text=$env:ASK_BODY; Multiline=$true; ReadOnly=$true; ScrollBars='Vertical'; Dock='Fill'; TabStop=$false}; \
    $clock = Make Label @{Dock='Bottom'}; \
    $deny = Make Button @{Text=$env:ASK_DENY; DialogResult='Cancel'; Dock='Bottom'; TabIndex=0}; \
    $allow = Make Button @{Text=$env:ASK_ALLOW; DialogResult='Yes'; Dock='Bottom'; TabIndex=1}; \
    $form.Controls.AddRange(@($body, $clock, $allow, $deny)); $form.AcceptButton = $deny; $form.CancelButton = $deny; \
    $end = (Get-Date).AddSeconds($env:ASK_SECONDS); $timer = Make Timer @{Interval=250; Enabled=$true}; \
    $timer.Add_Tick({ $clock.Text = $env:ASK_CLOCK -f [int]($end - (Get-Date)).TotalSeconds }); \
    if ($form.ShowDialog() -eq 'Yes') { 'allow' }";

pub(super) fn dialog(question: &Question, _: &Path) -> Option<Dialog> {
    let system = env::var_os("SystemRoot").filter(|_| env::var_os("SSH_CONNECTION").is_none())?;
    let mut command =
        Command::new(Path::new(&system).join(r"System32\WindowsPowerShell\v1.0\powershell.exe"));
    command.args(["-NoProfile", "-NonInteractive", "-Command", SCRIPT]);
    command
        .env("ASK_TITLE", &question.title)
        .env("ASK_BODY", question.body.replace('\n', "\r\n"));
    command
        .env("ASK_DENY", messages::deny())
        .env("ASK_ALLOW", messages::allow());
    command
        .env("ASK_SECONDS", question.seconds.to_string())
        .env("ASK_CLOCK", messages::countdown("{0}"));
    Some(Dialog {
        command,
        approval: "allow".to_owned(),
        tick: None,
    })
}
