//! The real binary, driven from outside.

mod agents;
#[cfg(unix)]
mod approval;
mod authoring;
#[cfg(unix)]
mod capabilities;
#[cfg(unix)]
mod command_hooks;
#[cfg(unix)]
mod consent;
#[cfg(unix)]
mod daily;
mod dialect;
mod docs;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(unix)]
mod faults;
#[cfg(target_os = "linux")]
mod file_faults;
#[cfg(unix)]
mod formats;
#[cfg(unix)]
mod guards;
#[cfg(unix)]
mod install;
mod javascript;
mod layers;
#[cfg(unix)]
mod leaks;
mod log;
#[cfg(target_os = "linux")]
mod managed;
mod merging;
mod mistakes;
mod mock;
#[cfg(unix)]
mod packs;
#[cfg(unix)]
mod policies;
mod publishing;
mod replay;
#[cfg(unix)]
mod repository;
mod resident;
mod runtime;
mod sandbox;
mod sharing;
mod shell;
#[cfg(unix)]
mod teams;
mod tools;
mod trust;
#[cfg(unix)]
mod undo;
#[cfg(unix)]
mod untrusted;
#[cfg(target_os = "linux")]
mod upgrade;
#[cfg(unix)]
mod workflow;
