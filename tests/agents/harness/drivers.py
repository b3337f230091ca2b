"""What each agent needs in order to run offline, and how it is started. No hook is registered here."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from .model import PROMPT
from .sandbox import PROGRAMS, SCRATCH, Sandbox
from .wires import Json, ToolCall

KEY = "not-a-real-key"


class Mode(Enum):
    HEADLESS = "no terminal, and only a hook can stop a tool"
    TRUSTING = "a terminal, and only a hook can stop a tool"
    CAREFUL = "a terminal, and the agent asks before a command"


@dataclass(frozen=True)
class Driver:
    platform: str
    # Writes the agent's settings, given the model's URL, and returns its command line.
    configure: Callable[[Sandbox, str, Mode], list[str]]
    shell_tool: str
    # Matches the agent's own permission prompt, on which `approval_key` approves. Empty if it is run only headless.
    question: str
    # Its file-reading tool, and that tool's key for the path.
    reader: tuple[str, str] | None
    # Tells apart the major versions of one platform.
    version: str = ""
    approval_key: str = "Enter"

    @property
    def name(self) -> str:
        return self.platform + self.version

    def shell(self, command: str, mode: Mode = Mode.HEADLESS) -> ToolCall:
        if self.platform == "cline":
            return ToolCall(self.shell_tool, {"commands": [command]})
        if self.platform in ("droid", "hermes", "kimi", "openclaw", "pi"):
            return ToolCall(self.shell_tool, {"command": command})
        if self.platform != "codex":
            return ToolCall(self.shell_tool, {"command": command, "description": "A step"})
        # Codex asks only when the model wants to leave the sandbox.
        leave = {"sandbox_permissions": "require_escalated", "justification": "A step"}
        return ToolCall(self.shell_tool, {"cmd": command, **(leave if mode is Mode.CAREFUL else {})})


def _claude_like(box: Sandbox, program: str, mode: Mode, settings: Json) -> list[str]:
    # Claude Code has no bypass mode for root, so the tools are allowed by name.
    allowed = [] if mode is Mode.CAREFUL else ["Bash", "Read", "Write"]
    box.write(f".{program}/settings.json", {"permissions": {"allow": allowed}, **settings})
    box.env |= {"DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1"}
    headless = ["-p", "--output-format", "stream-json", "--verbose"] if mode is Mode.HEADLESS else []
    return [program, PROMPT, "--permission-mode", "default", *headless]


def _claude(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    projects = {str(box.project): {"hasTrustDialogAccepted": True}}
    box.write(".claude.json", {"hasCompletedOnboarding": True, "projects": projects})
    return _claude_like(box, "claude", mode, {})


def _codebuddy(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env |= {"CODEBUDDY_BASE_URL": url, "CODEBUDDY_API_KEY": KEY}
    box.env |= {"CODEBUDDY_SKIP_BUILTIN_MARKETPLACE": "1", "CODEBUDDY_DISABLE_HOT_RELOAD": "1"}
    return _claude_like(box, "codebuddy", mode, {"trustedDirectories": [str(box.project)]})


def _codex(box: Sandbox, url: str, mode: Mode) -> list[str]:
    approval, sandbox = ("on-request", "read-only") if mode is Mode.CAREFUL else ("never", "danger-full-access")
    lines = [
        'model = "mock"',
        'model_provider = "mock"',
        f'approval_policy = "{approval}"',
        f'sandbox_mode = "{sandbox}"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features = { plugins = false, apps = false }",
        f'model_providers.mock = {{ name = "mock", base_url = "{url}/v1", wire_api = "responses" }}',
        f'projects."{box.project}".trust_level = "trusted"',
    ]
    box.write(".codex/config.toml", "\n".join(lines) + "\n")
    return ["codex", "exec", PROMPT] if mode is Mode.HEADLESS else ["codex", "--no-alt-screen", PROMPT]


def _gemini_like(box: Sandbox, program: str, mode: Mode, auth: str, settings: Json) -> list[str]:
    quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
    box.write(f".{program}/settings.json", {"security": {"auth": {"selectedType": auth}}, **quiet, **settings})
    box.write(f".{program}/trustedFolders.json", {str(box.project): "TRUST_FOLDER"})
    approval = "default" if mode is Mode.CAREFUL else "yolo"
    return [program, "--approval-mode", approval, "-p" if mode is Mode.HEADLESS else "-i", PROMPT]


def _gemini(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
    return [*_gemini_like(box, "gemini", mode, "gemini-api-key", {}), "-m", "gemini-2.5-pro"]


def _qwen(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"}
    return _gemini_like(box, "qwen", mode, "openai", {"memory": {"enableManagedAutoMemory": False}})


def _copilot(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "mock"}
    # It unpacks itself into the cache, which is slow.
    box.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "XDG_CACHE_HOME": str(SCRATCH / "copilot")}
    box.write(".copilot/config.json", {"trustedFolders": [str(box.project)]})
    return ["copilot", *([] if mode is Mode.CAREFUL else ["--yolo"]), "-p" if mode is Mode.HEADLESS else "-i", PROMPT]


def _minimax(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env["DO_NOT_TRACK"] = "1"
    provider = {
        "name": "mock",
        "kind": "custom",
        "enabled": True,
        "api": "openai-completions",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY, "authMode": "api-key"},
        "models": {"mock": {"limit": {"context": 200_000, "output": 4096}}},
    }
    settings = {
        "defaultModel": "custom_provider:mock/mock",
        "custom_provider": {"mock": provider},
        "permissionMode": "default" if mode is Mode.CAREFUL else "bypassPermissions",
    }
    box.write(".minimax/config.yaml", settings)
    return ["mcode", *(["exec", "--permission", "full"] if mode is Mode.HEADLESS else []), "--no-ptc", PROMPT]


def _configure_opencode(box: Sandbox, url: str, mode: Mode, name: str = "opencode") -> None:
    box.env |= {f"{name.upper()}_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"mock": {}}}
    permission = {"bash": "ask" if mode is Mode.CAREFUL else "allow"}
    settings = {"model": "mock/mock", "provider": {"mock": provider}, "permission": permission}
    box.write(f".config/{name}/{name}.json", settings)
    # It fetches this package at start-up unless it looks installed.
    manifest = {"dependencies": {"@kilocode/plugin" if name == "kilo" else "@opencode-ai/plugin": "*"}}
    box.write(f".config/{name}/package.json", manifest)
    box.write(f".config/{name}/package-lock.json", {"packages": {"": manifest}})
    (box.home / f".config/{name}/node_modules").mkdir()


def _opencode(box: Sandbox, url: str, mode: Mode) -> list[str]:
    _configure_opencode(box, url, mode)
    # Both versions install a command called `opencode`.
    program = PROGRAMS.parent / "opencode-ai/bin/opencode.exe"
    return [str(program), "run" if mode is Mode.HEADLESS else "--prompt", PROMPT]


def _opencode_2(box: Sandbox, url: str, mode: Mode) -> list[str]:
    _configure_opencode(box, url, mode)
    # Without `--standalone` it starts a server that outlives the turn.
    return ["opencode2", *(["run", "--standalone"] if mode is Mode.HEADLESS else ["--standalone", "--prompt"]), PROMPT]


def _grok(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env["MOCK_KEY"] = KEY
    lines = [
        'models.default = "mock"',
        "cli.auto_update = false",
        f'model.mock = {{ model = "mock", name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY" }}',
    ]
    box.write(".grok/config.toml", "\n".join(lines) + "\n")
    approval = [] if mode is Mode.CAREFUL else ["--always-approve"]
    return ["grok", "-m", "mock", *approval, *(["-p"] if mode is Mode.HEADLESS else []), PROMPT]


def _kilo(box: Sandbox, url: str, mode: Mode) -> list[str]:
    _configure_opencode(box, url, mode, "kilo")
    box.env["KILO_DISABLE_DEFAULT_PLUGINS"] = "1"
    return [str(PROGRAMS.parent / "@kilocode/cli-linux-x64/bin/kilo"), "run", PROMPT]


def _chat_provider(url: str) -> Json:
    model = {"id": "mock", "name": "mock", "contextWindow": 200_000}
    return {
        "providers": {"mock": {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [model]}}
    }


def _pi(box: Sandbox, url: str, mode: Mode) -> list[str]:
    box.env["PI_OFFLINE"] = "1"
    box.write(".pi/agent/models.json", _chat_provider(url))
    return ["pi", "--provider", "mock", "--model", "mock", *(["-p"] if mode is Mode.HEADLESS else []), PROMPT]


def _openclaw(box: Sandbox, url: str, _mode: Mode) -> list[str]:
    box.env["NODE_COMPILE_CACHE"] = str(SCRATCH / "openclaw")
    defaults = {"model": {"primary": "mock/mock"}, "workspace": str(box.project), "skipBootstrap": True}
    settings = {"models": _chat_provider(url), "agents": {"defaults": defaults}, "plugins": {"allow": ["openai"]}}
    box.write(".openclaw/openclaw.json", settings)
    return ["openclaw", "agent", "--local", "--agent", "main", "-m", PROMPT]


def _hermes(box: Sandbox, url: str, _mode: Mode) -> list[str]:
    model = f"provider: custom, default: mock, base_url: '{url}/v1', api_key: {KEY}, context_length: 200000"
    box.write(".hermes/config.yaml", f"model: {{{model}}}\nsecurity:\n  tirith_enabled: false\n")
    return [str(PROGRAMS.parents[1] / "python/bin/hermes"), "chat", "--yolo", "--quiet", "--query", PROMPT]


def _cline(box: Sandbox, url: str, _mode: Mode) -> list[str]:
    box.check(["cline", "auth", "-p", "openai-compatible", "-k", KEY, "-m", "mock", "-b", f"{url}/v1"])
    # The script has many denials in a row, each of which it counts as a mistake.
    return ["cline", "--retries", "20", PROMPT]


def _kimi(box: Sandbox, url: str, mode: Mode) -> list[str]:
    lines = [
        'default_model = "mock"',
        "telemetry = false",
        f'providers.mock = {{ type = "openai", base_url = "{url}/v1", api_key = "{KEY}" }}',
        'models.mock = { provider = "mock", model = "mock", max_context_size = 200000 }',
    ]
    box.write(".kimi-code/config.toml", "\n".join(lines) + "\n")
    return ["kimi", *(["-p", PROMPT] if mode is Mode.HEADLESS else ["--auto"])]


def _droid(box: Sandbox, url: str, _mode: Mode) -> list[str]:
    box.env |= {"FACTORY_AIRGAP_ENABLED": "1", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}
    model = {"model": "mock", "id": "custom:mock", "baseUrl": f"{url}/v1", "apiKey": KEY}
    box.write(".factory/settings.json", {"customModels": [model | {"provider": "generic-chat-completion-api"}]})
    program = PROGRAMS.parent / "@factory/cli-linux-x64/bin/droid"
    return [str(program), "exec", "--skip-permissions-unsafe", "-m", "custom:mock", PROMPT]


CLAUDE = Driver("claude_code", _claude, "Bash", "Do you want to proceed", ("Read", "file_path"))
CODEX = Driver("codex", _codex, "exec_command", "Would you like to run", None)
GEMINI = Driver("gemini", _gemini, "run_shell_command", "Allow once", ("read_file", "file_path"))
CODEBUDDY = Driver("codebuddy", _codebuddy, "Bash", "Do you want to proceed", ("Read", "file_path"))
OPENCODE = Driver("opencode", _opencode, "bash", "Permission required", ("read", "filePath"))
OPENCODE_2 = Driver("opencode", _opencode_2, "shell", "Permission required", ("read", "path"), version="2")
MINIMAX = Driver("minimax", _minimax, "bash", "Allow for this conversation", ("read", "path"))
COPILOT = Driver("copilot", _copilot, "bash", "Do you want to", ("view", "path"))
QWEN = Driver("qwen", _qwen, "run_shell_command", "Yes, allow once", ("read_file", "file_path"))
# On its prompt, Enter would approve all later calls too.
GROK = Driver("grok", _grok, "run_terminal_command", "Yes, proceed", ("read_file", "target_file"), approval_key="3")
PI = Driver("pi", _pi, "bash", "", ("read", "path"))
OPENCLAW = Driver("openclaw", _openclaw, "exec", "", ("read", "path"))
HERMES = Driver("hermes", _hermes, "terminal", "", ("read_file", "path"))
CLINE = Driver("cline", _cline, "run_commands", "", ("read_files", "files"))
KILO = Driver("kilo", _kilo, "bash", "", ("read", "filePath"))
KIMI = Driver("kimi", _kimi, "Bash", "", ("Read", "path"))
DROID = Driver("droid", _droid, "Execute", "", ("Read", "file_path"))
WITH_PROMPTS = (CLAUDE, CODEX, GEMINI, CODEBUDDY, OPENCODE, OPENCODE_2, MINIMAX, COPILOT, QWEN, GROK)
ALL = (*WITH_PROMPTS, PI, OPENCLAW, HERMES, CLINE, KILO, KIMI, DROID)
