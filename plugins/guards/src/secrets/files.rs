//! Which files hold secrets.

use crate::{
    call::Call,
    place::{Place, matches, within_any},
};

/// A project's own secrets, by file name.
const PROJECT_FILES: &[&str] = &[
    ".env",
    ".env.*",
    ".env-*",
    ".env_*",
    "*.env",
    ".dev.vars",
    "secrets.{yml,yaml,json,toml}",
    "credentials.json",
    "client_secret*.json",
    "*service{-,_,}account*.json",
    "*-adminsdk-*.json",
    "*.{key,pem,p8,p12,pfx,jks,keystore,ppk,kdbx}",
    "kubeconfig",
    "*.kubeconfig",
];
/// Those that are lines of `NAME=value`.
const ENV_FILES: &[&str] = &[".env*", "*.env", ".dev.vars"];
/// Names that hold a template, or the public half.
const HARMLESS: &[&str] = &[
    "*example*",
    "*sample*",
    "*template*",
    "*.tpl",
    "*.tmpl",
    "*.dist",
    "*default*",
    "*.schema",
    "*.pub",
    "*.{md,ts,js,mjs,cjs,py,rs,go}",
    "*public*",
    "*pubkey*",
    "*cert*.pem",
    "*chain*.pem",
    "ca.pem",
    "ca-*.pem",
    "*bundle*.pem",
    "*.crt.pem",
    "dhparam*.pem",
    "debug.keystore",
];
/// Folders whose keys are made up.
const FIXTURE_FOLDERS: &[&str] = &["fixtures", "__fixtures__", "testdata", "node_modules"];
/// Secrets that open more than one project, wherever they lie.
const KEY_FILES: &[&str] = &[
    "id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    ".pypirc",
    "ssh_host_*_key",
];
/// The same, by their paths.
const KEY_PATHS: &[&str] = &[
    "~/.{npmrc,my.cnf,mylogin.cnf,s3cfg,boto,terraformrc,databrickscfg,sentryclirc}",
    "~/.docker/config.json",
    "~/.config/containers/auth.json",
    "~/.cargo/credentials*",
    "~/.gem/credentials",
    "~/.m2/settings-security.xml",
    "~/.config/{gh/hosts.yml,hub,glab-cli/config.yml,git/credentials}",
    "~/.{terraform.d,pulumi}/credentials*",
    "~/.config/rclone/rclone.conf",
    "~/.claude/.credentials.json",
    "~/.{codex,grok}/auth.json",
    "~/.{gemini,qwen}/oauth_creds.json",
    "~/.config/github-copilot/{hosts,apps}.json",
    "~/.local/share/{opencode,com.vercel.cli}/{auth,mcp-auth}.json",
    "~/.config/{doctl/config.yaml,hcloud/cli.toml,linode-cli,scw/config.yaml,netlify/config.json,stripe/config.toml}",
    "~/.config/{pypoetry/auth.toml,composer/auth.json,configstore/firebase-tools.json}",
    "~/.{config/.wrangler,wrangler}/config/*.toml",
    "~/.{cache/huggingface,huggingface}/{token,stored_tokens}",
    "~/.kaggle/kaggle.json",
    "~/.fly/config.yml",
    "/etc/{shadow,gshadow}",
    "/etc/kubernetes/admin.conf",
    "/proc/*/environ",
];
/// Folders of such secrets.
const KEY_FOLDERS: &[&str] = &[
    "~/.ssh",
    "~/.aws",
    "~/.gnupg",
    "~/.kube",
    "~/.azure",
    "~/.oci",
    "~/.config/gcloud",
    "~/.password-store",
    "~/.config/sops",
    "~/library/keychains",
    "/etc/ssl/private",
];
/// The few files in those folders that are none.
const NOT_KEYS: &[&str] = &[
    "**/*.{pub,md}",
    "**/readme*",
    "~/.ssh/{config,config.*,known_hosts*,authorized_keys*,allowed_signers,config.d/*}",
    "~/.aws/config",
    "~/.kube/{cache,http-cache}{,/**}",
    "~/.gnupg/*.conf",
    "~/.config/gcloud/{configurations,logs}/**",
    "~/.config/gcloud/active_config",
    "~/.azure/config",
];
/// What a pattern is tried against, to see whether it is after secrets.
const SPECIMENS: &[&str] = &[
    ".env",
    ".env.local",
    ".env.production",
    ".netrc",
    ".pgpass",
    ".git-credentials",
    ".ssh",
    ".aws",
    "id_rsa",
    "id_ed25519",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Secret {
    OfProject,
    /// One that opens more than the project.
    Key,
}

pub fn classify(call: &Call, place: &Place) -> Option<Secret> {
    let portable = place.portable(&call.home);
    let (folder, name) = portable.rsplit_once('/').unwrap_or(("", &portable));
    // A bare `*` is after everything, and in a shell it passes over hidden files.
    let is_pointed = (place.is_pattern && !name.starts_with('*'))
        || (name.contains("env") && name.contains('*'));
    let mut specimens = SPECIMENS
        .iter()
        .filter(|specimen| is_pointed && fast_glob::glob_match(name, specimen));
    of_path(&portable, name).or_else(|| {
        specimens.find_map(|specimen| of_path(&format!("{folder}/{specimen}"), specimen))
    })
}

fn of_path(path: &str, name: &str) -> Option<Secret> {
    if within_any(path, KEY_FOLDERS) || matches(KEY_PATHS, path) {
        return (!matches(NOT_KEYS, path)).then_some(Secret::Key);
    }
    let secret = if matches(KEY_FILES, name) {
        Secret::Key
    } else {
        matches(PROJECT_FILES, name).then_some(Secret::OfProject)?
    };
    let is_harmless =
        matches(HARMLESS, name) || path.split('/').any(|part| FIXTURE_FOLDERS.contains(&part));
    (!is_harmless).then_some(secret)
}

pub fn is_env_file(place: &Place) -> bool {
    matches(ENV_FILES, &place.name().to_ascii_lowercase())
}
