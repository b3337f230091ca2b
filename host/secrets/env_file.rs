//! Reads lines of `NAME=value`.

/// Node's dotenv takes a lone CR for one too.
const LINE_ENDS: [char; 2] = ['\r', '\n'];

/// Each name with its value. Lines that are commented out count too, as an old key is still a key.
pub fn parse(text: &str) -> Vec<(&str, &str)> {
    let mut pairs = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let line = rest.split(LINE_ENDS).next().unwrap_or_default();
        let mut used = line.len();
        if let Some((name, value)) = line.split_once('=') {
            let is_comment = name.trim_start().starts_with('#');
            let name = name
                .trim_start_matches(['#', ' ', '\t'])
                .trim_start_matches("export ")
                .trim();
            let start = line.len() - value.trim_start().len();
            let (value, end) = value_at(if is_comment { line } else { rest }, start);
            if !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
            {
                pairs.push((name, value));
                used = used.max(end);
            }
        }
        rest = rest[used..]
            .split_once(LINE_ENDS)
            .map_or("", |(_, after)| after);
    }
    pairs
}

/// The value that starts there, and where it ends. A quoted one may go on over several lines.
fn value_at(text: &str, start: usize) -> (&str, usize) {
    let rest = &text[start..];
    if let Some(quote) = rest
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`'))
    {
        let mut closers = rest.match_indices(quote).skip(1).map(|(at, _)| at);
        if let Some(end) = closers.find(|at| quote != '"' || !rest[..*at].ends_with('\\')) {
            return (&rest[1..end], start + end);
        }
    }
    let line = rest.split(LINE_ENDS).next().unwrap_or_default();
    let comment = line
        .match_indices('#')
        .find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    (
        line[..comment.map_or(line.len(), |(at, _)| at)].trim(),
        start,
    )
}
