//! Whatever is sent, an agent can be told to deny a call that is about to run a tool.
#![no_main]

use wasm_hook::{
    agents::{ALL, Call, Carries, Hint},
    event::PRE_TOOL_USE,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let hint = Hint {
        agent: ALL.get(bytes.len() % (ALL.len() + 1)).copied(),
        detached: true,
        ..Hint::default()
    };
    let call = Call::decode(bytes.to_vec(), &hint).unwrap_or_else(|(guess, _)| guess);
    assert!(
        call.event.name != PRE_TOOL_USE || call.agent.carries(&call.event).contains(Carries::DENY)
    );
    if let Some(output) = &call.event.output {
        call.with_output(output)
            .expect("a call that was decoded once can be decoded again");
    }
});
