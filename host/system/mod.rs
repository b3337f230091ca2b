//! Files, processes, clocks and signals: what any program needs, in the forms that a hook can rely on.
//!
//! A hook may be killed at any moment, and may be pointed at hostile files. So a write replaces a file in one
//! step, a read has a limit, and every wait has a deadline.
//!
//! For example, [`disk::replace`] writes a draft beside `config.toml` and renames it into place. A hook that reads
//! the file meanwhile sees the old text or the new, and never half of it.

pub mod deadline;
pub mod disk;
pub mod os;
pub mod parallel;
pub mod pattern;
pub mod programs;
pub mod reply;
pub mod tidy;
pub mod watchdog;
