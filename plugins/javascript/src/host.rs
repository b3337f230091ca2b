//! The prelude's one way out: `host(name, ...arguments)`. Records cross as arrays, in the WIT's order of fields.

use rquickjs::{Ctx, Exception, FromJs, IntoJs, Result, Value, convert::List, function::Rest};
use wasm_hook_sdk::bindings::wasm_hook::rule::{
    actions, ctx, env, exec, files, http, repository, shell, store, sys, verdict,
};

type Pairs = Vec<List<(String, String)>>;

fn pairs(pairs: Pairs) -> Vec<(String, String)> {
    pairs.into_iter().map(|pair| pair.0).collect()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A command's place in the line, in the units by which JavaScript counts.
fn place(index: u32) -> Option<Vec<usize>> {
    let (line, (start, end)) = (ctx::command()?, shell::place(index)?);
    let units = |bytes: u32| line[..bytes as usize].encode_utf16().count();
    Some(vec![units(start), units(end)])
}

pub fn call<'js>(
    js: Ctx<'js>,
    name: String,
    Rest(arguments): Rest<Value<'js>>,
) -> Result<Value<'js>> {
    let mut arguments = arguments.into_iter();
    macro_rules! next {
        ($kind:ty) => {
            <$kind>::from_js(
                &js,
                arguments
                    .next()
                    .unwrap_or_else(|| Value::new_undefined(js.clone())),
            )?
        };
        () => {
            &next!(String)
        };
    }
    macro_rules! table {
        ($($name:literal => $value:expr,)*) => {
            match name.as_str() {
                $($name => $value.into_js(&js),)*
                _ => Err(Exception::throw_message(&js, "the host has no such function")),
            }
        };
    }
    let scope = |lasting| {
        if lasting {
            store::Scope::Lasting
        } else {
            store::Scope::Conversation
        }
    };
    table! {
        "command" => ctx::command(),
        "event" => ctx::event(),
        "eventRaw" => ctx::event_raw(),
        "platform" => ctx::platform(),
        "mode" => ctx::mode(),
        "isYolo" => ctx::is_yolo(),
        "isRepeat" => ctx::is_repeat(),
        "sessionId" => ctx::session_id(),
        "transcriptPath" => ctx::transcript_path(),
        "cwd" => ctx::cwd(),
        "project" => ctx::project(),
        "model" => ctx::model(),
        "effort" => ctx::effort(),
        "prompt" => ctx::prompt(),
        "tool" => ctx::tool(),
        "kind" => ctx::tool_kind(),
        "files" => ctx::files().into_iter().map(|file| vec![file.path, file.given, file.action]).collect::<Vec<_>>(),
        "newContent" => ctx::new_content(next!(u32)),
        "detail" => ctx::detail(next!()),
        "args" => ctx::args(),
        "output" => ctx::output(),
        "rawInput" => ctx::raw(),
        "outcome" => ctx::outcome(),
        "commands" => shell::commands().into_iter().map(command).collect::<Vec<_>>(),
        "stdin" => shell::stdin(next!(u32)),
        "inlineCode" => shell::inline_code(next!(u32)).into_iter().map(|code| vec![code.language, code.text]).collect::<Vec<_>>(),
        "actions" => actions::all().iter().map(action).collect::<Vec<_>>(),
        "isReadOnly" => actions::is_read_only(),
        "invocation" => actions::invocation_at(next!(u32)).map(invocation),
        "place" => place(next!(u32)),
        "parseUrl" => crate::wasm_hook::rule::script::parse_url(next!(), next!(Option<String>).as_deref()),
        "decode" => text(&next!(Vec<u8>)),
        "encode" => next!(String).into_bytes(),
        "unclear" => shell::unclear(),
        "gitRoot" => sys::git_root(),
        "gitBranch" => sys::git_branch(),
        "gitChanges" => answered(&js, repository::changes(next!(), &next!(Vec<String>)))?
            .into_iter()
            .map(|change| vec![change.path, change.kind])
            .collect::<Vec<_>>(),
        "gitUntracked" => answered(&js, repository::untracked(next!(), &next!(Vec<String>), &[]))?
            .into_iter()
            .map(|untracked| vec![untracked.path, untracked.kind])
            .collect::<Vec<_>>(),
        "gitCommit" => answered(&js, repository::commit(next!(), next!()))?,
        "gitIsAncestor" => answered(&js, repository::is_ancestor(next!(), next!(), next!()))?,
        "gitRefs" => answered(&js, repository::refs(next!(), next!()))?,
        "rulePath" => sys::rule_path(),
        "settings" => sys::settings(),
        "log" => sys::log(next!(), next!()),
        "mask" => sys::mask(next!(), false),
        "random" => random(),
        "deny" => verdict::deny(next!()),
        "ask" => verdict::ask(next!(), next!(Option<String>).as_deref(), next!(Option<bool>), next!(Option<u32>)),
        "cite" => verdict::cite(next!(), None, None),
        "approve" => verdict::allow(),
        "inject" => verdict::inject(next!()),
        "notice" => verdict::notice(next!()),
        "mutateInput" => verdict::rewrite(next!()),
        "replaceOutput" => verdict::replace_output(next!()),
        "keepGoing" => verdict::keep_going(next!()),
        "stop" => verdict::stop(next!()),
        "get" => store::get(scope(next!(bool)), next!()),
        "set" => store::set(scope(next!(bool)), next!(), next!(Option<String>).as_deref()),
        "env" => env::get(next!()),
        "mayRead" => files::may_read(next!()),
        "exists" => files::exists(next!()),
        "followLinks" => files::follow_links(next!()),
        "read" => read_text(&js, next!())?,
        "list" => files::list(next!()).unwrap_or_default(),
        "write" => files::write(next!(), next!().as_bytes()).map_err(|error| Exception::throw_message(&js, &error.to_string()))?,
        "exec" => run(&exec::Request {
            program: next!(String),
            args: next!(Vec<String>),
            cwd: next!(Option<String>),
            env: pairs(next!(Pairs)),
            input: next!(String).into_bytes(),
            timeout_ms: next!(Option<u32>),
        }),
        "http" => send(&http::Request {
            method: next!(String),
            url: next!(String),
            headers: pairs(next!(Pairs)),
            body: next!(String).into_bytes(),
            timeout_ms: next!(Option<u32>),
        }),
    }
}

/// An empty answer would pass for a clean tree, so the lack of one is thrown.
fn answered<T>(js: &Ctx, answer: std::result::Result<T, repository::Error>) -> Result<T> {
    answer.map_err(|error| match error {
        repository::Error::NoRepository => {
            Exception::throw_message(js, "there is no git repository here")
        }
        repository::Error::Unreadable(why) => {
            Exception::throw_message(js, &format!("cannot read the repository: {why}"))
        }
    })
}

fn command<'js>(command: shell::Command) -> impl IntoJs<'js> {
    let word = |word: shell::Word| List((word.text, word.known, word.glob));
    let words: Vec<_> = command.words.into_iter().map(word).collect();
    let redirects: Vec<_> = command
        .redirects
        .into_iter()
        .map(|redirect| List((redirect.operator, word(redirect.target))))
        .collect();
    let env: Pairs = command.env.into_iter().map(List).collect();
    List((
        command.program,
        words,
        command.flags,
        command.wrappers,
        env,
        redirects,
        command.dir,
        command.remote,
        command.piped_from,
        command.source,
    ))
}

fn action<'js>(action: &actions::Action) -> impl IntoJs<'js> + use<'js> {
    let details: Pairs = action.details().into_iter().map(List).collect();
    List((
        action.kind(),
        action.target(),
        action.is_pattern(),
        action.is_tree(),
        action.is_remote(),
        action.command(),
        details,
    ))
}

fn invocation<'js>(invocation: actions::Invocation) -> impl IntoJs<'js> {
    let options: Vec<_> = invocation
        .options()
        .into_iter()
        .map(|option| List((option.name, option.names, option.values)))
        .collect();
    List((
        invocation.program(),
        invocation.subcommand(),
        options,
        invocation.operands(),
        invocation.source(),
        invocation.chain(),
    ))
}

fn run(request: &exec::Request) -> List<(i32, String, String)> {
    List(match exec::run(request) {
        Ok(output) => (
            output.code.unwrap_or(-1),
            text(&output.stdout),
            text(&output.stderr),
        ),
        Err(exec::Error::NotFound) => (
            -1,
            String::new(),
            format!("`{}` was not found", request.program),
        ),
        Err(exec::Error::Timeout) => (-1, String::new(), "it timed out".to_owned()),
        Err(exec::Error::Other(why)) => (-1, String::new(), why),
    })
}

fn send(request: &http::Request) -> List<(u16, Pairs, String)> {
    List(match http::send(request) {
        Ok(response) => (
            response.status,
            response.headers.into_iter().map(List).collect(),
            text(&response.body),
        ),
        Err(http::Error::Timeout) => (0, Vec::new(), "the request timed out".to_owned()),
        Err(http::Error::Other(why)) => (0, Vec::new(), why),
    })
}

/// QuickJS's own generator would start from the snapshot's state in every call.
fn random() -> f64 {
    unsafe extern "C" {
        fn getentropy(buffer: *mut u64, length: usize) -> i32;
    }
    let mut bits = 0;
    // SAFETY: the buffer has that length.
    unsafe { getentropy(&raw mut bits, size_of::<u64>()) };
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// `None` if there is no such file. One that cannot be read must not pass for that.
fn read_text(js: &Ctx, path: &str) -> Result<Option<String>> {
    match files::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy_owned(bytes))),
        Err(files::Error::NotFound) => Ok(None),
        Err(_) if files::list(path).is_ok() => Ok(None),
        Err(files::Error::Other(why)) => Err(Exception::throw_message(
            js,
            &format!("cannot read `{path}`: {why}"),
        )),
    }
}
