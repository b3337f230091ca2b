//! The `http` interface, by the `http` grant.

use std::io;

use wasmtime::Result;

use super::wit::http::{Error, Host, Request, Response};
use crate::{
    capabilities::{self, http},
    runtime::state::HostState,
};

impl Host for HostState {
    fn send(&mut self, request: Request) -> Result<Result<Response, Error>> {
        if self.invocation.is_probe() {
            http::require(&self.grants().http, &request.url)?;
            return Ok(Err(Error::Timeout));
        }
        self.invocation.require_side_effects()?;
        let Request {
            method,
            url,
            headers,
            body,
            timeout_ms,
        } = request;
        let request = http::Request {
            method,
            url,
            headers,
            body,
        };
        let expiry = capabilities::expiry(timeout_ms, self.invocation.deadline);
        Ok(match http::send(&self.grants().http, request, expiry)? {
            Ok(http::Response {
                status,
                headers,
                body,
            }) => Ok(Response {
                status,
                headers,
                body,
            }),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Error::Timeout),
            Err(error) => Err(Error::Other(error.to_string())),
        })
    }
}
