//! Which remote branches a push would change, and how.

use super::Git;
use crate::{Action, Kind, Word, walk::Walker};

impl Walker {
    pub(super) fn git_push(&mut self, git: &Git) {
        let arguments = &git.invocation.arguments;
        let branch = self.current_branch(git);
        let remote = match arguments.value("--repo").or(git.operands().first()) {
            Some(remote) => remote.text.clone(),
            None => self.default_remote(git, branch.as_deref()),
        };
        let forces = git.has_any(&["--force", "--force-with-lease"]);
        let is_mirror = git.has("--mirror")
            || self.git_boolean(git, &format!("remote.{remote}.mirror")) == Some(true);
        if is_mirror || git.has("--prune") || (forces && git.has("--all")) {
            return self.act_on(git.invocation, Kind::GitMirror, &remote);
        }

        let mut refspecs: Vec<String> = git
            .operands()
            .iter()
            .skip(1)
            .map(|word| word.text.clone())
            .collect();
        if refspecs.is_empty() {
            refspecs = self.default_refspecs(git, &remote, branch.as_deref());
        }
        for refspec in &refspecs {
            let plain = refspec.trim_start_matches('+');
            let is_forced = git.has("--force") || refspec.starts_with('+');
            let destination = match plain.rsplit(':').next().unwrap_or_default() {
                "" if forces || is_forced => {
                    return self.act_on(git.invocation, Kind::GitMirror, &remote);
                }
                "HEAD" | "@" => branch
                    .clone()
                    .unwrap_or_else(|| Word::unknown("branch").text),
                name => name
                    .trim_start_matches("refs/heads/")
                    .trim_start_matches("heads/")
                    .to_owned(),
            };
            let kind = if git.has("--delete") || (plain.starts_with(':') && plain != ":") {
                Kind::GitDeleteRemoteBranch
            } else if is_forced || forces {
                Kind::GitForcePush
            } else {
                Kind::GitPush
            };
            let source = match plain.split(':').next().unwrap_or_default() {
                _ if git.has("--all") => "refs/heads/*",
                "HEAD" | "@" | "" => branch.as_deref().unwrap_or("HEAD"),
                source => source,
            };
            let mut action = Action::new(kind, destination)
                .with("remote", &remote)
                .with("repository", git.target())
                .with("source", source);
            if git.has("--tags") {
                action = action.with("source", "refs/tags/*");
            }
            if kind == Kind::GitForcePush && !is_forced {
                action = action.with("lease", "true");
            }
            self.act(git.invocation, action);
        }
    }

    fn default_remote(&self, git: &Git, branch: Option<&str>) -> String {
        let branch = branch.unwrap_or_default();
        let keys = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        keys.iter()
            .find_map(|key| self.git_config(git, key).pop())
            .unwrap_or_else(|| "origin".to_owned())
    }

    /// What a push with no refspec sends.
    fn default_refspecs(&self, git: &Git, remote: &str, branch: Option<&str>) -> Vec<String> {
        if git.has("--tags") {
            return vec!["refs/tags/*".to_owned()];
        }
        let configured = self.git_config(git, &format!("remote.{remote}.push"));
        if !configured.is_empty() {
            return configured;
        }
        let refspec = match self.git_config(git, "push.default").pop().as_deref() {
            Some("matching") => ":".to_owned(),
            Some("upstream" | "tracking") => {
                let upstream = branch.and_then(|branch| {
                    self.git_config(git, &format!("branch.{branch}.merge"))
                        .pop()
                });
                upstream.unwrap_or_else(|| Word::unknown("upstream").text)
            }
            _ => "HEAD".to_owned(),
        };
        vec![refspec]
    }
}
