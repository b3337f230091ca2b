//! An HTTP server on loopback that answers as a test says, and remembers what it was asked.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// In lower case.
    pub head: String,
    pub body: String,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// `status` may go on with header lines.
pub fn response(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    [
        format!(
            "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.as_ref().len()
        )
        .as_bytes(),
        body.as_ref(),
    ]
    .concat()
}

pub fn ok(body: impl AsRef<[u8]>) -> Vec<u8> {
    response("200 OK", body)
}

/// Reads one request or response: its head, and its body.
pub fn read_message(reader: &mut impl BufRead) -> (String, String) {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap_or(0) > 0 {}
    let length = head
        .to_lowercase()
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
        .unwrap_or(0);
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body).unwrap();
    (head, body)
}

impl Server {
    /// `answer` gets each request, and how many came before it.
    pub fn new(answer: impl Fn(&Request, usize) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: requests.clone(),
        };
        thread::spawn(move || {
            for (index, mut stream) in listener.incoming().flatten().enumerate() {
                let (head, body) = read_message(&mut BufReader::new(&stream));
                let request = Request {
                    path: head.split(' ').nth(1).unwrap_or_default().to_owned(),
                    head: head.to_lowercase(),
                    body,
                };
                requests.lock().unwrap().push(request.clone());
                let _ = stream.write_all(&answer(&request, index));
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}
