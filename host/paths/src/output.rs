//! Names of what can be built or fetched again. The guards let such things be deleted, and undo spends little on them.

use crate::matches;

/// Names that are output wherever they are.
const REBUILT: &[&str] = &[
    "node_modules",
    "bower_components",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".venv",
    "venv",
    "*.egg-info",
    ".eggs",
    ".next",
    ".nuxt",
    ".output",
    ".svelte-kit",
    ".astro",
    ".docusaurus",
    ".turbo",
    ".nx",
    ".parcel-cache",
    ".vite",
    ".angular",
    ".expo",
    ".cache",
    ".eslintcache",
    ".terraform",
    ".gradle",
    ".serverless",
    ".aws-sam",
    "cdk.out",
    "deriveddata",
    "_build",
    "_site",
    ".build",
    "zig-out",
    ".zig-cache",
    ".stack-work",
    "dist-newstyle",
    "htmlcov",
    ".coverage",
    ".nyc_output",
    "storybook-static",
    "playwright-report",
    "test-results",
    "__generated__",
    ".tmp",
    "cmake-build-*",
    ".dart_tool",
    ".ipynb_checkpoints",
    ".ds_store",
    "thumbs.db",
    "*.{pyc,pyo,o,gcda,gcno,map,class,log,tmp,swp,orig,rej,tsbuildinfo,pid}",
    "*.log.{[0-9]*,gz,old,[*]}",
    "?*~",
];
/// Names that often hold output, but that people also give to their own work.
const OFTEN_REBUILT: &[&str] = &[
    "cache",
    "caches",
    "pods",
    "dist",
    "build",
    "{build,dist}-{debug,release,dev,prod,test,ssr,esm,cjs,types,electron}",
    "target",
    "out",
    "coverage",
    "tmp",
    "temp",
    "scratch",
    "generated",
    "*.bak",
];
/// Of those, the names of folders in which people keep notes and results that git ignores.
const OFTEN_KEPT: &[&str] = &["tmp", "temp", "scratch", "out", "output"];
/// Files that hold results or data, and that builds seldom write.
const RESULTS: &[&str] = &[
    "*.{csv,tsv,json,jsonl,parquet,arrow,feather,xlsx,npy,npz,pkl,pt,ckpt,safetensors,h5,nc,mat,rds,dat,db,sqlite}",
    "*.{txt,md,pdf,docx,ipynb,png,jpg,jpeg,tif,tiff,svg,wav,mp3,mp4}",
];
/// Names that toolchains give to their output, and that count as such unless git shows otherwise.
const USUAL_OUTPUT: &[&str] = &["bin", "obj", "deps", "vendor", "public", "{build,dist}-*"];
/// More names that hold output if git ignores them.
const IGNORED_OUTPUT: &[&str] = &[
    "lib",
    "site",
    "logs",
    "gen",
    "release",
    "debug",
    "output",
    "artifacts",
    "pkg",
    "esm",
    "cjs",
    "*.{js,d.ts,so,a,dll,exe}",
];
/// Folders of a home directory that can be fetched again.
pub const HOME_CACHES: &[&str] = &[
    "~/.npm",
    "~/.pnpm-store",
    "~/.local/share/pnpm/store",
    "~/.yarn/berry",
    "~/.cargo/registry",
    "~/.cargo/git",
    "~/.m2/repository",
    "~/.ivy2",
    "~/go/pkg",
    "~/.nuget/packages",
    "~/.bun/install",
    "~/.local/share/virtualenvs",
    "~/.local/share/trash",
    "~/.trash",
    "~/.node-gyp",
    "~/.pub-cache",
    "~/library/caches",
    "~/appdata/local/temp",
];

fn has_part(names: &[&str], path: &str) -> bool {
    path.to_ascii_lowercase()
        .split('/')
        .any(|name| matches(names, name) || matches(names, name.trim_matches('*')))
}

pub fn is_rebuilt(relative_path: &str) -> bool {
    has_part(REBUILT, relative_path)
}

/// Whether any part of a path has such a name.
pub fn may_be_rebuilt(relative_path: &str) -> bool {
    is_rebuilt(relative_path) || has_part(OFTEN_REBUILT, relative_path)
}

pub fn is_often_kept(name: &str) -> bool {
    has_part(OFTEN_KEPT, name)
}

pub fn is_result(name: &str) -> bool {
    has_part(RESULTS, name)
}

/// For a path of which git can say nothing.
pub fn is_likely_output(relative_path: &str) -> bool {
    let name = relative_path.rsplit('/').next().unwrap_or_default();
    may_be_rebuilt(relative_path) || matches(USUAL_OUTPUT, name)
}

/// For the topmost path that git ignores. The folders above it are tracked, so their names say nothing.
pub fn is_ignored_output(relative_path: &str) -> bool {
    let name = relative_path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let is_setting = name.contains("local") || name.contains("config") || name.contains("secret");
    let has_output_name = [OFTEN_REBUILT, USUAL_OUTPUT, IGNORED_OUTPUT]
        .iter()
        .any(|names| has_part(names, name));
    is_rebuilt(relative_path) || (has_output_name && !is_setting)
}

/// For a path of the project that a command names: output at the top of the project, or a folder of it anywhere.
pub fn is_named_output(relative_path: &str) -> bool {
    let top = relative_path.split('/').next().unwrap_or_default();
    let mut names = relative_path
        .rsplit('/')
        .skip_while(|name| name.starts_with('*') && !name.contains('.'));
    // Further down, `cache` is more often a module.
    may_be_rebuilt(top)
        || names
            .next()
            .is_some_and(|name| may_be_rebuilt(name) && !name.starts_with("cache"))
}

/// Whether a tracked file's changes come from a tool, which would make them again.
pub fn is_regenerated(relative_path: &str) -> bool {
    is_rebuilt(relative_path)
        || [".lock", "-lock.json", "-lock.yaml"]
            .iter()
            .any(|ending| relative_path.ends_with(ending))
}
