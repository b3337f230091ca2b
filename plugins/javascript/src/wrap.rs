//! A rule's file is the body of a function. This makes it one, with every line and column where it was.

/// The name under which QuickJS knows the rule's source.
pub const FILE: &str = "<rule>";

pub fn as_function(source: &str) -> String {
    let (mut body, mut exported) = (String::with_capacity(source.len()), String::new());
    for line in source.split_inclusive('\n') {
        let (indent, text) = line.split_at(line.len() - line.trim_start_matches([' ', '\t']).len());
        let after_export = after(text, "export");
        let after_default = after_export.and_then(|rest| after(rest, "default"));
        let (replacement, rest) = match (
            after_default
                .or(after_export)
                .zip(after_default.or(after_export).and_then(declared_name)),
            after_default,
        ) {
            // Declarations are hoisted, so the first line can hand them over.
            (Some((rest, name)), _) => {
                exported += &if after_default.is_some() {
                    format!("$rule$.main={name};")
                } else {
                    format!("($rule$.events??={{}}).{name}={name};")
                };
                ("", rest)
            }
            (None, Some(rest)) => (";$rule$.main=", rest),
            _ if body.is_empty() && text.starts_with("#!") => ("//", &text[2..]),
            _ => ("", text),
        };
        body.extend([
            indent,
            replacement,
            &" ".repeat(text.len() - rest.len() - replacement.len()),
            rest,
        ]);
    }
    format!("(function (ctx, sys, $rule$) {{{exported}\n{body}\n}})")
}

/// What follows a keyword and the spaces after it.
fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    text.strip_prefix(keyword)
        .filter(|rest| !rest.starts_with(is_name))
        .map(|rest| rest.trim_start_matches([' ', '\t']))
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn declared_name(text: &str) -> Option<&str> {
    after(after(text, "async").unwrap_or(text), "function")?
        .split(|c| !is_name(c))
        .next()
        .filter(|name| !name.is_empty())
}

/// `:line:column` of the innermost place in the rule that a stack trace names.
pub fn position(stack: &str) -> String {
    let place = || {
        let mut numbers = stack
            .split_once(&format!("{FILE}:"))?
            .1
            .split(|c: char| !c.is_ascii_digit());
        Some(format!(
            ":{}:{}",
            numbers
                .next()?
                .parse::<u32>()
                .ok()?
                .saturating_sub(1)
                .max(1),
            numbers.next()?
        ))
    };
    place().unwrap_or_default()
}
