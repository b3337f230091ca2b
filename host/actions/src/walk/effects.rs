//! Turns the effects that the catalogue declares, and redirections, into actions.

use super::{Invocation, Printed, Walker};
use crate::{
    Action, How, Kind, Word,
    catalog::format::{Effect, Operands},
    path, word,
};

/// Paths that stand for a stream, and hold nothing.
const STREAMS: [&str; 7] = [
    "/dev/null",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/tty",
    "/dev/fd/*",
    "*/nul",
];
/// How many links or moves of the line are followed from one path.
const MAX_HOPS: usize = 8;
const MAX_MOVED: usize = 64;
const MAX_TARGET: usize = 200;

/// What a path that the line made stands for.
#[derive(Clone)]
pub struct StandIn {
    pub original: String,
    /// Whether it is a symbolic link. Otherwise the original was moved there.
    pub is_link: bool,
}

impl Walker {
    /// Adds an action of a command.
    pub fn act(&mut self, invocation: &Invocation, mut action: Action) {
        action.command = Some(invocation.index);
        action.is_remote |= self.scope.is_remote();
        if action.kind.is_on_file() && action.target == "/dev/null" {
            return;
        }
        // In a script, only what is certain counts.
        if self.is_in_script()
            && !action.is_known()
            && action.kind.is_on_file()
            && action.kind != Kind::Read
            && !self.widens_by_unset(&action)
        {
            action = Action {
                command: action.command,
                ..Action::new(Kind::Opaque, action.target)
            };
        }
        if action.kind == Kind::Delete
            && !action.is_known()
            && self.is_fed_a_listing(invocation.index)
        {
            action.is_tree = true;
        }
        // The file is missing if a test for its absence held, or one for its presence failed.
        let is_missing = |is_negated: &bool| self.position.test_held == Some(*is_negated);
        if action.kind == Kind::Write
            && self
                .tested_files
                .get(&action.target)
                .is_some_and(is_missing)
        {
            action.how = Some(How::Create);
        }
        if action.kind == Kind::ProcessKill
            && !action.is_known()
            && self.is_fed_a_whole_listing(invocation.index)
        {
            action.kind = Kind::ProcessKillAll;
        }
        let moved_inside = self.moved_inside(&action);
        self.actions.extend(moved_inside);
        for _ in 0..MAX_HOPS {
            let original = self.at_original(&action);
            self.actions.push(action);
            let Some(next) = original else { return };
            action = next;
        }
    }

    /// Adds an action that has only a kind and a target.
    pub fn act_on(&mut self, invocation: &Invocation, kind: Kind, target: &str) {
        self.act(
            invocation,
            Action::new(kind, word::clip(target, MAX_TARGET)),
        );
    }

    /// Notes that a path now stands for another.
    pub fn add_stand_in(&mut self, path: String, original: String, is_link: bool) {
        if !self.scope.is_remote() && path::within(&original, &path).is_none() {
            self.stand_ins.insert(path, StandIn { original, is_link });
        }
    }

    /// Deleting a folder also deletes whatever the line has moved into it.
    fn moved_inside(&self, action: &Action) -> Vec<Action> {
        if action.kind != Kind::Delete || !action.is_tree || action.is_remote {
            return Vec::new();
        }
        let folder = action.target.trim_end_matches("/*");
        let later = self.stand_ins.range(format!("{folder}/")..);
        let inside = later
            .take_while(|(to, _)| path::within(to, folder).is_some())
            .map(|(_, moved)| moved);
        let from_outside = inside
            .filter(|moved| !moved.is_link && path::within(&moved.original, folder).is_none());
        let at_original = |moved: &StandIn| Action {
            target: moved.original.clone(),
            is_pattern: word::has_wildcard(&moved.original),
            details: Vec::new(),
            ..action.clone()
        };
        from_outside.take(MAX_MOVED).map(at_original).collect()
    }

    /// The same action where it really lands, if its path goes through a link or a move of this line.
    fn at_original(&self, action: &Action) -> Option<Action> {
        let path = action
            .path()
            .filter(|_| !self.stand_ins.is_empty() && !action.is_remote)?;
        let ends = path
            .match_indices('/')
            .map(|(at, _)| at)
            .chain([path.len()]);
        let mut found =
            ends.filter_map(|end| Some((self.stand_ins.get(&path[..end])?, &path[end..])));
        let original = found.find_map(|(stand_in, rest)| {
            let is_on_link = matches!(action.kind, Kind::Delete | Kind::Move)
                || action.detail("keeps-links").is_some();
            let spares_original =
                is_on_link && rest.is_empty() && action.detail("spelled").is_none();
            let applies = if stand_in.is_link {
                !spares_original
            } else {
                action.kind == Kind::Delete
            };
            applies.then(|| format!("{}{rest}", stand_in.original))
        });
        let original = original?;
        let mut followed = action.clone();
        followed
            .details
            .retain(|(name, _)| !matches!(*name, "spelled" | "file"));
        if action.kind == Kind::Send {
            return Some(followed.with("file", original));
        }
        followed.is_pattern = word::has_wildcard(&original);
        Some(Action {
            target: original,
            ..followed
        })
    }

    pub(super) fn add_effects(&mut self, invocation: &Invocation, effects: &[Effect]) {
        let arguments = &invocation.arguments;
        for effect in effects {
            let is_wanted = effect.with.is_empty() || arguments.has_any(&effect.with);
            if is_wanted && !arguments.has_any(&effect.without) {
                self.add_effect(invocation, effect);
            }
        }
    }

    fn add_effect(&mut self, invocation: &Invocation, effect: &Effect) {
        let has_place = effect.operands.is_some() || effect.option.is_some();
        let targets = self.targets(invocation, effect);
        if effect.action.is_on_file() || (effect.action == Kind::Send && has_place) {
            for target in targets
                .iter()
                .filter(|word| !matches!(word.text.as_str(), "" | "-"))
            {
                self.add_file_effect(invocation, effect, target);
            }
        } else if effect.action == Kind::Serve {
            for target in &targets {
                self.act(
                    invocation,
                    Action::on_path(Kind::Serve, target, invocation.dir.as_deref()),
                );
            }
        } else if effect.action == Kind::Connect || effect.action == Kind::Send {
            for target in targets {
                self.act_on(invocation, effect.action, &path::host(&target.text));
            }
        } else if has_place || effect.default.is_some() {
            for target in targets {
                self.act_on(invocation, effect.action, &target.text);
            }
        } else if effect.action == Kind::Opaque {
            self.act_on(invocation, Kind::Opaque, &invocation.title());
        } else if !asks_for_short_help(invocation) {
            self.act_on(
                invocation,
                effect.action,
                &Word::join(&invocation.arguments.operands, " ").text,
            );
        }
    }

    fn targets(&self, invocation: &Invocation, effect: &Effect) -> Vec<Word> {
        let mut targets = Vec::new();
        if let Some(which) = effect.operands {
            targets.extend_from_slice(invocation.arguments.pick(which));
            targets.retain(|word| {
                !effect
                    .except
                    .iter()
                    .any(|pattern| crate::wildcard(pattern, &word.text))
            });
        }
        if let Some(option) = &effect.option {
            targets.extend(invocation.arguments.values(option).cloned());
        }
        if let Some(default) = effect.default.as_ref().filter(|_| targets.is_empty()) {
            let expanded = match default.strip_prefix("~/") {
                Some(rest) => format!("{}/{rest}", self.scope.word("HOME").text),
                None => default.clone(),
            };
            targets.push(Word {
                glob: word::has_wildcard(&expanded),
                text: expanded,
            });
        }
        let Some(filter) = effect
            .filter
            .as_ref()
            .filter(|filter| invocation.arguments.has(filter))
        else {
            return targets;
        };
        let mut narrowed = Vec::new();
        for folder in &targets {
            for pattern in invocation.arguments.values(filter).take(64) {
                let folder = folder
                    .text
                    .trim_end_matches('*')
                    .trim_end_matches(['/', '\\']);
                let folder = if folder.is_empty() { "." } else { folder };
                narrowed.push(Word::pattern(format!("{folder}/**/{}", pattern.text)));
            }
        }
        narrowed
    }

    fn add_file_effect(&mut self, invocation: &Invocation, effect: &Effect, target: &Word) {
        let arguments = &invocation.arguments;
        let dir = invocation.dir.as_deref();
        let mut action = match effect.action {
            Kind::Send => Action::sending(&self.host_of(invocation), target, dir),
            kind => Action::on_path(kind, target, dir),
        };
        action = action
            .tree(effect.tree || arguments.has_any(&effect.tree_with))
            .keeping_links(effect.keeps_links);
        action.how = effect.how;
        if effect.action == Kind::Chmod
            && effect.how.is_none()
            && effect.operands == Some(Operands::AllButFirst)
        {
            action = action.with("mode", &arguments.operands[0].text);
        }
        if let (Kind::Write, Some(input)) = (effect.action, &invocation.call.input.text)
            && self.spend(input.text.len())
        {
            action = action.with("text", &input.text);
        }
        self.act(invocation, action);
    }

    /// The host that a command has just been found to contact.
    fn host_of(&self, invocation: &Invocation) -> String {
        let own = self
            .actions
            .iter()
            .rev()
            .take(64)
            .take_while(|action| action.command == Some(invocation.index));
        let mut contacts = own.filter(|action| matches!(action.kind, Kind::Connect | Kind::Send));
        contacts.next().map_or_else(
            || Word::unknown("host").text,
            |action| action.target.clone(),
        )
    }

    /// Adds what a command's redirections do. Its other actions start at `first_action`.
    pub(super) fn add_redirects(
        &mut self,
        invocation: &Invocation,
        printed: &Printed,
        first_action: usize,
    ) {
        let call = &invocation.call;
        // The shell opens these, so they start from where the command was started.
        let dir = self.commands[invocation.index].dir.clone();
        for redirect in call
            .redirects
            .iter()
            .filter(|redirect| !redirect.target.text.is_empty())
        {
            let mut action = Action::on_path(Kind::Write, &redirect.target, dir.as_deref());
            let lower = action.target.to_ascii_lowercase();
            if STREAMS.iter().any(|stream| crate::wildcard(stream, &lower)) {
                continue;
            }
            if let Some(address) = lower
                .strip_prefix("/dev/tcp/")
                .or(lower.strip_prefix("/dev/udp/"))
            {
                action = Action::new(Kind::Send, path::host(address));
            } else if redirect.operator == "<" {
                let is_contact = |action: &&Action| {
                    action.command == Some(invocation.index)
                        && matches!(action.kind, Kind::Connect | Kind::Send)
                };
                action = match self.actions[first_action..].iter().find(is_contact) {
                    Some(contact) => {
                        Action::sending(&contact.target, &redirect.target, dir.as_deref())
                    }
                    None => Action {
                        kind: Kind::Read,
                        ..action
                    },
                };
            } else {
                if redirect.operator == ">>" {
                    action = action.how(How::Append);
                }
                // Where the output is unknown, it is most likely made of the command's words and input.
                let text = printed.as_ref().or(call.input.text.as_ref());
                let text = text.map_or_else(
                    || Word::join(call.args(), " ").text,
                    |text| text.text.clone(),
                );
                if self.spend(text.len()) {
                    action = action.with("text", text);
                }
            }
            self.act(invocation, action);
        }
    }
}

/// Whether the last word is a `-h` that the program has no other use for.
fn asks_for_short_help(invocation: &Invocation) -> bool {
    let is_unlisted = invocation
        .arguments
        .options
        .last()
        .is_some_and(|option| option.spec.is_none());
    is_unlisted
        && invocation
            .call
            .args()
            .last()
            .is_some_and(|word| word.text == "-h")
}
