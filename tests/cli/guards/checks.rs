//! Each check's two examples, from `plugins/guards/checks.toml`.

use super::world;
use crate::docs::checks;

#[test]
fn each_check_stops_one_example_and_passes_the_other() {
    let sandbox = world();
    let leak = "git switch -qc leaky && git add -f .env && git commit -qm leak .env && git rm -q --cached .env && git symbolic-ref HEAD refs/heads/main";
    sandbox.sh(leak).succeeds();
    let mut wrong = Vec::new();
    for check in checks() {
        let text = |key: &str| check[key].as_str().unwrap();
        sandbox.config(&format!(
            "rules.destructive.settings.profile = '{}'",
            text("profile")
        ));
        let stopped = sandbox.bash(text("stops")).all();
        let is_raised = stopped.contains(&format!("check {}]", text("id")));
        if !is_raised
            || !stopped.contains(&format!("\"permissionDecision\":\"{}\"", text("verdict")))
        {
            wrong.push(format!("{}: {stopped}", text("stops")));
        }
        let passed = sandbox.bash(text("passes")).all();
        if !passed.is_empty() {
            wrong.push(format!("{}: {passed}", text("passes")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
