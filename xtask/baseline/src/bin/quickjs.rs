//! B1 and B10: a native QuickJS hook with no sandbox, which does ai-hook's work on each call.
//!
//! Once: list its own folder, parse and copy the payload, read the rules, make a runtime. For each rule:
//! make a context, build `ctx`, bind `console` and `sys`, compile 7 KB of helpers, compile the rule, call it.
//! It leaves out ai-hook's analysis of the command, and so is if anything faster.

use std::{env, error::Error, fs, io};

use rquickjs::{
    Context, Function, Object, Runtime, Value,
    context::intrinsic::{Date, Eval, Json, MapSet, Promise, RegExp, RegExpCompiler},
};

/// Real helper code of the right size, which is compiled but for the most part never run.
const HELPERS: &str = concat!(
    include_str!("../../../../plugins/javascript/prelude/helpers.js"),
    include_str!("../../../../plugins/javascript/prelude/spans.js"),
    include_str!("../../../../plugins/javascript/prelude/run.js"),
);

fn main() -> Result<(), Box<dyn Error>> {
    fs::read_dir(env::current_exe()?.with_file_name(""))?.for_each(drop);
    let payload: serde_json::Value = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let mut paths: Vec<_> = fs::read_dir(env::args().nth(1).ok_or("name a folder of rules")?)?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    let rules = paths
        .iter()
        .map(fs::read_to_string)
        .collect::<Result<Vec<_>, _>>()?;
    let (payload, runtime) = (std::hint::black_box(&payload).clone(), Runtime::new()?);
    for rule in rules {
        Context::custom::<(Date, Eval, RegExpCompiler, RegExp, Json, MapSet, Promise)>(&runtime)?
            .with(|js| -> rquickjs::Result<()> {
            let (ctx, sys) = (Object::new(js.clone())?, Object::new(js.clone())?);
            for (name, value) in payload.as_object().into_iter().flatten() {
                ctx.set(name, value.as_str())?;
            }
            ctx.set("cmd", payload["tool_input"]["command"].as_str())?;
            ctx.set("args", js.json_parse(payload["tool_input"].to_string())?)?;
            for name in [
                "env", "exists", "readText", "list", "root", "branch", "exec", "get", "post",
                "log", "error",
            ] {
                sys.set(
                    name,
                    Function::new(js.clone(), |name: String| env::var(name).ok())?,
                )?;
            }
            js.globals().set("console", sys.clone())?;
            js.eval::<(), _>(HELPERS)?;
            let body: Function = js.eval(format!(
                "(function (ctx, sys) {{ {} }})",
                rule.replace("export default", "return")
            ))?;
            let verdict: Value = body
                .call::<_, Function>((ctx.clone(), sys.clone()))?
                .call((ctx, sys))?;
            if !verdict.is_null() {
                println!("deny");
            }
            Ok(())
        })?;
    }
    Ok(())
}
