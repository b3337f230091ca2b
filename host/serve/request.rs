//! Reads one HTTP request: its head, who may send it, and its body.

use std::{
    borrow::Cow,
    io::{self, BufRead, Read},
    path::PathBuf,
};

use subtle::ConstantTimeEq;

use crate::agents::{self, Agent, Hint, MAX_PAYLOAD, registration::PROJECT_HEADER};

const MAX_HEAD: u64 = 16 << 10;

/// An HTTP status, and the reason for it.
pub struct Rejection {
    pub status: &'static str,
    pub reason: &'static str,
}

const fn rejection(status: &'static str, reason: &'static str) -> Rejection {
    Rejection { status, reason }
}

const TOO_LARGE: Rejection = rejection(
    "413 Content Too Large",
    "the payload is larger than the limit",
);
const CUT_OFF: Rejection = rejection("400 Bad Request", "the body is cut off or damaged");

/// A request from the holder of the token.
pub struct Request {
    pub hint: Hint,
    /// `None` for a chunked body.
    length: Option<u64>,
    pub expects_continue: bool,
    /// Whether the connection ends after the reply.
    pub is_last: bool,
}

/// The lines up to an empty one; `None` if the connection ends first, or they pass the limit.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut head = Vec::with_capacity(512);
    let mut limited = reader.take(MAX_HEAD);
    while !head.ends_with(b"\r\n\r\n") {
        if limited.read_until(b'\n', &mut head)? == 0 {
            return Ok(None);
        }
    }
    Ok(Some(head))
}

impl Request {
    /// Accepts the head of a request that is local, has the token and posts a payload.
    pub fn admit(head: &[u8], token: &str) -> Result<Self, Rejection> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        request
            .parse(head)
            .map_err(|_| rejection("400 Bad Request", "that is not HTTP"))?;
        check_sender(&request, token)?;
        if request.method != Some("POST") {
            return Err(rejection("405 Method Not Allowed", "post a hook payload"));
        }
        let agent = agent_at(request.path.unwrap_or_default())?;
        let length = body_length(&request)?;
        let header = |name| header(&request, name);
        let project = header(PROJECT_HEADER)
            .map(|path| PathBuf::from(&*path))
            .filter(|path| path.is_absolute());
        let asks_to_close =
            header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"));
        Ok(Self {
            hint: Hint {
                agent,
                event: None,
                detached: true,
                project,
            },
            length,
            expects_continue: header("expect").is_some(),
            is_last: request.version == Some(0) || asks_to_close,
        })
    }

    pub fn read_body(&self, reader: &mut impl BufRead) -> Result<Vec<u8>, Rejection> {
        let mut body = Vec::with_capacity(8 << 10);
        if let Some(length) = self.length {
            reader
                .take(length)
                .read_to_end(&mut body)
                .map_err(|_| CUT_OFF)?;
            return Ok(body);
        }
        loop {
            let Ok(httparse::Status::Complete((_, size))) =
                httparse::parse_chunk_size(&read_line(reader)?)
            else {
                return Err(CUT_OFF);
            };
            if size == 0 {
                break;
            }
            if size > MAX_PAYLOAD.0 - body.len() as u64 {
                return Err(TOO_LARGE);
            }
            reader
                .take(size)
                .read_to_end(&mut body)
                .map_err(|_| CUT_OFF)?;
            if read_line(reader)? != b"\r\n" {
                return Err(CUT_OFF);
            }
        }
        // Trailers end with an empty line.
        while read_line(reader)? != b"\r\n" {}
        Ok(body)
    }
}

fn header<'a>(request: &httparse::Request<'_, 'a>, name: &str) -> Option<Cow<'a, str>> {
    let found = request
        .headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case(name))?;
    Some(String::from_utf8_lossy(found.value))
}

fn check_sender(request: &httparse::Request, token: &str) -> Result<(), Rejection> {
    let header = |name| header(request, name);
    let is_local = header("host")
        .is_some_and(|host| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost")));
    if header("origin").is_some() || header("sec-fetch-site").is_some() || !is_local {
        return Err(rejection(
            "403 Forbidden",
            "browsers may not call this server",
        ));
    }
    if !has_token(&header("authorization").unwrap_or_default(), token) {
        return Err(rejection(
            "401 Unauthorized",
            "send `Authorization: Bearer` and the token in `serve.json`",
        ));
    }
    Ok(())
}

/// The agent that the path names, if it names one.
fn agent_at(path: &str) -> Result<Option<&'static Agent>, Rejection> {
    let path = path.trim_end_matches('/');
    if matches!(path, "" | "/wasm-hook") {
        return Ok(None);
    }
    match path.strip_prefix("/wasm-hook/").map(agents::named) {
        Some(Ok(agent)) => Ok(Some(agent)),
        _ => Err(rejection("404 Not Found", "post to `/wasm-hook/PLATFORM`")),
    }
}

/// `None` for a chunked body.
fn body_length(request: &httparse::Request) -> Result<Option<u64>, Rejection> {
    let length = header(request, "content-length").and_then(|text| text.parse().ok());
    match (header(request, "transfer-encoding"), length) {
        (Some(encoding), _) if encoding.eq_ignore_ascii_case("chunked") => Ok(None),
        (None, Some(length)) if length <= MAX_PAYLOAD.0 => Ok(Some(length)),
        (None, Some(_)) => Err(TOO_LARGE),
        _ => Err(rejection(
            "411 Length Required",
            "send a `Content-Length`, or a chunked body",
        )),
    }
}

fn has_token(authorization: &str, token: &str) -> bool {
    let Some((scheme, given)) = authorization.split_once(' ') else {
        return false;
    };
    scheme.eq_ignore_ascii_case("bearer")
        && bool::from(given.trim().as_bytes().ct_eq(token.as_bytes()))
}

fn read_line(reader: &mut impl BufRead) -> Result<Vec<u8>, Rejection> {
    let mut line = Vec::new();
    reader
        .take(MAX_HEAD)
        .read_until(b'\n', &mut line)
        .map_err(|_| CUT_OFF)?;
    if line.ends_with(b"\n") {
        Ok(line)
    } else {
        Err(CUT_OFF)
    }
}
