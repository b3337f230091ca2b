//! The HTTP server: loopback only, one thread per connection.

use std::{
    io::{self, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{
    Resident,
    request::{self, Rejection, Request},
    slots::{Slot, Slots},
};
use crate::{
    home::{Home, fingerprint},
    runtime,
    system::{
        disk::{self, Sync},
        os,
        reply::Reply,
    },
};

const DEFAULT_PORT: u16 = 47816;
/// Connections that have shown the token.
const MAX_CONNECTIONS: usize = 256;
/// Connections that have not yet.
const MAX_STRANGERS: usize = 64;
/// How long one of those may keep its place while others wait for one.
const GRACE: Duration = Duration::from_millis(200);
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
        let stored = match disk::load_json(&home.path().join("serve.json"))? {
            Some(stored) => stored,
            None => Self {
                port: DEFAULT_PORT,
                token: fingerprint::random_key()?,
            },
        };
        Ok(Self {
            port: port.unwrap_or(stored.port),
            ..stored
        })
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        disk::save_json(&home.path().join("serve.json"), self, Sync::Wait)
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn bind(&mut self) -> Result<TcpListener> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port));
        let listener = listener.with_context(|| {
            format!(
                "cannot listen on port {}; is `wasm-hook serve` running already?",
                self.port
            )
        })?;
        self.port = listener.local_addr()?.port();
        Ok(listener)
    }
}

struct Server<'a> {
    resident: &'a Resident,
    token: &'a str,
    strangers: Slots,
    connections: Slots,
    calls: Slots,
}

/// Answers connections for as long as the process lives.
pub fn run(resident: &Resident, listener: &TcpListener, token: &str) {
    let server = &Server {
        resident,
        token,
        strangers: Slots::new(MAX_STRANGERS),
        connections: Slots::new(MAX_CONNECTIONS),
        calls: Slots::new(runtime::POOL_SLOTS as usize),
    };
    thread::scope(|scope| {
        for stream in listener.incoming().flatten() {
            let slot = server.strangers.take();
            // If no thread can start, the connection closes, and the client takes that for a failure.
            let _ = thread::Builder::new()
                .stack_size(super::STACK)
                .spawn_scoped(scope, move || server.converse(&stream, slot));
        }
    });
}

/// Reads from a client that has until a fixed time, however it spaces its bytes.
struct Client<'a> {
    stream: &'a TcpStream,
    /// When the present request was first waited for.
    since: Instant,
    /// Set until it has shown the token.
    strangers: Option<&'a Slots>,
    has_been_read: bool,
}

impl Read for Client<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // On a busy machine, a request may have waited for us rather than we for it.
            let is_in_the_way =
                self.has_been_read && self.strangers.is_some_and(Slots::are_all_taken);
            let patience = if is_in_the_way { GRACE } else { PATIENCE };
            if self.since.elapsed() > patience {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.has_been_read = true;
            match self.stream.read(buffer) {
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
                    ) => {}
                result => return result,
            }
        }
    }
}

fn send(mut stream: &TcpStream, status: &str, headers: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    let response = format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
    stream.write_all(response.as_bytes())
}

fn reject(stream: &TcpStream, rejection: &Rejection) -> io::Result<()> {
    send(
        stream,
        rejection.status,
        "Connection: close\r\n",
        rejection.reason,
    )
}

fn reject_as_busy(stream: &TcpStream, reason: &'static str) -> io::Result<()> {
    reject(
        stream,
        &Rejection {
            status: "503 Service Unavailable",
            reason,
        },
    )
}

fn send_reply(stream: &TcpStream, reply: &Reply) -> io::Result<()> {
    let headers = format!(
        "Content-Type: application/json\r\nX-Exit-Code: {}\r\n",
        reply.code
    );
    if !reply.stdout.is_empty() {
        send(stream, "200 OK", &headers, &reply.stdout)
    } else if reply.code == 0 {
        send(stream, "200 OK", &headers, "{}")
    } else {
        // A deny that only an exit code can carry must not look like success.
        send(stream, "400 Bad Request", &headers, &reply.stderr)
    }
}

impl<'a> Server<'a> {
    /// Answers the requests of one connection, which starts in a stranger's slot.
    fn converse(&'a self, mut stream: &TcpStream, mut _slot: Slot<'a>) -> io::Result<()> {
        os::shield_from_ticks();
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(GRACE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let client = Client {
            stream,
            since: Instant::now(),
            strangers: Some(&self.strangers),
            has_been_read: false,
        };
        let mut reader = BufReader::new(client);
        while let Some(head) = request::read_head(&mut reader)? {
            let request = match Request::admit(&head, self.token) {
                Ok(request) => request,
                Err(rejection) => return reject(stream, &rejection),
            };
            if reader.get_ref().strangers.is_some() {
                // It has shown the token, and trades its slot for one of those that last.
                reader.get_mut().strangers = None;
                stream.set_read_timeout(Some(PATIENCE))?;
                match self.connections.take_within(Duration::ZERO) {
                    Some(slot) => _slot = slot,
                    None => return reject_as_busy(stream, "there are too many connections"),
                }
            }
            if request.expects_continue {
                stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
            }
            let payload = match request.read_body(&mut reader) {
                Ok(payload) => payload,
                Err(rejection) => return reject(stream, &rejection),
            };
            let Some(_call) = self.calls.take_within(PATIENCE) else {
                return reject_as_busy(stream, "there are too many calls");
            };
            self.resident.handle(payload, &request.hint, |response| {
                send_reply(stream, &response.reply)
            })?;
            if request.is_last {
                break;
            }
            reader.get_mut().since = Instant::now();
        }
        Ok(())
    }
}
