//! Finds what a task runner would run, by reading its files. Nothing is executed to find out, not even `make -n`.
//!
//! Each step of a task is walked as a shell line of its own, with the runner's command added to its chain. A task
//! that cannot be found or read is opaque.

mod just;
mod make;
mod mise;
mod package;
