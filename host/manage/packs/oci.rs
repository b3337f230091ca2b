//! Pulls a pack from an OCI registry: one component as `wkg` pushes it, or files as `oras` does.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::{
    capabilities::http::{self, Response},
    manage::download,
    rules::packs::{self, Files},
    text,
};

pub const SCHEME: &str = "oci://";
const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const WASM_TYPE: &str = "application/wasm";
const TITLE: &str = "org.opencontainers.image.title";

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
    size: u64,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

/// The files and their manifest's digest. An address is `oci://HOST/NAME`, with `:TAG` or `@DIGEST`.
pub fn pull(address: &str, digest: Option<&str>) -> Result<(Files, Option<String>)> {
    let (host, rest) = address[SCHEME.len()..]
        .split_once('/')
        .context("an OCI address is `oci://HOST/NAME:TAG`")?;
    let (name, reference) = rest
        .split_once('@')
        .or(rest.split_once(':'))
        .unwrap_or((rest, "latest"));
    let reference = digest.unwrap_or(reference);
    let is_local = http::is_local(&Url::parse(&format!("http://{host}"))?);
    let mut repository = Repository {
        url: format!(
            "{}://{host}/v2/{name}",
            if is_local { "http" } else { "https" }
        ),
        token: None,
    };
    let bytes = repository.get("manifests", reference)?;
    let manifest: Manifest =
        serde_json::from_slice(&bytes).context("the registry's answer is no OCI manifest")?;
    let size = manifest
        .layers
        .iter()
        .fold(0u64, |size, layer| size.saturating_add(layer.size));
    ensure!(
        size <= packs::MAX_SIZE.0,
        "the pack has more than {}, so nothing was installed",
        packs::MAX_SIZE
    );

    let mut files = Files::default();
    for layer in &manifest.layers {
        let path = match layer.annotations.get(TITLE) {
            Some(title) if Files::wants(title.as_ref()) => title.clone(),
            _ if layer.media_type == WASM_TYPE => format!("{}.wasm", super::default_name(address)),
            _ => continue,
        };
        ensure!(
            layer.digest.starts_with("sha256:"),
            "a layer has no SHA-256 digest, so nothing was installed"
        );
        let path = if path.contains('/') {
            path
        } else {
            format!("rules/{path}")
        };
        files.add(&path, repository.get("blobs", &layer.digest)?)?;
    }
    Ok((files, Some(format!("sha256:{}", text::sha256(&bytes)))))
}

struct Repository {
    url: String,
    /// Public registries hand one out to anybody, and answer nobody without it.
    token: Option<String>,
}

impl Repository {
    /// What is asked for by its digest must have that digest.
    fn get(&mut self, kind: &str, reference: &str) -> Result<Vec<u8>> {
        let url = format!("{}/{kind}/{reference}", self.url);
        let mut response = self.request(&url)?;
        if response.status == 401 && self.token.is_none() {
            self.token = anonymous_token(&response)?;
            response = self.request(&url)?;
        }
        ensure!(
            response.status == 200,
            "cannot download `{}`: the registry answered {}",
            text::one_line(&url, 300),
            response.status
        );
        if reference.starts_with("sha256:") {
            download::verify(
                "a part of the pack",
                reference,
                &text::sha256(&response.body),
            )?;
        }
        Ok(response.body)
    }

    fn request(&self, url: &str) -> Result<Response> {
        let mut headers = vec![("Accept".to_owned(), MANIFEST_TYPE.to_owned())];
        headers.extend(
            self.token
                .iter()
                .map(|token| ("Authorization".to_owned(), format!("Bearer {token}"))),
        );
        download::request(url, headers)
    }
}

/// Follows a challenge such as `Bearer realm="https://host/token",scope="repository:a:pull"`.
fn anonymous_token(refusal: &Response) -> Result<Option<String>> {
    let challenge = refusal
        .headers
        .iter()
        .find(|(name, _)| name == "www-authenticate");
    let Some(challenge) = challenge.and_then(|(_, value)| value.strip_prefix("Bearer ")) else {
        return Ok(None);
    };
    let field = |name: &str| {
        challenge
            .split_once(&format!("{name}=\""))?
            .1
            .split('"')
            .next()
    };
    let query = ["service", "scope"]
        .into_iter()
        .filter_map(|name| Some((name, field(name)?)));
    let url = Url::parse_with_params(field("realm").unwrap_or_default(), query)?;
    let reply: Value = serde_json::from_slice(&download::get(url.as_str())?.unwrap_or_default())
        .unwrap_or_default();
    Ok(reply["token"]
        .as_str()
        .or(reply["access_token"].as_str())
        .map(str::to_owned))
}
