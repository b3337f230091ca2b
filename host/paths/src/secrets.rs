//! Names of files that hold secrets, in lower case.

/// Files that are lines of `NAME=value`.
pub const ENV_FILES: &[&str] = &[".env*", "*.env", ".dev.vars"];
/// Names that hold a template, or the public half.
pub const HARMLESS: &[&str] = &[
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
pub const FIXTURE_FOLDERS: &[&str] = &["fixtures", "__fixtures__", "testdata", "node_modules"];
/// Files of logins in a home directory. The guards keep them from being read, and the host masks their values.
pub const CREDENTIAL_FILES: &[&str] = &[
    ".aws/credentials",
    ".netrc",
    ".pgpass",
    ".git-credentials",
    ".vault-token",
    ".pypirc",
    ".npmrc",
    ".my.cnf",
    ".s3cfg",
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".docker/config.json",
    ".kube/config",
    ".fly/config.yml",
    ".cache/huggingface/token",
    ".config/gh/hosts.yml",
    ".config/rclone/rclone.conf",
    ".config/gcloud/application_default_credentials.json",
    ".config/github-copilot/hosts.json",
    ".config/github-copilot/apps.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".grok/auth.json",
    ".gemini/oauth_creds.json",
    ".qwen/oauth_creds.json",
    ".local/share/opencode/auth.json",
    ".local/share/opencode/mcp-auth.json",
];
/// Agents' settings in a home directory or a project, which may be read but often hold a key.
pub const SETTINGS_FILES: &[&str] = &[
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".gemini/.env",
    ".qwen/settings.json",
    ".cursor/mcp.json",
];
