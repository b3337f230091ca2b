//! HTTP clients. The catalogue gives their options these names, among any others: `--request`, `--url`, `--data`
//! for a body that may be `@file`, `--data-raw` for one that may not, and `--upload-file`.

use crate::{
    Action, Kind, Word, path,
    walk::{Invocation, Walker},
};

const METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

impl Walker {
    pub(super) fn http(&mut self, invocation: &Invocation) {
        let arguments = &invocation.arguments;
        let dir = invocation.dir.as_deref();
        let mut method = arguments
            .value("--request")
            .map(|word| word.text.to_uppercase());
        let mut addresses: Vec<&Word> = arguments.values("--url").collect();
        let mut bodies: Vec<&Word> = arguments.values("--data").collect();
        for operand in &arguments.operands {
            // HTTPie takes the method and the body's fields as operands.
            if METHODS.contains(&operand.text.as_str()) {
                method = Some(operand.text.clone());
            } else if addresses.is_empty() || is_address(&operand.text) {
                addresses.push(operand);
            } else {
                bodies.push(operand);
            }
        }
        let mut files: Vec<Word> = arguments.values("--upload-file").cloned().collect();
        files.extend(bodies.iter().filter_map(|body| attached_file(body)));
        let has_body = !bodies.is_empty() || !files.is_empty() || arguments.has("--data-raw");
        let sends = has_body
            || method
                .as_ref()
                .is_some_and(|method| !METHODS[..3].contains(&method.as_str()));

        for address in addresses.into_iter().take(64) {
            if let Some(local) = address.text.strip_prefix("file://") {
                self.act(
                    invocation,
                    Action::on_path(Kind::Read, &address.with_text(local), dir),
                );
                continue;
            }
            let host = path::host(&address.text);
            self.act_on(
                invocation,
                if sends { Kind::Send } else { Kind::Connect },
                &host,
            );
            for file in files.iter().filter(|file| file.text != "-") {
                self.act(invocation, Action::sending(&host, file, dir));
            }
        }
        for body in bodies.into_iter().chain(arguments.values("--data-raw")) {
            if let Some(operation) = deleting_mutation(&body.text) {
                self.act_on(invocation, Kind::CloudDelete, operation);
            }
        }
    }
}

/// A field has `=`, `:` or `@` right after its name.
fn is_address(operand: &str) -> bool {
    let name = operand.split(['=', '@', ':']).next().unwrap_or_default();
    operand.contains("://") || (name.contains('.') && (name == operand || name.contains('/')))
}

/// The file in `@file`, `field=@file;type=x` or `field=<file`.
fn attached_file(body: &Word) -> Option<Word> {
    let (lead, file) = body.text.split_once(['@', '<'])?;
    let is_field = !lead.contains(['{', ' ', ':'])
        && lead
            .split_once('=')
            .is_none_or(|(_, value)| value.is_empty());
    is_field.then(|| body.with_text(file.split(';').next().unwrap_or(file)))
}

/// The name of a GraphQL mutation that deletes something which holds data.
fn deleting_mutation(body: &str) -> Option<&str> {
    const HOLDERS: [&str; 8] = [
        "volume",
        "database",
        "project",
        "service",
        "environment",
        "bucket",
        "cluster",
        "repository",
    ];
    let (_, selection) = body.split_once("mutation")?.1.split_once('{')?;
    let name = selection
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| word.len() > 1)?;
    let lower = name.to_lowercase();
    let object = ["delete", "destroy"]
        .iter()
        .find_map(|verb| lower.strip_prefix(verb).or(lower.strip_suffix(verb)))?;
    HOLDERS.contains(&object).then_some(name)
}
