//! The `exec` interface, by the `exec` grant.

use std::io;

use wasmtime::Result;

use super::wit::exec::{Error, Host, Output, Request};
use crate::{
    capabilities::{self, exec},
    runtime::state::HostState,
};

impl Host for HostState {
    fn run(&mut self, request: Request) -> Result<Result<Output, Error>> {
        let Request {
            program,
            args,
            cwd,
            env,
            input,
            timeout_ms,
        } = request;
        let request = exec::Request {
            program,
            args,
            cwd,
            env,
            input,
        };
        let expiry = capabilities::expiry(timeout_ms, self.invocation.deadline);
        let grants = self.grants();
        if self.invocation.is_probe() {
            exec::require(&grants.exec, &grants.env, &request)?;
            return Ok(Err(Error::NotFound));
        }
        self.invocation.require_side_effects()?;
        Ok(
            match exec::run(
                &grants.exec,
                &grants.env,
                self.invocation.event.root(),
                request,
                expiry,
            )? {
                Ok(exec::Output {
                    code,
                    stdout,
                    stderr,
                }) => Ok(Output {
                    code,
                    stdout,
                    stderr,
                }),
                Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Error::NotFound),
                Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Error::Timeout),
                Err(error) => Err(Error::Other(error.to_string())),
            },
        )
    }
}
