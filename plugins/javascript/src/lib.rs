//! The JavaScript engine: QuickJS as a rule that runs other rules.
//!
//! `cargo xtask guests` calls `prepare` and snapshots the result, so that each rule starts in a context that is ready.

#[cfg(target_family = "wasm")]
mod clock;
mod host;
#[cfg(target_family = "wasm")]
mod rewind;
mod wrap;

use std::cell::Cell;

use bare as _;
use rquickjs::{
    CatchResultExt, CaughtError, Context, Function, Persistent, Runtime,
    context::{EvalOptions, intrinsic},
};
use wasm_hook_sdk::{Ctx, Verdict};

wit_bindgen::generate!({
    path: "../../wit",
    inline: "package wasm-hook:javascript; world snapshot { import wasm-hook:rule/script@1.1.0; export prepare: func(); }",
    world: "wasm-hook:javascript/snapshot",
    generate_all,
});

/// A collection would visit, and so copy, every page of the snapshot.
const FIRST_COLLECTION: usize = 8 << 20;
const PRELUDE: &str = concat!(
    "(function (host) { 'use strict';",
    include_str!("../prelude/helpers.js"),
    include_str!("../prelude/spans.js"),
    include_str!("../prelude/actions.js"),
    include_str!("../prelude/command.js"),
    include_str!("../prelude/context.js"),
    include_str!("../prelude/web.js"),
    include_str!("../prelude/run.js"),
    "return run; })",
);

/// A context in which no rule has run, and the prelude's function that runs one.
struct Fresh(Context, Persistent<Function<'static>>);

thread_local! {
    static READY: Cell<Option<Fresh>> = const { Cell::new(None) };
}

fn named(file: &str) -> EvalOptions {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(file.to_owned()));
    options
}

fn fresh(runtime: &Runtime) -> rquickjs::Result<Fresh> {
    use intrinsic::{
        Date, Eval, Json, MapSet, Promise, Proxy, RegExp, RegExpCompiler, TypedArrays,
    };
    let context = Context::custom::<(
        Date,
        Eval,
        RegExpCompiler,
        RegExp,
        Json,
        Proxy,
        MapSet,
        TypedArrays,
        Promise,
    )>(runtime)?;
    let run = context.with(|js| {
        let prelude: Function = js.eval_with_options(PRELUDE, named("prelude"))?;
        prelude
            .call((Function::new(js.clone(), host::call)?,))
            .map(|run: Function| Persistent::save(&js, run))
    })?;
    Ok(Fresh(context, run))
}

struct Snapshot;

impl Guest for Snapshot {
    fn prepare() {
        let runtime = Runtime::new().expect("memory for a runtime");
        READY.set(Some(fresh(&runtime).expect("a valid prelude")));
        runtime.run_gc();
        runtime.set_gc_threshold(FIRST_COLLECTION);
        drop(runtime);
        #[cfg(target_family = "wasm")]
        {
            clock::start();
            rewind::mark();
        }
    }
}

#[cfg(target_family = "wasm")]
export!(Snapshot);
#[cfg(not(target_family = "wasm"))]
const _: fn() = Snapshot::prepare;

wasm_hook_sdk::rule!(judge);

/// The prelude hands effects to the host itself, so the verdict here is always empty.
fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    // SAFETY: the run has only just begun, and a new `Ctx` holds nothing.
    #[cfg(target_family = "wasm")]
    unsafe {
        rewind::to_mark();
    }
    let Fresh(context, run) = READY
        .take()
        .ok_or("the engine was built without its snapshot")?;
    let result = context.with(|js| {
        let source = wrap::as_function(&wasm_hook::rule::script::source());
        let outcome = js
            .eval_with_options(source, named(wrap::FILE))
            .and_then(|rule: Function| {
                if wasm_hook::rule::script::only_parse() {
                    return Ok(());
                }
                run.restore(&js)?.call::<_, ()>((rule,))
            });
        outcome
            .catch(&js)
            .map_err(|error| describe(&error, &ctx.rule_path().unwrap_or_default()))
    });
    // Freeing it would touch every object in it, and its memory is about to be rewound or thrown away.
    std::mem::forget(context);
    result.map(|()| Verdict::pass())
}

fn describe(error: &CaughtError, path: &str) -> String {
    let text = |value: &rquickjs::Value| {
        value
            .get::<rquickjs::Coerced<String>>()
            .map(|text| text.0)
            .unwrap_or_default()
    };
    match error {
        CaughtError::Exception(exception) => {
            format!(
                "{path}{}: {}",
                wrap::position(&exception.stack().unwrap_or_default()),
                text(exception.as_value())
            )
        }
        CaughtError::Value(value) => format!("{path}: it threw {}", text(value)),
        CaughtError::Error(error) => format!("{path}: {error}"),
    }
}
