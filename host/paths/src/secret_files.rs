//! Which files hold secrets.

use crate::{
    matches,
    place::{Place, within, within_any},
    secrets::{CREDENTIAL_FILES, ENV_FILES, FIXTURE_FOLDERS, HARMLESS},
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
    "~/.{mylogin.cnf,boto,databrickscfg,sentryclirc}",
    "~/.cargo/credentials*",
    "~/.m2/settings-security.xml",
    "~/.{terraform.d,pulumi}/credentials*",
    "~/.config/{doctl/config.yaml,hcloud/cli.toml,linode-cli,scw/config.yaml,netlify/config.json,stripe/config.toml}",
    "~/.config/{pypoetry/auth.toml,composer/auth.json,configstore/firebase-tools.json}",
    "~/.local/share/com.vercel.cli/auth.json",
    "~/.{config/.wrangler,wrangler}/config/*.toml",
    "~/.{cache/huggingface,huggingface}/{token,stored_tokens}",
    "~/.config/{containers/auth.json,hub,glab-cli/config.yml,git/credentials}",
    "~/.kaggle/kaggle.json",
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

pub fn classify(place: &Place, home: &str, project: &str) -> Option<Secret> {
    let portable = place.portable(home);
    let (folder, name) = portable.rsplit_once('/').unwrap_or(("", &portable));
    // A bare `*` is after everything, and in a shell it passes over hidden files.
    let is_pointed = (place.is_pattern && !name.starts_with('*'))
        || (name.contains("env") && name.contains('*'));
    let mut specimens = SPECIMENS
        .iter()
        .filter(|specimen| is_pointed && fast_glob::glob_match(name, specimen));
    // The project itself may lie under a folder with such a name.
    let inner = within(&place.path, project).unwrap_or(&place.path);
    let is_fixture = inner.split('/').any(|part| FIXTURE_FOLDERS.contains(&part));
    of_path(&portable, name, is_fixture).or_else(|| {
        specimens
            .find_map(|specimen| of_path(&format!("{folder}/{specimen}"), specimen, is_fixture))
    })
}

fn of_path(path: &str, name: &str, is_fixture: bool) -> Option<Secret> {
    let is_credential_file = path
        .strip_prefix("~/")
        .is_some_and(|inner| CREDENTIAL_FILES.contains(&inner));
    if is_credential_file || within_any(path, KEY_FOLDERS) || matches(KEY_PATHS, path) {
        return (!matches(NOT_KEYS, path)).then_some(Secret::Key);
    }
    let secret = if matches(KEY_FILES, name) {
        Secret::Key
    } else {
        matches(PROJECT_FILES, name).then_some(Secret::OfProject)?
    };
    let is_harmless = matches(HARMLESS, name) || is_fixture;
    (!is_harmless).then_some(secret)
}

pub fn is_env_file(place: &Place) -> bool {
    matches(ENV_FILES, &place.name().to_ascii_lowercase())
}

/// Whether all that lies in this place takes in a whole home directory, and so the keys in it.
pub fn holds_a_home(place: &Place, home: &str, project: &str) -> bool {
    let holds_own = !place.is_remote && home.len() > 1 && within(home, &place.path).is_some();
    // In a container, a project may well lie at `/home/app`.
    holds_own || (place.portable(home) == "~" && place.path != project)
}
