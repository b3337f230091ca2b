//! The HTTP server: loopback only, one thread per connection.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    sync::{Condvar, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::Resident;
use crate::{
    agents::{self, Hint, MAX_PAYLOAD, registration::PROJECT_HEADER},
    disk::{self, Sync},
    home::Home,
    os, runtime, text,
};

const DEFAULT_PORT: u16 = 47816;
const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD: u64 = 16 << 10;
/// For a request to arrive in full, and for a connection to stay idle.
const PATIENCE: Duration = Duration::from_secs(30);

/// What the server and the registrations must agree on.
#[derive(Serialize, Deserialize)]
pub struct Endpoint {
    pub port: u16,
    pub token: String,
}

impl Endpoint {
    /// The stored endpoint, or a new one, moved to `port` if that is given. It is not saved.
    pub fn load(home: &Home, port: Option<u16>) -> Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| anyhow::anyhow!("there is no source of randomness: {error}"))?;
        let stored = disk::load_json(&home.path().join("serve.json"))?
            .unwrap_or(Self { port: DEFAULT_PORT, token: text::sha256(secret) });
        Ok(Self { port: port.unwrap_or(stored.port), ..stored })
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        disk::save_json(&home.path().join("serve.json"), self, Sync::Wait)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn bind(&mut self) -> Result<TcpListener> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port));
        let listener = listener
            .with_context(|| format!("cannot listen on port {}; is `wasm-hook serve` running already?", self.port))?;
        self.port = listener.local_addr()?.port();
        Ok(listener)
    }
}

/// A fixed number of places, each held until its guard is dropped.
struct Places(Mutex<usize>, Condvar);

struct Place<'a>(&'a Places);

impl Places {
    fn new(count: usize) -> Self {
        Self(count.into(), Condvar::new())
    }

    fn take(&self, wait: Duration) -> Option<Place<'_>> {
        let free = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut free, _) =
            self.1.wait_timeout_while(free, wait, |free| *free == 0).unwrap_or_else(PoisonError::into_inner);
        *free = free.checked_sub(1)?;
        Some(Place(self))
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut free = self.0.0.lock().unwrap_or_else(PoisonError::into_inner);
        *free += 1;
        self.0.1.notify_one();
    }
}

struct Server<'a> {
    resident: &'a Resident,
    authorization: String,
    calls: Places,
}

pub fn run(resident: &Resident, listener: &TcpListener, token: &str) {
    let server =
        Server { resident, authorization: format!("Bearer {token}"), calls: Places::new(runtime::POOL_SLOTS as usize) };
    let (server, connections) = (&server, Places::new(MAX_CONNECTIONS));
    thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            match connections.take(Duration::ZERO) {
                Some(place) => drop(
                    thread::Builder::new()
                        .stack_size(8 << 20)
                        .spawn_scoped(scope, move || (server.converse(&stream), place).0),
                ),
                None => drop(send(&stream, "503 Service Unavailable", "", "there are too many connections")),
            }
        }
    });
}

/// Reads from a client that has until a fixed time, however it spaces its bytes.
struct Timed<'a>(&'a TcpStream, Instant);

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.1 { Err(io::ErrorKind::TimedOut.into()) } else { self.0.read(buffer) }
    }
}

fn send(mut stream: &TcpStream, status: &str, headers: &str, body: &str) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

impl Server<'_> {
    fn converse(&self, stream: &TcpStream) -> io::Result<()> {
        os::shield_from_ticks();
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut reader = BufReader::new(Timed(stream, Instant::now()));
        loop {
            reader.get_mut().1 = Instant::now() + PATIENCE;
            let (mut head, mut limited) = (Vec::with_capacity(512), reader.by_ref().take(MAX_HEAD));
            while !head.ends_with(b"\r\n\r\n") {
                if limited.read_until(b'\n', &mut head)? == 0 {
                    return Ok(());
                }
            }
            let request = match self.admit(&head) {
                Ok(request) => request,
                Err((status, why)) => return send(stream, status, "Connection: close\r\n", why),
            };
            if request.waits_for_go_ahead {
                (&mut &*stream).write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
            }
            let mut payload = Vec::with_capacity(request.length.min(1 << 16) as usize);
            reader.by_ref().take(request.length).read_to_end(&mut payload)?;
            let Some(_place) = self.calls.take(PATIENCE) else {
                return send(stream, "503 Service Unavailable", "", "there are too many calls");
            };
            self.resident.handle(payload, &request.hint, &self.resident.options, |response| {
                let (reply, body) =
                    (&response.reply, Some(response.reply.stdout.as_str()).filter(|body| !body.is_empty()));
                // A deny that only an exit code can carry must not look like success.
                let status = if reply.code != 0 && body.is_none() { "400 Bad Request" } else { "200 OK" };
                let headers = format!("Content-Type: application/json\r\nX-Exit-Code: {}\r\n", reply.code);
                send(stream, status, &headers, body.unwrap_or(if reply.code == 0 { "{}" } else { &reply.stderr }))
            })?;
            if request.is_last {
                return Ok(());
            }
        }
    }

    fn admit(&self, head: &[u8]) -> Result<Request, (&'static str, &'static str)> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).map_err(|_| ("400 Bad Request", "that is not HTTP"))?;
        let header = |name: &str| {
            request
                .headers
                .iter()
                .find(|header| header.name.eq_ignore_ascii_case(name))
                .map(|header| String::from_utf8_lossy(header.value))
        };
        let is_local =
            header("host").is_some_and(|host| matches!(host.split(':').next(), Some("127.0.0.1" | "localhost")));
        if header("origin").is_some() || header("sec-fetch-site").is_some() || !is_local {
            return Err(("403 Forbidden", "browsers may not call this server"));
        }
        if !bool::from(header("authorization").unwrap_or_default().as_bytes().ct_eq(self.authorization.as_bytes())) {
            return Err(("401 Unauthorized", "send `Authorization: Bearer` and the token in `serve.json`"));
        }
        let agent = match request.path.unwrap_or_default().trim_end_matches('/') {
            _ if request.method != Some("POST") => return Err(("405 Method Not Allowed", "post a hook payload")),
            "" | "/wasm-hook" => None,
            path => Some(
                path.strip_prefix("/wasm-hook/")
                    .and_then(|name| agents::named(name).ok())
                    .ok_or(("404 Not Found", "post to `/wasm-hook/PLATFORM`"))?,
            ),
        };
        let length = header("content-length")
            .and_then(|length| length.parse().ok())
            .filter(|_| header("transfer-encoding").is_none());
        let length: u64 = length.ok_or(("411 Length Required", "send a `Content-Length`"))?;
        if length > MAX_PAYLOAD.0 {
            return Err(("413 Content Too Large", "the payload is larger than the limit"));
        }
        let project =
            header(PROJECT_HEADER).map(|path| std::path::PathBuf::from(&*path)).filter(|path| path.is_absolute());
        Ok(Request {
            hint: Hint { agent, event: None, detached: true, project },
            length,
            waits_for_go_ahead: header("expect").is_some(),
            is_last: request.version == Some(0)
                || header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close")),
        })
    }
}

struct Request {
    hint: Hint,
    length: u64,
    waits_for_go_ahead: bool,
    is_last: bool,
}
