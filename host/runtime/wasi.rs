//! WASI, with nothing open beyond a rule's grants, and nothing that can outwait its deadline.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use wasmtime::{
    StoreContextMut,
    component::{HasData, Linker, Resource, ResourceTable},
};
use wasmtime_wasi::{
    FsPerms, HostWallClock, WasiCtx, WasiCtxView, WasiView,
    cli::{WasiCli, WasiCliView},
    clocks::{WasiClocks, WasiClocksView},
    filesystem::{WasiFilesystem, WasiFilesystemView},
    p2::{
        DynOutputStream, OutputStream, Pollable, StreamResult,
        bindings::sockets as nonblocking,
        bindings::sync::{cli, clocks, filesystem, filesystem::types as fs, io, random, sockets},
    },
    random::{WasiRandom, WasiRandomView},
    sockets::{WasiSockets, WasiSocketsView},
};

use super::{
    guest::{Guest, Job, Mode},
    link::Link,
};
use crate::{capabilities::Refusal, disk};

/// The version under which wasmtime-wasi links; it serves every 0.2.x.
const VERSION: &str = "0.2.12";
const MAX_PRINTED: usize = 16 << 10;
/// Stands for every folder that was not granted. Without it, a guest's own libc would report "not found".
const UNGRANTED: u32 = u32::MAX;

struct Io;

impl HasData for Io {
    type Data<'a> = &'a mut ResourceTable;
}

pub fn interface(name: &str) -> Option<Link> {
    macro_rules! plain {
        ($module:path, $data:ty, $view:expr) => {
            |linker| {
                use $module as module;
                module::add_to_linker::<Guest, $data>(linker, $view)
            }
        };
    }
    Some(match name {
        "io/error" => plain!(io::error, Io, |guest| &mut guest.table),
        "io/poll" => plain!(io::poll, Io, |guest| &mut guest.table),
        "io/streams" => plain!(io::streams, Io, |guest| &mut guest.table),
        "cli/environment" => plain!(cli::environment, WasiCli, Guest::cli),
        "cli/exit" => plain!(cli::exit, WasiCli, Guest::cli),
        "cli/stdin" => plain!(cli::stdin, WasiCli, Guest::cli),
        "cli/stdout" => |linker| link_printing(linker, "stdout"),
        "cli/stderr" => |linker| link_printing(linker, "stderr"),
        "cli/terminal-input" => plain!(cli::terminal_input, WasiCli, Guest::cli),
        "cli/terminal-output" => plain!(cli::terminal_output, WasiCli, Guest::cli),
        "cli/terminal-stdin" => plain!(cli::terminal_stdin, WasiCli, Guest::cli),
        "cli/terminal-stdout" => plain!(cli::terminal_stdout, WasiCli, Guest::cli),
        "cli/terminal-stderr" => plain!(cli::terminal_stderr, WasiCli, Guest::cli),
        "clocks/wall-clock" => plain!(clocks::wall_clock, WasiClocks, Guest::clocks),
        "clocks/monotonic-clock" => link_sleeping,
        "random/random" => plain!(random::random, WasiRandom, Guest::random),
        "random/insecure" => plain!(random::insecure, WasiRandom, Guest::random),
        "random/insecure-seed" => link_seed,
        "filesystem/preopens" => link_preopens,
        "filesystem/types" => link_files,
        "sockets/instance-network" => plain!(nonblocking::instance_network, WasiSockets, Guest::sockets),
        "sockets/network" => |linker| {
            nonblocking::network::add_to_linker::<Guest, WasiSockets>(linker, &Default::default(), Guest::sockets)
        },
        "sockets/tcp" => plain!(sockets::tcp, WasiSockets, Guest::sockets),
        "sockets/udp" => plain!(sockets::udp, WasiSockets, Guest::sockets),
        "sockets/tcp-create-socket" => |linker| {
            refuse_network(
                linker,
                "tcp-create-socket",
                "create-tcp-socket",
                plain!(nonblocking::tcp_create_socket, WasiSockets, Guest::sockets),
            )
        },
        "sockets/udp-create-socket" => |linker| {
            refuse_network(
                linker,
                "udp-create-socket",
                "create-udp-socket",
                plain!(sockets::udp_create_socket, WasiSockets, Guest::sockets),
            )
        },
        "sockets/ip-name-lookup" => |linker| {
            refuse_network(
                linker,
                "ip-name-lookup",
                "resolve-addresses",
                plain!(nonblocking::ip_name_lookup, WasiSockets, Guest::sockets),
            )
        },
        _ => return None,
    })
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: self.wasi.get_or_insert_with(|| context(&self.job)), table: &mut self.table }
    }
}

fn context(job: &Job) -> WasiCtx {
    let (mut builder, grants, site) = (WasiCtx::builder(), &job.rule.manifest.grant, job.site());
    builder.allow_blocking_current_thread(true).allow_tcp(false).allow_udp(false);
    for name in grants.env.iter().map(ToString::to_string) {
        job.surroundings.variable(&name).inspect(|value| _ = builder.env(&name, value));
    }
    if let Some((instant, _)) = job.surroundings.clock {
        builder.wall_clock(Stopped(instant.as_duration().unsigned_abs()));
    }
    let writable =
        grants.write.iter().filter(|grant| job.surroundings.mode != Mode::Replay && grants.read.contains(grant));
    for (grant, access) in grants
        .read
        .iter()
        .map(|grant| (grant, FsPerms::ReadOnly))
        .chain(writable.map(|grant| (grant, FsPerms::ReadWrite)))
    {
        let whole = grant.area(&site).filter(|area| area.pattern == "**" && disk::resolve(&area.folder) == area.folder);
        let Some(area) = whole.filter(|area| access == FsPerms::ReadOnly || !site.is_reserved(&area.folder)) else {
            continue;
        };
        let relative = Some(format!("./{}", area.written.trim_start_matches("./")))
            .filter(|_| !area.written.starts_with(['/', '~']));
        for name in relative.into_iter().chain([area.folder.to_string_lossy().into_owned()]) {
            // A folder that does not exist has nothing to open.
            let _ = builder.preopened_dir(&area.folder, name.trim_end_matches('/'), access);
        }
    }
    builder.build()
}

struct Stopped(Duration);

impl HostWallClock for Stopped {
    fn resolution(&self) -> Duration {
        Duration::from_millis(1)
    }

    fn now(&self) -> Duration {
        self.0
    }
}

/// Keeps the start of what a guest prints, for the log.
struct Printer(Arc<Mutex<Vec<u8>>>);

#[wasmtime_wasi::async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}

impl OutputStream for Printer {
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

type Caller<'a> = StoreContextMut<'a, Guest>;

fn link_printing(linker: &mut Linker<Guest>, stream: &str) -> wasmtime::Result<()> {
    let mut instance = linker.instance(&format!("wasi:cli/{stream}@{VERSION}"))?;
    instance.func_wrap(&format!("get-{stream}"), |mut caller: Caller, (): ()| {
        let printer: DynOutputStream = Box::new(Printer(caller.data().printed.clone()));
        Ok((caller.data_mut().table.push(printer)?,))
    })
}

/// Any guest with a hash table asks for this, and should not need a whole WASI context for it.
fn link_seed(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    let mut instance = linker.instance(&format!("wasi:random/insecure-seed@{VERSION}"))?;
    instance.func_wrap("insecure-seed", |_, (): ()| {
        let keys = RandomState::new();
        Ok(((keys.hash_one(0), keys.hash_one(1)),))
    })
}

/// A sleep ends at the rule's deadline.
fn link_sleeping(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    use clocks::monotonic_clock::Host;
    fn sleep(guest: &mut Guest, nanoseconds: u64) -> wasmtime::Result<(Resource<io::poll::Pollable>,)> {
        let left = guest.job.deadline.saturating_duration_since(Instant::now()).as_nanos() as u64;
        Ok((guest.clocks().subscribe_duration(nanoseconds.min(left))?,))
    }
    clocks::monotonic_clock::add_to_linker::<Guest, WasiClocks>(linker, Guest::clocks)?;
    let mut instance = linker.instance(&format!("wasi:clocks/monotonic-clock@{VERSION}"))?;
    instance
        .func_wrap("subscribe-duration", |mut caller: Caller, (length,): (u64,)| sleep(caller.data_mut(), length))?;
    instance.func_wrap("subscribe-instant", |mut caller: Caller, (end,): (u64,)| {
        let now = caller.data_mut().clocks().now()?;
        sleep(caller.data_mut(), end.saturating_sub(now))
    })
}

fn link_preopens(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    filesystem::preopens::add_to_linker::<Guest, WasiFilesystem>(linker, Guest::filesystem)?;
    let mut instance = linker.instance(&format!("wasi:filesystem/preopens@{VERSION}"))?;
    instance.func_wrap("get-directories", |mut caller: Caller, (): ()| {
        let mut folders = filesystem::preopens::Host::get_directories(&mut caller.data_mut().filesystem())?;
        // Of two that fit a path equally well, libc takes the later.
        folders.insert(0, (Resource::new_own(UNGRANTED), "/".to_owned()));
        Ok((folders,))
    })
}

fn link_files(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    use fs::HostDescriptor;
    type Descriptor = Resource<fs::Descriptor>;
    fn answer<T>(
        guest: &mut Guest,
        result: wasmtime_wasi::p2::FsResult<T>,
    ) -> wasmtime::Result<(Result<T, fs::ErrorCode>,)> {
        Ok((match result {
            Ok(value) => Ok(value),
            Err(error) => match fs::Host::convert_error_code(&mut guest.filesystem(), error)? {
                fs::ErrorCode::NotPermitted => {
                    return Err(
                        Refusal::always("write to a folder granted for reading, or leave a granted folder").into()
                    );
                }
                code => Err(code),
            },
        },))
    }
    fn stat(
        guest: &mut Guest,
        folder: &Descriptor,
        flags: fs::PathFlags,
        path: &str,
    ) -> wasmtime::Result<(Result<fs::DescriptorStat, fs::ErrorCode>,)> {
        if folder.rep() == UNGRANTED {
            let whole = path.rsplit_once('/').map_or("**".to_owned(), |(parent, _)| format!("{parent}/**"));
            return Err(Refusal::new(format!("open `{path}`"), "read", whole.into()).into());
        }
        let result = guest.filesystem().stat_at(Resource::new_borrow(folder.rep()), flags, path.to_owned());
        answer(guest, result)
    }
    fs::add_to_linker::<Guest, WasiFilesystem>(linker, Guest::filesystem)?;
    let mut instance = linker.instance(&format!("wasi:filesystem/types@{VERSION}"))?;
    instance.func_wrap("[method]descriptor.get-type", |mut caller: Caller, (file,): (Descriptor,)| {
        let result = if file.rep() == UNGRANTED {
            Ok(fs::DescriptorType::Directory)
        } else {
            caller.data_mut().filesystem().get_type(file)
        };
        answer(caller.data_mut(), result)
    })?;
    instance.func_wrap(
        "[method]descriptor.stat-at",
        |mut caller: Caller, (folder, flags, path): (Descriptor, fs::PathFlags, String)| {
            stat(caller.data_mut(), &folder, flags, &path)
        },
    )?;
    instance.func_wrap(
        "[method]descriptor.open-at",
        |mut caller: Caller,
         (folder, flags, path, how, access): (
            Descriptor,
            fs::PathFlags,
            String,
            fs::OpenFlags,
            fs::DescriptorFlags,
        )| {
            let guest = caller.data_mut();
            // Opening a named pipe would wait for its other end.
            let (found,) = stat(guest, &folder, flags, &path)?;
            if found.is_ok_and(|found| {
                !matches!(found.type_, fs::DescriptorType::RegularFile | fs::DescriptorType::Directory)
            }) {
                return Ok((Err(fs::ErrorCode::Unsupported),));
            }
            let result = guest.filesystem().open_at(folder, flags, path, how, access);
            answer(guest, result)
        },
    )
}

fn refuse_network(
    linker: &mut Linker<Guest>,
    interface: &str,
    function: &str,
    link_rest: Link,
) -> wasmtime::Result<()> {
    link_rest(linker)?;
    let mut instance = linker.instance(&format!("wasi:sockets/{interface}@{VERSION}"))?;
    instance.func_new(function, |_, _, _, _| {
        Err(Refusal::always("open sockets; the `http` interface is the way out").into())
    })
}
