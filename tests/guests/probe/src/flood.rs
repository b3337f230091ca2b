//! Hands one host function far more than any rule should.

use wasm_hook_sdk::{Ctx, Program, Request, Scope, Verdict};

pub fn function(ctx: &Ctx, name: &str) -> Result<Verdict, String> {
    let text = "é/".repeat(4 << 20);
    let pairs = || vec![("A".to_owned(), "b".to_owned()); 300_000];
    let local = || Request::get(&ctx.setting("url").unwrap_or_default()).timeout_ms(200);
    match name {
        "detail" => drop(ctx.detail(&text)),
        "arg" => drop(ctx.arg(&text)),
        "field" => drop(ctx.field(&format!("/{text}"))),
        "setting" => drop(ctx.setting(&text)),
        "log" => ctx.log(&text),
        "mask" => drop(ctx.mask(&"-----BEGIN ".repeat(1 << 20))),
        "parse" => drop(ctx.parse(&"$(".repeat(4 << 20), Some(&text))),
        "index" => drop((
            ctx.stdin(usize::MAX),
            ctx.inline_code(usize::MAX),
            ctx.new_content(usize::MAX),
        )),
        "deny" => return Ok(Verdict::deny(text)),
        "ask" => return Ok(Verdict::ask(&text).title(&text).timeout_seconds(u32::MAX)),
        "cite" => return Ok(Verdict::deny("cited").cite(&text, Some(&text), Some(&text))),
        "inject" => return Ok(Verdict::inject(text)),
        "notice" => return Ok(Verdict::notice(text)),
        "rewrite" => return Ok(Verdict::rewrite("{\"a\":".repeat(1 << 20))),
        "replace-output" => return Ok(Verdict::replace_output(text)),
        "keep-going" => return Ok(Verdict::keep_going(text)),
        "stop" => return Ok(Verdict::stop(text)),
        "get" => drop(ctx.get(Scope::Lasting, &text)),
        "set" => ctx.set(Scope::Lasting, &text, Some("")),
        "env" => drop(ctx.env(&text)),
        "may-read" => drop(ctx.may_read(&text)),
        "exists" => drop(ctx.exists(&text)),
        "follow-links" => drop(ctx.follow_links(&text)),
        "read" => drop(ctx.read(&text)),
        "list" => drop(ctx.list(&text)),
        "write" => drop(ctx.write(&text, "")),
        "url" => drop(ctx.send(&Request {
            url: local().url + &text,
            ..local()
        })),
        "headers" => drop(ctx.send(&Request {
            headers: pairs(),
            ..local()
        })),
        "program" => drop(ctx.run(&Program::new(&text))),
        "arguments" => drop(ctx.run(&Program::new("true").args(vec!["word"; 1 << 20]))),
        "variables" => drop(ctx.run(&Program {
            env: pairs(),
            ..Program::new("true")
        })),
        _ => return Err(format!("unknown function {name}")),
    }
    Ok(Verdict::pass())
}
