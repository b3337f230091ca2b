//! What may be downloaded, and whether it is what was expected.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::{
    capabilities::{Refusal, http},
    rules::source::MAX_COMPONENT,
};

const TIMEOUT: Duration = Duration::from_secs(300);

/// The body at a URL; `None` if the server has none.
pub fn get(url: &str) -> Result<Option<Vec<u8>>> {
    let response = request(url, Vec::new())?;
    match response.status {
        200 => Ok(Some(response.body)),
        404 => Ok(None),
        status => bail!("cannot download `{url}`: the server answered {status}"),
    }
}

/// Plain HTTP is only for a download that stays on this machine.
pub fn request(url: &str, headers: Vec<(String, String)>) -> Result<http::Response> {
    let request = http::Request {
        method: "GET".to_owned(),
        url: url.to_owned(),
        headers,
        ..http::Request::default()
    };
    let starts_local = Url::parse(url).is_ok_and(|url| http::is_local(&url));
    let admit = |url: &Url| {
        if url.scheme() == "https" || (starts_local && http::is_local(url)) {
            Ok(http::Reach::Any)
        } else {
            Err(Refusal::always(format!("use `{url}`, which is not HTTPS")))
        }
    };
    let failed = || format!("cannot download `{url}`");
    let admitted = http::fetch(request, Instant::now() + TIMEOUT, MAX_COMPONENT, admit)
        .with_context(failed)?;
    admitted.with_context(failed)
}

/// Fails unless the two SHA-256 digests are the same.
pub fn verify(what: &str, expected: &str, actual: &str) -> Result<()> {
    let expected = expected.trim_start_matches("sha256:");
    ensure!(
        expected.eq_ignore_ascii_case(actual),
        "{what} is not the one that was expected, so nothing was installed\n  expected {expected}\n  found    {actual}"
    );
    Ok(())
}
