//! The catalogue of every message that is translated. Each entry becomes a function of that name.

use std::fmt::Display;

use super::language::Language;

/// What a person may type to agree, in any of the languages.
pub const YES: [&str; 3] = ["y", "yes", "是"];

macro_rules! messages {
    ($($name:ident($($argument:ident),*) { en: $english:literal, zh: $chinese:literal, })*) => {$(
        #[doc = $english]
        pub fn $name($($argument: impl Display),*) -> String {
            match Language::current() {
                Language::En => format!($english),
                Language::Zh => format!($chinese),
            }
        }
    )*};
}

messages! {
    allow() {
        en: "Allow",
        zh: "允许",
    }
    deny() {
        en: "Deny",
        zh: "拒绝",
    }
    countdown(seconds) {
        en: "Denied in {seconds} s unless you allow it.",
        zh: "若不允许，将在 {seconds} 秒后拒绝。",
    }
    dialog_title(agent) {
        en: "Let {agent} do this?",
        zh: "允许 {agent} 执行此操作吗？",
    }
    user_refused() {
        en: "The user was asked, and did not approve. Do not try again or work around it.",
        zh: "已询问用户，但未获批准。请勿重试或绕过。",
    }
    needs_code(code) {
        en: "This needs the user's approval. Ask them to run `wasm-hook approve {code}` in their own terminal, then repeat the same call.",
        zh: "此操作需要用户批准。请用户在自己的终端中运行 `wasm-hook approve {code}`，然后重复同一调用。",
    }
    nobody_to_ask() {
        en: "This needs a person's approval, and nobody can be asked here.",
        zh: "此操作需要人工批准，但此处无人可问。",
    }
    agent_wants(agent, dir) {
        en: "{agent} wants to do this in {dir}:",
        zh: "{agent} 想在 {dir} 中执行：",
    }
    let_through_once() {
        en: "Let it through once?",
        zh: "允许执行一次吗？",
    }
    approved(minutes) {
        en: "Approved. Tell the agent to try again within {minutes} minutes.",
        zh: "已批准。请让代理在 {minutes} 分钟内重试。",
    }
    untrusted_rule_says(rule, reason) {
        en: "This repository's own rule `{rule}`, which the user has not trusted, says: {reason}",
        zh: "此仓库自带且未被用户信任的规则 `{rule}` 表示：{reason}",
    }
    rule_objects() {
        en: "A rule objects to this.",
        zh: "有规则反对此操作。",
    }
    reason_with_check(reason, rule, check) {
        en: "{reason} [rule {rule}, check {check}]",
        zh: "{reason} [规则 {rule}，检查项 {check}]",
    }
    reason_with_rule(reason, rule) {
        en: "{reason} [rule {rule}]",
        zh: "{reason} [规则 {rule}]",
    }
    and_more(count) {
        en: "(and {count} more)",
        zh: "（另有 {count} 项）",
    }
    footer_call(subject) {
        en: "Call: {subject}",
        zh: "调用：{subject}",
    }
    footer_details(id) {
        en: "Details: wasm-hook log {id}",
        zh: "详情：wasm-hook log {id}",
    }
    untrusted_rule_skipped() {
        en: "a rule of this repository was skipped, as it failed or needs more than an untrusted rule gets; review it with `wasm-hook trust --project`",
        zh: "已跳过仓库自带的一条规则：它运行失败，或需要未受信任的规则所没有的权限；请用 `wasm-hook trust --project` 审核",
    }
    rule_skipped(rule, cause) {
        en: "wasm-hook: rule `{rule}` failed and was skipped: {cause}",
        zh: "wasm-hook：规则 `{rule}` 失败，已跳过：{cause}",
    }
    rule_failed(rule, cause) {
        en: "wasm-hook: rule `{rule}` failed: {cause}",
        zh: "wasm-hook：规则 `{rule}` 失败：{cause}",
    }
    nothing_to_rewrite(rule, event) {
        en: "wasm-hook: rule `{rule}` rewrote the input on {event}, where there is none to change.",
        zh: "wasm-hook：规则 `{rule}` 在 {event} 时修改了输入，但此时没有可修改的输入。",
    }
    output_withheld(cause) {
        en: "This output is withheld, because it could not be checked.\n{cause}",
        zh: "此输出未能通过检查，已被隐去。\n{cause}",
    }
    rule_asks_for_this() {
        en: "A wasm-hook rule asks for this.",
        zh: "wasm-hook 规则要求如此。",
    }
    cannot_rewrite(agent, input) {
        en: "A rule changed this input, which {agent} cannot apply here. Use this instead: {input}",
        zh: "有规则修改了此输入，但 {agent} 在此处无法应用。请改用：{input}",
    }
    cannot_replace_output(agent) {
        en: "wasm-hook: a rule would have replaced this output, which {agent} does not allow here.",
        zh: "wasm-hook：有规则要替换此输出，但 {agent} 在此处不允许。",
    }
    tell_user(text) {
        en: "Tell the user this: {text}",
        zh: "请转告用户：{text}",
    }
}
