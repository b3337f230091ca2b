//! A stretch of time in which the default guards do not ask.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    home::Home,
    system::disk::{self, Sync},
};

const MAX_HOURS: u64 = 8;

/// In seconds since 1970.
#[derive(Serialize, Deserialize)]
struct Pause {
    since: i64,
    until: i64,
}

fn file(home: &Home) -> PathBuf {
    home.path().join("pause.json")
}

/// Takes the place of any earlier pause, and returns when it ends.
pub fn start(home: &Home, length: Duration) -> Result<Timestamp> {
    ensure!(
        length <= Duration::from_hours(MAX_HOURS),
        "a pause lasts at most {MAX_HOURS} hours\nhint: for longer, use `wasm-hook except --for`, or a laxer profile"
    );
    let now = Timestamp::now();
    let end = now + length;
    let pause = Pause {
        since: now.as_second(),
        until: end.as_second(),
    };
    disk::save_json(&file(home), &pause, Sync::Skip)?;
    Ok(end)
}

/// Setting the clock back ends a pause too.
pub fn is_on(home: &Home) -> bool {
    let pause: Option<Pause> = disk::load_json(&file(home)).ok().flatten();
    pause.is_some_and(|pause| (pause.since..pause.until).contains(&Timestamp::now().as_second()))
}
