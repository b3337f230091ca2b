//! The `files` interface, by the `read`, `write` and `links` grants.

use std::io;

use wasmtime::Result;

use super::wit::files::{Error, Host};
use crate::{capabilities::links, runtime::state::HostState, system::disk};

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if disk::is_absence(&error) {
            Self::NotFound
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl Host for HostState {
    fn may_read(&mut self, path: String) -> Result<bool> {
        Ok(self.invocation.files().may_read(&self.grants().read, &path))
    }

    fn exists(&mut self, path: String) -> Result<bool> {
        Ok(self.invocation.files().exists(&self.grants().read, &path)?)
    }

    fn read(&mut self, path: String) -> Result<Result<Vec<u8>, Error>> {
        let bytes = self.invocation.files().read(&self.grants().read, &path)?;
        Ok(bytes.map_err(Error::from))
    }

    fn list(&mut self, path: String) -> Result<Result<Vec<String>, Error>> {
        let names = self.invocation.files().list(&self.grants().read, &path)?;
        Ok(names.map_err(Error::from))
    }

    fn write(&mut self, path: String, contents: Vec<u8>) -> Result<Result<(), Error>> {
        if self.invocation.is_probe() {
            self.invocation
                .files()
                .require_write(&self.grants().write, &path)?;
            return Ok(Ok(()));
        }
        self.invocation.require_side_effects()?;
        let written = self
            .invocation
            .files()
            .write(&self.grants().write, &path, &contents)?;
        Ok(written.map_err(Error::from))
    }

    fn follow_links(&mut self, path: String) -> Result<Vec<String>> {
        links::require(self.grants().links)?;
        let hops = self
            .invocation
            .context
            .links
            .follow(&self.invocation.files().absolute(&path));
        Ok(hops
            .iter()
            .map(|hop| hop.to_string_lossy().into_owned())
            .collect())
    }
}
