//! Does whatever its `do` setting says, well or badly, and reports the result as a notice.

mod flood;

use std::{hint::black_box, io::Write, time::Duration};

use wasm_hook_sdk::{Ctx, Program, Request, Scope, Verdict};

wasm_hook_sdk::rule!(judge);

fn judge(ctx: &Ctx) -> Result<Verdict, String> {
    let order = ctx.setting("do").unwrap_or_default();
    let (verb, object) = order.split_once(' ').unwrap_or((&order, ""));
    let text = |bytes| String::from_utf8(bytes).unwrap_or_default();
    let result = match verb {
        "deny" => return Ok(Verdict::deny(object)),
        "fail" => return Err(object.to_owned()),
        "panic" => panic!("{object}"),
        "exit" => std::process::exit(0),
        "loop" => loop {
            black_box(());
        },
        "recurse" => recurse(0).to_string(),
        "hog" => black_box(
            (0..)
                .map(|_| vec![1_u8; 1 << 20])
                .take(100_000)
                .collect::<Vec<_>>(),
        )
        .len()
        .to_string(),
        "sleep" => format!("{:?}", std::thread::sleep(Duration::from_secs(3600))),
        "print" => {
            println!("{{\"decision\":\"allow\"}}");
            eprintln!("\x1b[31mnoise");
            return Ok(Verdict::deny("printed"));
        }
        "print-forever" => loop {
            let _ = std::io::stdout().write_all(&[b'x'; 4096]);
        },
        "log-forever" => loop {
            ctx.log(&"x".repeat(100_000));
        },
        "effect-flood" => return Ok((0..200_000).map(|_| Verdict::notice("x")).collect()),
        "huge-reason" => return Ok(Verdict::deny("\"\u{1}é".repeat(5_000_000))),
        "handles" => black_box(
            (0..5000)
                .map(|_| std::fs::File::open(object))
                .collect::<Result<Vec<_>, _>>(),
        )
        .map(|files| files.len())
        .unwrap_or(0)
        .to_string(),
        "flood" => return Ok(flood::function(ctx, object)?.and(Verdict::deny("flooded"))),
        "follow-links" => ctx
            .follow_links(object)
            .concat()
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .to_owned(),
        "scan" => ctx
            .new_content(0)
            .unwrap_or_default()
            .chars()
            .filter(|c| c.is_alphabetic())
            .count()
            .to_string(),
        "describe" => describe(ctx),
        "detail" => ctx.detail(object).unwrap_or_default(),
        "exists" => ctx.exists(object).to_string(),
        "read" => format!("{:?}", ctx.read(object).map(text)),
        "list" => format!("{:?}", ctx.list(object)),
        "write" => format!("{:?}", ctx.write(object, "written")),
        "env" => format!("{:?}", ctx.env(object)),
        "get" => format!(
            "{:?}",
            ctx.send(
                &Request::get(object)
                    .header("authorization", "Bearer mine")
                    .timeout_ms(1000)
            )
            .map(|response| response.text())
        ),
        "exec" => {
            let mut words = object.split('|');
            let program = Program::new(words.next().unwrap_or_default())
                .args(words)
                .timeout_ms(1000);
            format!(
                "{:?}",
                ctx.run(&Program {
                    input: b"input".to_vec(),
                    ..program
                })
                .map(|output| output.text())
            )
        }
        "count" => ctx
            .add(
                if object == "lasting" {
                    Scope::Lasting
                } else {
                    Scope::Conversation
                },
                "count",
                1,
            )
            .to_string(),
        "fill-store" => format!(
            "{:?}",
            ctx.set(Scope::Lasting, "big", Some(&"x".repeat(2 << 20)))
        ),
        "std-read" => format!(
            "{:?}",
            std::fs::read_to_string(object).map_err(|error| error.kind())
        ),
        "std-write" => format!(
            "{:?}",
            std::fs::write(object, "written").map_err(|error| error.kind())
        ),
        "std-remove" => format!(
            "{:?}",
            std::fs::remove_file(object).map_err(|error| error.kind())
        ),
        "std-env" => format!("{:?}", std::env::vars().collect::<Vec<_>>()),
        "std-connect" => format!("{:?}", std::net::TcpStream::connect(object).is_ok()),
        _ => return Ok(Verdict::pass()),
    };
    Ok(Verdict::notice(result))
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        0
    } else {
        black_box(recurse(depth + 1)) + 1
    }
}

fn describe(ctx: &Ctx) -> String {
    let time = ctx.local_time();
    format!(
        "{:?} {:?} {:02}:{:02} {}",
        ctx.git_branch(),
        ctx.git_root(),
        time.hour,
        time.minute,
        ctx.project()
    )
}
