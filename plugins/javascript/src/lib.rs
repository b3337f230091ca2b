//! The JavaScript engine: QuickJS as a rule that runs other rules, each in a context of its own.
//!
//! `cargo xtask guests` calls `prepare` and snapshots the result, so that a call finds its contexts made.

#[cfg(target_family = "wasm")]
mod clock;
mod host;
mod wrap;

use std::cell::RefCell;

use rquickjs::{
    CatchResultExt, CaughtError, Context, Function, Persistent, Runtime,
    context::{EvalOptions, intrinsic},
};
use wasm_hook_sdk::{Ctx, Verdict};

wit_bindgen::generate!({
    path: "../../wit",
    inline: "package wasm-hook:javascript; world snapshot { import wasm-hook:rule/script@1.0.0; export prepare: func(); }",
    world: "wasm-hook:javascript/snapshot",
    generate_all,
});

/// More rules than this still run, in contexts made on the spot.
const READY_CONTEXTS: usize = 12;
/// A collection would visit, and so copy, every page of the snapshot.
const FIRST_COLLECTION: usize = 8 << 20;
const PRELUDE: &str = concat!(
    "(function (host) { 'use strict';",
    include_str!("../prelude/helpers.js"),
    include_str!("../prelude/spans.js"),
    include_str!("../prelude/command.js"),
    include_str!("../prelude/context.js"),
    include_str!("../prelude/run.js"),
    "return run; })",
);

/// A context in which no rule has run, and the prelude's function that runs one.
struct Fresh(Context, Persistent<Function<'static>>);

thread_local! {
    static RUNTIME: Runtime = Runtime::new().expect("memory for a runtime");
    static READY: RefCell<Vec<Fresh>> = const { RefCell::new(Vec::new()) };
}

fn named(file: &str) -> EvalOptions {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(file.to_owned()));
    options
}

fn fresh() -> rquickjs::Result<Fresh> {
    use intrinsic::{Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays};
    let context = RUNTIME
        .with(Context::custom::<(Date, Eval, RegExpCompiler, RegExp, Json, Proxy, MapSet, TypedArrays, Promise)>)?;
    let run = context.with(|js| {
        let prelude: Function = js.eval_with_options(PRELUDE, named("prelude"))?;
        prelude.call((Function::new(js.clone(), host::call)?,)).map(|run: Function| Persistent::save(&js, run))
    })?;
    Ok(Fresh(context, run))
}

struct Snapshot;

impl Guest for Snapshot {
    fn prepare() {
        READY.set((0..READY_CONTEXTS).map(|_| fresh().expect("a valid prelude")).collect());
        RUNTIME.with(|runtime| {
            runtime.run_gc();
            runtime.set_gc_threshold(FIRST_COLLECTION);
        });
        #[cfg(target_family = "wasm")]
        clock::start();
    }
}

#[cfg(target_family = "wasm")]
export!(Snapshot);
#[cfg(not(target_family = "wasm"))]
const _: fn() = Snapshot::prepare;

wasm_hook_sdk::rule!(judge);

/// The prelude hands effects to the host itself, so the verdict here is always empty.
fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    let Fresh(context, run) =
        READY.with_borrow_mut(Vec::pop).map_or_else(fresh, Ok).map_err(|error| error.to_string())?;
    let result = context.with(|js| {
        let source = wrap::as_function(&wasm_hook::rule::script::source());
        let outcome = js
            .eval_with_options(source, named(wrap::FILE))
            .and_then(|rule: Function| run.restore(&js)?.call::<_, ()>((rule,)));
        outcome.catch(&js).map_err(|error| describe(&error, &ctx.rule_path().unwrap_or_default()))
    });
    // Freeing it would touch every object in it, and the instance is about to be thrown away whole.
    std::mem::forget(context);
    result.map(|()| Verdict::pass())
}

fn describe(error: &CaughtError, path: &str) -> String {
    let text =
        |value: &rquickjs::Value| value.get::<rquickjs::Coerced<String>>().map(|text| text.0).unwrap_or_default();
    match error {
        CaughtError::Exception(exception) => {
            format!("{path}{}: {}", wrap::position(&exception.stack().unwrap_or_default()), text(exception.as_value()))
        }
        CaughtError::Value(value) => format!("{path}: it threw {}", text(value)),
        CaughtError::Error(error) => format!("{path}: {error}"),
    }
}
