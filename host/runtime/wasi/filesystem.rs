//! Files through a language's own library. Whole granted folders are open, and any other path ends the rule.

use wasmtime::{
    StoreContextMut,
    component::{Linker, Resource},
};
use wasmtime_wasi::{
    FsPerms, WasiCtxBuilder,
    filesystem::{WasiFilesystem, WasiFilesystemView},
    p2::{
        FsResult,
        bindings::sync::filesystem::{
            preopens,
            types::{
                self, DescriptorFlags, DescriptorStat, DescriptorType, ErrorCode, HostDescriptor,
                OpenFlags, PathFlags,
            },
        },
    },
};

use super::VERSION;
use crate::{
    capabilities::{
        Refusal,
        files::{FileAccess, Grant},
    },
    runtime::{invocation::Invocation, state::HostState},
    system::disk,
};

/// The handle of `/`, which stands for every folder that was not granted. Without it, a guest's own libc would
/// report "not found", and a refusal would pass for an answer.
const UNGRANTED: u32 = u32::MAX;

type Descriptor = Resource<types::Descriptor>;
type Store<'a> = StoreContextMut<'a, HostState>;
/// The outer error ends the rule, and the inner one is for the guest.
type Answer<T> = wasmtime::Result<(Result<T, ErrorCode>,)>;

/// Opens each folder that is granted as a whole. WASI has no way to write without reading.
pub fn open_granted_folders(builder: &mut WasiCtxBuilder, invocation: &Invocation) {
    let grants = &invocation.rule.manifest.grant;
    let files = invocation.files();
    for grant in &grants.read {
        open_folder(builder, &files, grant, FsPerms::ReadOnly);
    }
    if invocation.context.mode.has_side_effects() {
        for grant in grants
            .write
            .iter()
            .filter(|grant| grants.read.contains(grant))
        {
            open_folder(builder, &files, grant, FsPerms::ReadWrite);
        }
    }
}

fn open_folder(builder: &mut WasiCtxBuilder, files: &FileAccess, grant: &Grant, access: FsPerms) {
    let Some(area) = grant.area(files) else {
        return;
    };
    let is_whole_real_folder = area.pattern == "**" && disk::resolve(&area.folder) == area.folder;
    if !is_whole_real_folder || (access == FsPerms::ReadWrite && files.is_reserved(&area.folder)) {
        return;
    }
    // A folder of the project goes by both its relative and its absolute name.
    let mut names = Vec::new();
    if !area.written.starts_with(['/', '~']) {
        names.push(format!("./{}", area.written.trim_start_matches("./")));
    }
    names.push(area.folder.to_string_lossy().into_owned());
    for name in names {
        // A folder that does not exist has nothing to open.
        let _ = builder.preopened_dir(&area.folder, name.trim_end_matches('/'), access);
    }
}

pub fn link_preopens(linker: &mut Linker<HostState>) -> wasmtime::Result<()> {
    preopens::add_to_linker::<_, WasiFilesystem>(linker, HostState::filesystem)?;
    let mut instance = linker.instance(&format!("wasi:filesystem/preopens@{VERSION}"))?;
    instance.func_wrap("get-directories", |mut store: Store, (): ()| {
        let mut folders = preopens::Host::get_directories(&mut store.data_mut().filesystem())?;
        // Of two that fit a path equally well, libc takes the later.
        folders.insert(0, (Resource::new_own(UNGRANTED), "/".to_owned()));
        Ok((folders,))
    })
}

pub fn link_types(linker: &mut Linker<HostState>) -> wasmtime::Result<()> {
    types::add_to_linker::<_, WasiFilesystem>(linker, HostState::filesystem)?;
    let mut instance = linker.instance(&format!("wasi:filesystem/types@{VERSION}"))?;
    instance.func_wrap("[method]descriptor.get-type", get_type)?;
    instance.func_wrap(
        "[method]descriptor.stat-at",
        |mut store: Store, (folder, flags, path): (Descriptor, PathFlags, String)| {
            stat_at(store.data_mut(), &folder, flags, &path)
        },
    )?;
    instance.func_wrap("[method]descriptor.open-at", open_at)
}

fn get_type(mut store: Store, (file,): (Descriptor,)) -> Answer<DescriptorType> {
    if file.rep() == UNGRANTED {
        return Ok((Ok(DescriptorType::Directory),));
    }
    let result = store.data_mut().filesystem().get_type(file);
    answer(store.data_mut(), result)
}

fn stat_at(
    state: &mut HostState,
    folder: &Descriptor,
    flags: PathFlags,
    path: &str,
) -> Answer<DescriptorStat> {
    if folder.rep() == UNGRANTED {
        let needed = match path.rsplit_once('/') {
            Some((parent, _)) => format!("{parent}/**"),
            None => "**".to_owned(),
        };
        return Err(Refusal::new(format!("open `{path}`"), "read", needed.into()).into());
    }
    let result =
        state
            .filesystem()
            .stat_at(Resource::new_borrow(folder.rep()), flags, path.to_owned());
    answer(state, result)
}

fn open_at(
    mut store: Store,
    (folder, flags, path, how, access): (Descriptor, PathFlags, String, OpenFlags, DescriptorFlags),
) -> Answer<Descriptor> {
    let state = store.data_mut();
    // Opening a named pipe would wait for its other end.
    if let (Ok(found),) = stat_at(state, &folder, flags, &path)?
        && !matches!(
            found.type_,
            DescriptorType::RegularFile | DescriptorType::Directory
        )
    {
        return Ok((Err(ErrorCode::Unsupported),));
    }
    let result = state.filesystem().open_at(folder, flags, path, how, access);
    answer(state, result)
}

/// Hands an error to the guest, unless it means that the grant was overstepped.
fn answer<T>(state: &mut HostState, result: FsResult<T>) -> Answer<T> {
    let error = match result {
        Ok(value) => return Ok((Ok(value),)),
        Err(error) => error,
    };
    match types::Host::convert_error_code(&mut state.filesystem(), error)? {
        ErrorCode::NotPermitted => Err(Refusal::always(
            "write to a folder granted for reading, or leave a granted folder",
        )
        .into()),
        code => Ok((Err(code),)),
    }
}
