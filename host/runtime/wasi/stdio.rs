//! A guest's stdout and stderr, which go to the log and never to the agent.

use std::sync::{Arc, Mutex, PoisonError};

use wasmtime::{StoreContextMut, component::Linker};
use wasmtime_wasi::p2::{DynOutputStream, OutputStream, Pollable, StreamResult};

use super::VERSION;
use crate::runtime::state::HostState;

const MAX_PRINTED: usize = 16 << 10;

/// `stream` is `stdout` or `stderr`.
pub fn link(linker: &mut Linker<HostState>, stream: &str) -> wasmtime::Result<()> {
    let mut instance = linker.instance(&format!("wasi:cli/{stream}@{VERSION}"))?;
    instance.func_wrap(
        &format!("get-{stream}"),
        |mut store: StoreContextMut<HostState>, (): ()| {
            let capture: DynOutputStream = Box::new(Capture(store.data().printed.clone()));
            Ok((store.data_mut().table.push(capture)?,))
        },
    )
}

/// Keeps the start of what a guest prints, and drops the rest.
struct Capture(Arc<Mutex<Vec<u8>>>);

#[wasmtime_wasi::async_trait]
impl Pollable for Capture {
    async fn ready(&mut self) {}
}

impl OutputStream for Capture {
    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        let mut printed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MAX_PRINTED - printed.len();
        printed.extend(bytes.iter().take(room));
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}
