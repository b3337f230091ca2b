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
    untrusted_rule_skipped(rule) {
        en: "this project's rule `{rule}` was skipped, as it needs more than an untrusted rule gets; review it with `wasm-hook trust --project`",
        zh: "已跳过本项目的规则 `{rule}`：它需要未受信任的规则所没有的权限；请用 `wasm-hook trust --project` 审核",
    }
    broken_rule_skipped(rule) {
        en: "this project's rule `{rule}` failed and was skipped; its author has to fix it, and `wasm-hook log` shows the error",
        zh: "本项目的规则 `{rule}` 失败，已跳过；需要其作者修复，`wasm-hook log` 可显示错误",
    }
    edit_failed(rule) {
        en: "this project's rule `{rule}` fails since an edit, and ran as you last reviewed it; its author has to fix it",
        zh: "本项目的规则 `{rule}` 修改后运行失败，已按你上次审核的版本运行；需要其作者修复",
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
    secret_got_through(names, agent) {
        en: "wasm-hook: this output held a secret ({names}), and {agent} does not let it be masked here. The model has seen it, so replace it with a new one.",
        zh: "wasm-hook：此输出含有机密（{names}），而 {agent} 在此处不允许遮盖。模型已看到它，请予以更换。",
    }
    marker_means(marker) {
        en: "wasm-hook: `{marker}` stands for a secret that was left out of this output. The real value is still in place and works. Never write the marker into a file or a command, and edit around the lines that have it.",
        zh: "wasm-hook：`{marker}` 代表此输出中被隐去的机密。真实值仍在原处且有效。切勿将该标记写入文件或命令，编辑时请避开含有它的行。",
    }
    some_and_more(some, count) {
        en: "{some} and {count} more",
        zh: "{some} 及另外 {count} 项",
    }
    undo_lost(what, id) {
        en: "wasm-hook: this call destroyed earlier work ({what}). The user can get it back with `wasm-hook undo {id}`.",
        zh: "wasm-hook：此调用毁掉了先前的工作（{what}）。用户可以运行 `wasm-hook undo {id}` 恢复。",
    }
    undo_lost_for_good(what) {
        en: "wasm-hook: this call destroyed earlier work that could not be saved ({what}).",
        zh: "wasm-hook：此调用毁掉了未能保存的先前工作（{what}）。",
    }
    undo_holds_room(size) {
        en: "wasm-hook: the deleted files still take {size}, so that they can be restored. The user can free that with `wasm-hook clean --undo`.",
        zh: "wasm-hook：为便于恢复，已删除的文件仍占用 {size}。用户可以运行 `wasm-hook clean --undo` 释放。",
    }
    undo_unsaved(path, why) {
        en: "This would destroy `{path}` for good. Git does not have it, and it cannot be saved for undo: {why}. Commit it or copy it elsewhere first.",
        zh: "此操作将永久毁掉 `{path}`。git 中没有它，也无法为撤销而保存：{why}。请先提交或另行复制。",
    }
    undo_cut_short(what, why) {
        en: "wasm-hook: undo does not cover {what}: {why}.",
        zh: "wasm-hook：撤销未覆盖 {what}：{why}。",
    }
    secrets_partly_searched() {
        en: "wasm-hook: this call commits or sends more than could be searched for secrets in time. The rest is unchecked.",
        zh: "wasm-hook：此调用提交或发送的内容过多，未能在时限内全部检查是否含有密钥。其余部分未经检查。",
    }
    undo_too_wide(folder) {
        en: "wasm-hook: `{folder}` is too wide to save as a whole, so here undo covers only the files that a command names. Start the agent in a project's folder.",
        zh: "wasm-hook：`{folder}` 范围太大，无法整体保存，因此撤销在此只覆盖命令中指明的文件。请在项目文件夹中启动代理。",
    }
    undo_too_large() {
        en: "it is too large to copy in the time that a call has",
        zh: "文件太大，无法在一次调用的时限内复制",
    }
    undo_too_much() {
        en: "there is more than one call can save",
        zh: "内容太多，一次调用无法保存",
    }
    undo_no_room() {
        en: "there is no room on the disk, or within `max-size`",
        zh: "磁盘空间不足，或超出 `max-size`",
    }
    undo_unreadable() {
        en: "it cannot be read",
        zh: "无法读取",
    }
    undo_unwritable() {
        en: "undo's store cannot be written",
        zh: "无法写入撤销存储",
    }
    undo_switched_off() {
        en: "undo is switched off",
        zh: "撤销功能已关闭",
    }
    tell_user(text) {
        en: "Tell the user this: {text}",
        zh: "请转告用户：{text}",
    }
}
