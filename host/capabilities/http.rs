//! HTTP, by scheme, host, port and path.

use std::{
    fmt, io,
    net::{IpAddr, Ipv4Addr},
    str::FromStr,
    sync::Arc,
    time::Instant,
};

use serde::{Deserialize, Serialize};
use ureq::{
    config::Config,
    http::Uri,
    tls::{RootCerts, TlsConfig},
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};
use url::{Host, Url};

use super::Refusal;
use crate::{
    system::{deadline, disk},
    text,
    text::units::{Size, stored_as_text},
};

const MAX_REPLY: Size = Size::mib(16);
const MAX_REDIRECTS: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[cfg_attr(test, schemars(inline))]
pub struct Grant {
    scheme: String,
    /// A host, `*`, or `*.` and a domain.
    host: String,
    /// `None` for any.
    port: Option<u16>,
    path: String,
}

stored_as_text!(Grant);

impl FromStr for Grant {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        let flawed = |flaw: &str| format!("`{pattern}` is not a URL pattern: {flaw}");
        let (scheme, rest) = pattern
            .split_once("://")
            .filter(|(scheme, _)| matches!(*scheme, "http" | "https"))
            .ok_or_else(|| flawed("start with `https://`"))?;
        let (authority, path) = rest
            .find('/')
            .map_or((rest, "/*"), |slash| rest.split_at(slash));
        let (authority, any_port) = authority
            .strip_suffix(":*")
            .map_or((authority, false), |host| (host, true));
        let url = Url::parse(&format!("{scheme}://{authority}{path}"))
            .map_err(|error| flawed(&error.to_string()))?;
        let host = url.host_str().unwrap_or_default();
        if host != "*" && host.strip_prefix("*.").unwrap_or(host).contains('*') {
            return Err(flawed("a host can only start with `*.`"));
        }
        if url.query().is_some() || url.fragment().is_some() || authority.contains('@') {
            return Err(flawed("leave out the query and any user name"));
        }
        Ok(Self {
            scheme: scheme.to_owned(),
            host: host.to_owned(),
            port: url.port_or_known_default().filter(|_| !any_port),
            path: url.path().to_owned(),
        })
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let port = match (self.scheme.as_str(), self.port) {
            ("https", Some(443)) | ("http", Some(80)) => String::new(),
            (_, Some(port)) => format!(":{port}"),
            (_, None) => ":*".to_owned(),
        };
        write!(f, "{}://{}{port}{}", self.scheme, self.host, self.path)
    }
}

impl Grant {
    pub fn allows(&self, url: &Url) -> bool {
        // Some servers decode these before they resolve `..`.
        let path = url.path().to_ascii_lowercase().replace("%2e", ".");
        let may_climb = ["..%2f", "%2f..", "..%5c", "%5c..", "..;"]
            .iter()
            .any(|trick| path.contains(trick));
        url.scheme() == self.scheme
            && url
                .host_str()
                .is_some_and(|host| text::wildcard(&self.host, host))
            && self
                .port
                .is_none_or(|port| url.port_or_known_default() == Some(port))
            && text::wildcard(&self.path, url.path())
            && (!may_climb || self.path == "/*")
    }
}

/// Whether an address is on the open internet, and so within a wildcard host's reach.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let reserved = matches!(
                v4.octets(),
                [0, ..]
                    | [100, 64..=127, ..]
                    | [192, 0, 0, _]
                    | [198, 18..=19, ..]
                    | [224..=255, ..]
            );
            !(reserved || v4.is_loopback() || v4.is_private() || v4.is_link_local())
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// Which addresses a host may resolve to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Any,
    Public,
}

pub fn send(
    grants: &[Grant],
    request: Request,
    expiry: Instant,
) -> Result<io::Result<Response>, Refusal> {
    if request
        .headers
        .iter()
        .any(|(name, _)| name.eq_ignore_ascii_case("host"))
    {
        return Err(Refusal::always("set the `Host` header"));
    }
    fetch(request, expiry, MAX_REPLY, |url| {
        let mut matching = grants.iter().filter(|grant| grant.allows(url)).peekable();
        matching.peek().ok_or_else(|| ungranted(url))?;
        Ok(if matching.all(|grant| grant.host.starts_with('*')) {
            Reach::Public
        } else {
            Reach::Any
        })
    })
}

/// Refuses an address that is not granted, and sends nothing.
pub fn require(grants: &[Grant], address: &str) -> Result<(), Refusal> {
    match Url::parse(address) {
        Ok(url) if !grants.iter().any(|grant| grant.allows(&url)) => Err(ungranted(&url)),
        _ => Ok(()),
    }
}

fn ungranted(url: &Url) -> Refusal {
    let address = format!("{}{}", url.origin().ascii_serialization(), url.path());
    Refusal::new(format!("call `{address}`"), "http", address.into())
}

/// Sends a request and follows redirects, putting each URL to `admit` first.
pub fn fetch(
    mut request: Request,
    expiry: Instant,
    limit: Size,
    admit: impl Fn(&Url) -> Result<Reach, Refusal>,
) -> Result<io::Result<Response>, Refusal> {
    let mut next = Url::parse(&request.url);
    for _ in 0..=MAX_REDIRECTS {
        let url = match next {
            Ok(url) => url,
            Err(error) => {
                return Ok(Err(io::Error::other(format!(
                    "the URL is not valid: {error}"
                ))));
            }
        };
        let reach = admit(&url)?;
        let hop = request.clone();
        let target = url.clone();
        let response = match deadline::run_until(expiry, 2 << 20, move || {
            exchange(hop, &target, reach, expiry, limit)
        }) {
            Some(Ok(response)) => response,
            Some(Err(ureq::Error::Other(error))) if error.is::<Refusal>() => {
                return Err(ungranted(&url));
            }
            None | Some(Err(ureq::Error::Timeout(_))) => {
                return Ok(Err(io::ErrorKind::TimedOut.into()));
            }
            Some(Err(error)) => return Ok(Err(io::Error::other(error))),
        };
        let Some(location) = redirect_location(&response) else {
            return Ok(Ok(response));
        };
        next = url.join(location);
        if response.status <= 303 && request.method != "HEAD" {
            request.method = "GET".to_owned();
            request.body = Vec::new();
        }
        // Any header could be a credential, so only these follow to another host.
        if next
            .as_ref()
            .is_ok_and(|next| next.origin() != url.origin())
        {
            request.headers.retain(|(name, _)| {
                ["accept", "content-type", "user-agent"].contains(&name.to_lowercase().as_str())
            });
        }
    }
    Ok(Err(io::Error::other(format!(
        "there were more than {MAX_REDIRECTS} redirects"
    ))))
}

/// Where the response redirects to, if it does.
fn redirect_location(response: &Response) -> Option<&str> {
    if !matches!(response.status, 301..=303 | 307 | 308) {
        return None;
    }
    let (_, location) = response
        .headers
        .iter()
        .find(|(name, _)| name == "location")?;
    Some(location)
}

pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// A client for one request, which follows no redirect and connects only within `reach`.
fn client(url: &Url, reach: Reach, expiry: Instant) -> Result<ureq::Agent, ureq::Error> {
    #[expect(
        deprecated,
        reason = "the other provider is a far larger C library, and few calls use TLS"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    // A proxy would resolve a wildcard's name out of our sight.
    let proxy = if reach == Reach::Any && !is_local(url) {
        super::proxy::for_url(url)?
    } else {
        None
    };
    let config = Config::builder()
        .max_redirects(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .user_agent(concat!("wasm-hook/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(expiry.saturating_duration_since(Instant::now())))
        .proxy(proxy)
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .unversioned_rustls_crypto_provider(provider)
                .build(),
        )
        .build();
    Ok(ureq::Agent::with_parts(
        config,
        DefaultConnector::default(),
        reach,
    ))
}

/// Sends one request, and reads its response.
fn exchange(
    request: Request,
    url: &Url,
    reach: Reach,
    expiry: Instant,
    limit: Size,
) -> Result<Response, ureq::Error> {
    let client = client(url, reach, expiry)?;
    let mut head = ureq::http::Request::builder()
        .method(request.method.to_uppercase().as_str())
        .uri(url.as_str());
    for (name, value) in &request.headers {
        head = head.header(name, value);
    }
    let response = if request.body.is_empty() {
        client.run(head.body(())?)?
    } else {
        client.run(head.body(request.body)?)?
    };

    let (head, body) = response.into_parts();
    let mut headers = Vec::new();
    for (name, value) in &head.headers {
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        headers.push((name.to_string(), value));
    }
    Ok(Response {
        status: head.status.as_u16(),
        headers,
        body: disk::read_bounded(body.into_reader(), limit)?,
    })
}

/// The addresses that are checked are the ones connected to, so a name cannot change in between.
impl Resolver for Reach {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        if *self == Self::Public && !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(ureq::Error::Other(
                Refusal::always("reach a private address").into(),
            ));
        }
        Ok(addresses)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_open_internet_is_public() {
        let private = [
            "127.0.0.1",
            "127.9.9.9",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.169.254",
            "100.64.0.1",
            "0.0.0.0",
            "255.255.255.255",
            "224.0.0.1",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "ff02::1",
            "::ffff:127.0.0.1",
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "2002:7f00:1::",
        ];
        for address in private {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        let public = [
            "203.0.114.1",
            "172.32.0.1",
            "100.128.0.1",
            "2001:db9::1",
            "::ffff:203.0.114.1",
        ];
        for address in public {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_url_matches_only_if_every_part_does() {
        let grant: Grant = "https://*.Example.com/v1/*".parse().unwrap();
        assert_eq!(grant.to_string().parse(), Ok(grant.clone()));
        let parts: [(&[&str], &[&str]); 4] = [
            (&["https://", "HTTPS://", "https://user@"], &["http://"]),
            (
                &["a.example.com", "A.b.EXAMPLE.com"],
                &[
                    "example.com",
                    "aexample.com",
                    "a.example.com.evil.test",
                    "a.example.com@evil.test",
                    "evil.test#.example.com",
                ],
            ),
            (&["", ":443"], &[":80", ":4430"]),
            (
                &["/v1/", "/v1/a/b?q=/..", "/x/../v1/a"],
                &[
                    "/",
                    "/v1",
                    "/v1/../admin",
                    "/v1/%2e%2e/admin",
                    "/v1/..%2Fadmin",
                    "/v1/..;/admin",
                    "/?/v1/",
                ],
            ),
        ];
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..5000 {
            let good: [bool; 4] = std::array::from_fn(|_| rng.u8(..4) > 0);
            let url: String = parts
                .iter()
                .zip(good)
                .map(|((fits, misfits), good)| {
                    *rng.choice(if good { *fits } else { *misfits }).unwrap()
                })
                .collect();
            assert_eq!(
                grant.allows(&url.parse().unwrap()),
                good == [true; 4],
                "{url}"
            );
        }
    }
}
