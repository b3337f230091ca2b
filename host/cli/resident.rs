//! `wasm-hook serve` and `mcp`

use std::path::PathBuf;

use anyhow::Result;

use super::{hook::Behaviour, terminal::out};
use crate::{
    agents::{self, Agent},
    home::Home,
    serve::{
        Resident,
        http::{self, Endpoint},
        mcp,
    },
    text::units::Time,
};

#[derive(clap::Args)]
struct Shared {
    /// When to give up on a call and deny it
    #[arg(long, value_name = "T", default_value = "85s")]
    deadline: Time,
    #[command(flatten)]
    behaviour: Behaviour,
    /// The only rules to run
    #[arg(value_name = "RULE")]
    rules: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The port on 127.0.0.1, which is remembered; 0 picks a free one
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(clap::Args)]
pub struct McpArgs {
    /// The agent in whose dialect to answer [default: claude_code]
    #[arg(long, short, value_parser = agents::named, value_name = "P")]
    platform: Option<&'static Agent>,
    #[command(flatten)]
    shared: Shared,
}

impl Shared {
    fn resident(self, home: Home) -> Resident {
        Resident::new(home, self.rules, self.behaviour.options(), self.deadline)
    }
}

pub fn serve(home: Home, args: ServeArgs) -> Result<()> {
    let mut endpoint = Endpoint::load(&home, args.port)?;
    let listener = endpoint.bind()?;
    endpoint.save(&home)?;
    out!(
        "Listening on {}/wasm-hook; the token is in `{}`.",
        endpoint.url(),
        home.path().join("serve.json").display()
    );
    http::run(&args.shared.resident(home), &listener, &endpoint.token);
    Ok(())
}

pub fn mcp(home: Home, args: McpArgs) -> Result<()> {
    mcp::run(&args.shared.resident(home), args.platform)
}
