//! Chooses the proxy for a request from the environment.
//!
//! ureq's own choice puts `all_proxy` first and ignores the URL's scheme.

use std::env;

use ureq::Proxy;
use url::Url;

/// The proxy for a URL, if one is set. A value that cannot be used is an error, as going direct could leak the request.
pub fn for_url(url: &Url) -> Result<Option<Proxy>, ureq::Error> {
    let names = match url.scheme() {
        "https" => ["https_proxy", "all_proxy", "http_proxy"],
        _ => ["http_proxy", "all_proxy", "https_proxy"],
    };
    let Some(address) = names.into_iter().find_map(variable) else {
        return Ok(None);
    };
    let parsed = Proxy::new(&address)?;
    // Only the builder takes exceptions.
    let mut proxy = Proxy::builder(parsed.protocol())
        .host(parsed.host())
        .port(parsed.port());
    if let Some(name) = parsed.username() {
        proxy = proxy.username(name);
    }
    if let Some(password) = parsed.password() {
        proxy = proxy.password(password);
    }
    for host in variable("no_proxy").unwrap_or_default().split(',') {
        proxy = proxy.no_proxy(host.trim());
    }
    proxy.build().map(Some)
}

/// A variable by its name in lower case, or else in upper case.
fn variable(name: &str) -> Option<String> {
    let value = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    value(name).or_else(|| value(&name.to_uppercase()))
}
