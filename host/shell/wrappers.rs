//! Programs whose job is to start another.

use super::{
    Word,
    expand::name_length,
    word::{listed, option_value},
};

/// How to find the wrapped command. Each text is a space-separated list.
struct Wrapper {
    programs: &'static str,
    /// The subcommands that come first, in order.
    path: &'static str,
    /// Options that take a value.
    valued: &'static str,
    /// Options whose value is a shell line.
    line: &'static str,
    /// Options whose value is the directory to run in.
    chdir: &'static str,
    /// Options with which nothing is run.
    inert: &'static str,
    /// How many operands come before the command.
    operands: usize,
    command: Form,
    remote: bool,
}

#[derive(PartialEq)]
enum Form {
    Words,
    /// The words after `--`.
    AfterDashes,
    /// The words after one of these options.
    After(&'static str),
    /// The words are joined and given to a shell, which reads its input if there are none.
    Joined,
    /// Only the `line` option gives one.
    OptionOnly,
}

const PLAIN: Wrapper = Wrapper {
    programs: "",
    path: "",
    valued: "",
    line: "",
    chdir: "",
    inert: "",
    operands: 0,
    command: Form::Words,
    remote: false,
};
const CONTAINER: Wrapper = Wrapper {
    programs: "docker podman nerdctl docker-compose podman-compose",
    valued: "-e --env --env-file -u --user -v --volume -p --publish --name --network --net --mount --entrypoint -l --label -m --memory \
             --cpus --platform --restart --context -H --host -f --file --project-name --project-directory --profile --index --add-host \
             --cap-add --device --gpus -h --hostname --link --pull --tmpfs --volumes-from --log-driver --security-opt --shm-size",
    chdir: "-w --workdir",
    operands: 1,
    remote: true,
    ..PLAIN
};
const NODE: Wrapper = Wrapper {
    valued: "-p --package -w --workspace --filter -F",
    line: "-c --call",
    chdir: "-C --dir --cwd --prefix",
    ..PLAIN
};
const PYTHON: Wrapper = Wrapper {
    valued: "--with --from --python -p --spec --extra --group --package --env-file --project -n --name -e --environment",
    chdir: "--directory -C",
    ..PLAIN
};
const HOSTED: Wrapper = Wrapper {
    valued: "-a --app -r --remote -s --service -e --environment",
    remote: true,
    ..PLAIN
};

const WRAPPERS: &[Wrapper] = &[
    Wrapper {
        programs: "sudo doas pkexec run0 gsudo",
        valued: "-u -g -h -p -C -T -U -r -t --user --group",
        chdir: "-D --chdir",
        inert: "-l --list",
        ..PLAIN
    },
    Wrapper {
        programs: "env",
        valued: "-u --unset",
        line: "-S --split-string",
        chdir: "-C --chdir",
        ..PLAIN
    },
    Wrapper {
        programs: "command",
        inert: "-v -V",
        ..PLAIN
    },
    Wrapper {
        programs: "builtin nohup setsid unbuffer busybox toybox chronic noglob nocorrect caffeinate cross-env winpty rtk",
        ..PLAIN
    },
    Wrapper {
        programs: "exec",
        valued: "-a",
        ..PLAIN
    },
    Wrapper {
        programs: "time",
        valued: "-f -o --format --output",
        ..PLAIN
    },
    Wrapper {
        programs: "nice ionice stdbuf",
        valued: "-n -c -i -o -e --adjustment --class",
        ..PLAIN
    },
    Wrapper {
        programs: "timeout gtimeout",
        valued: "-s -k --signal --kill-after",
        operands: 1,
        ..PLAIN
    },
    Wrapper {
        programs: "strace ltrace",
        valued: "-e -o -p -s -E -u -P",
        ..PLAIN
    },
    Wrapper {
        programs: "screen",
        valued: "-S -c -t -T -h -Logfile",
        inert: "-r -x -X -ls -list",
        ..PLAIN
    },
    Wrapper {
        programs: "valgrind xvfb-run proxychains proxychains4 torsocks fakeroot firejail",
        valued: "-e -o -p -s -f",
        ..PLAIN
    },
    Wrapper {
        programs: "systemd-run",
        valued: "-u --unit -p --property --uid",
        ..PLAIN
    },
    Wrapper {
        programs: "sshpass",
        valued: "-p -f -d -P",
        ..PLAIN
    },
    Wrapper {
        programs: "taskset chrt chroot gosu su-exec",
        operands: 1,
        ..PLAIN
    },
    Wrapper {
        programs: "flock",
        valued: "-w -E --timeout",
        line: "-c --command",
        operands: 1,
        ..PLAIN
    },
    Wrapper {
        programs: "script",
        line: "-c --command",
        operands: 1,
        ..PLAIN
    },
    Wrapper {
        programs: "su runuser sg",
        valued: "-u -s -g",
        line: "-c --command",
        command: Form::AfterDashes,
        ..PLAIN
    },
    Wrapper {
        programs: "watch",
        valued: "-n --interval",
        command: Form::Joined,
        ..PLAIN
    },
    Wrapper {
        programs: "tmux",
        path: "new-session",
        valued: "-s -n -L -S",
        chdir: "-c",
        command: Form::Joined,
        ..PLAIN
    },
    Wrapper {
        programs: "tmux",
        path: "new",
        valued: "-s -n -L -S",
        chdir: "-c",
        command: Form::Joined,
        ..PLAIN
    },
    Wrapper {
        programs: "git",
        path: "submodule foreach",
        chdir: "-C",
        command: Form::Joined,
        ..PLAIN
    },
    Wrapper {
        programs: "git",
        path: "rebase",
        line: "-x --exec",
        command: Form::OptionOnly,
        ..PLAIN
    },
    Wrapper {
        programs: "npx bunx pnpx",
        ..NODE
    },
    Wrapper {
        programs: "npm pnpm yarn",
        path: "exec",
        ..NODE
    },
    Wrapper {
        programs: "pnpm yarn",
        path: "dlx",
        ..NODE
    },
    Wrapper {
        programs: "bun npm",
        path: "x",
        ..NODE
    },
    Wrapper {
        programs: "uvx",
        ..PYTHON
    },
    Wrapper {
        programs: "uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba",
        path: "run",
        ..PYTHON
    },
    Wrapper {
        programs: "bundle composer rbenv pyenv asdf",
        path: "exec",
        ..PLAIN
    },
    Wrapper {
        programs: "direnv",
        path: "exec",
        operands: 1,
        ..PLAIN
    },
    Wrapper {
        programs: "dotenv dotenv-cli env-cmd",
        valued: "-e -f -v -c",
        ..PLAIN
    },
    Wrapper {
        programs: "aws-vault mise",
        path: "exec",
        command: Form::AfterDashes,
        ..PLAIN
    },
    Wrapper {
        programs: "op doppler dotenvx infisical devbox",
        path: "run",
        command: Form::AfterDashes,
        ..PLAIN
    },
    Wrapper {
        programs: "railway",
        path: "run",
        remote: false,
        ..HOSTED
    },
    Wrapper {
        programs: "nix",
        path: "develop",
        command: Form::After("-c --command"),
        ..PLAIN
    },
    Wrapper {
        programs: "nix",
        path: "shell",
        command: Form::After("-c --command"),
        ..PLAIN
    },
    Wrapper {
        programs: "nix-shell",
        line: "--run --command",
        command: Form::OptionOnly,
        ..PLAIN
    },
    Wrapper {
        programs: "wsl",
        valued: "-d --distribution -u --user",
        chdir: "--cd",
        remote: true,
        ..PLAIN
    },
    Wrapper {
        programs: "ssh mosh",
        valued: "-i -p -l -o -F -J -L -R -D -b -c -e -m -E -I -O -Q -S -W -w -B",
        operands: 1,
        command: Form::Joined,
        remote: true,
        ..PLAIN
    },
    Wrapper {
        path: "exec",
        ..CONTAINER
    },
    Wrapper {
        path: "run",
        ..CONTAINER
    },
    Wrapper {
        path: "container exec",
        ..CONTAINER
    },
    Wrapper {
        path: "compose exec",
        ..CONTAINER
    },
    Wrapper {
        path: "compose run",
        ..CONTAINER
    },
    Wrapper {
        programs: "kubectl oc k",
        path: "exec",
        valued: "-n --namespace --context --kubeconfig",
        command: Form::AfterDashes,
        remote: true,
        ..PLAIN
    },
    Wrapper {
        programs: "lxc incus multipass",
        path: "exec",
        command: Form::AfterDashes,
        remote: true,
        ..PLAIN
    },
    Wrapper {
        programs: "heroku",
        path: "run",
        command: Form::Joined,
        ..HOSTED
    },
    Wrapper {
        programs: "fly flyctl",
        path: "ssh console",
        line: "-C --command",
        command: Form::OptionOnly,
        ..HOSTED
    },
    Wrapper {
        programs: "vagrant",
        path: "ssh",
        line: "-c --command",
        command: Form::OptionOnly,
        ..HOSTED
    },
    Wrapper {
        programs: "gcloud",
        path: "compute ssh",
        valued: "--project --zone",
        line: "--command",
        command: Form::OptionOnly,
        ..HOSTED
    },
    Wrapper {
        programs: "ansible",
        valued: "-m -i -u -e",
        line: "-a --args",
        command: Form::OptionOnly,
        ..HOSTED
    },
    Wrapper {
        programs: "adb",
        path: "shell",
        command: Form::Joined,
        ..HOSTED
    },
];

pub enum Inner {
    Words(Vec<Word>),
    Line(String),
}

pub struct Wrapped {
    pub inner: Inner,
    pub env: Vec<(String, Word)>,
    pub dir: Option<Word>,
    pub remote: bool,
}

pub fn unwrap(program: &str, words: &[Word]) -> Option<Wrapped> {
    let args = words.get(1..)?;
    if program.starts_with("python") && args.len() > 1 && args[0].text == "-m" {
        return Some(Wrapped {
            inner: Inner::Words(args[1..].to_vec()),
            env: Vec::new(),
            dir: None,
            remote: false,
        });
    }
    WRAPPERS
        .iter()
        .filter(|wrapper| wrapper.programs.contains(program) && listed(wrapper.programs, program))
        .find_map(|wrapper| wrapper.open(args))
}

impl Wrapper {
    fn open(&self, mut args: &[Word]) -> Option<Wrapped> {
        let mut path = self.path.split_ascii_whitespace().peekable();
        let (mut operands, mut env, mut dir, mut after_dashes) =
            (self.operands, Vec::new(), None, false);
        let mut line = None;
        while let Some(word) = args.first().filter(|_| line.is_none()) {
            let mut length = 1;
            let name = name_length(&word.text);
            if matches!(self.command, Form::After(options) if listed(options, &word.text)) {
                args = &args[1..];
                break;
            } else if word.text == "--" && !after_dashes {
                after_dashes = true;
            } else if word.text.starts_with('-') && !after_dashes {
                if listed(self.inert, &word.text) {
                    return None;
                }
                line = option_value(self.line, args).map(|(line, _)| line.text);
                let chdir = option_value(self.chdir, args);
                length = chdir
                    .clone()
                    .or_else(|| option_value(self.valued, args))
                    .map_or(1, |(_, length)| length);
                dir = chdir.map(|(dir, _)| dir).or(dir);
            } else if let Some(step) = path.next() {
                (step == word.text).then_some(())?;
            } else if operands > 0 {
                operands -= 1;
            } else if name > 0 && word.text[name..].starts_with('=') && self.command == Form::Words
            {
                env.push((
                    word.text[..name].to_owned(),
                    word.with_text(&word.text[name + 1..]),
                ));
            } else if matches!(self.command, Form::Words | Form::Joined)
                || (after_dashes && self.command == Form::AfterDashes)
            {
                break;
            }
            args = &args[length..];
        }
        let inner = match line {
            _ if path.peek().is_some() || (operands > 0 && line.is_none()) => return None,
            Some(line) => Inner::Line(line),
            None if args.is_empty() && self.command == Form::Joined && self.remote => {
                Inner::Words(vec![Word::literal("sh")])
            }
            None if args.is_empty() => return None,
            None if self.command == Form::Joined => Inner::Line(Word::join(args, " ").text),
            None => Inner::Words(args.to_vec()),
        };
        Some(Wrapped {
            inner,
            env,
            dir,
            remote: self.remote,
        })
    }
}
