"""Each CLI, set up to use the mock model and nothing else on the network.

Making one writes its settings into the installation's HOME. `program` and `environment` are then
enough for a headless run, and `start` opens it in a terminal, ready for a prompt.
"""

import json
import subprocess

from kairos_core.agents import folders
from tests.support.agents.terminal import Terminal
from tests.support.settings import merged
from tests.support.tools import agent_cli, free_port

KEY = "dummy-key-for-the-mock-model"


class Cli:
    # Its folder among the test tools, its command, and what it shows once it takes a prompt.
    package = command = ready = ""
    # What lets it run commands unasked, unless `start` is given `permissions` of its own.
    permissions = ()

    def __init__(self, kairos, model):
        self.kairos = kairos
        self.program = agent_cli(self.package, self.command)
        self.environment = kairos.environment | {"SHELL": "/bin/bash", "TERM": "xterm-256color"}
        self.environment |= self.set_up(model.url)

    def set_up(self, url):
        """Writes its settings, and returns the variables that it needs."""
        raise NotImplementedError

    def trust(self, folder):
        """Answers in advance the question whether a project is trusted."""

    def project(self, name):
        folder = self.kairos.project(name)
        subprocess.run(["git", "init", "-q", folder], check=True, env=self.environment)
        self.trust(folder)
        return folder

    def start(self, project, *arguments, permissions=None, ready=None):
        permissions = self.permissions if permissions is None else permissions
        command = [self.program, *permissions, *arguments]
        terminal = Terminal(self.kairos, command, self.project(project), self.environment)
        terminal.wait_to_show(self.ready if ready is None else ready)
        return terminal


class ClaudeCode(Cli):
    package, command, ready = "claude-code", "claude", "❯"  # noqa: RUF001
    permissions = ("--permission-mode", "default", "--allowedTools", "Bash")

    def set_up(self, url):
        self.folder = folders.claude_code_folder(self.environment)
        self._state = self.kairos.user_home / ".claude.json"
        approved = {"approved": [KEY[-20:]], "rejected": []}
        update_json(self._state, hasCompletedOnboarding=True, customApiKeyResponses=approved)
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        }

    def trust(self, folder):
        update_json(self._state, projects={str(folder): {"hasTrustDialogAccepted": True}})

    def start(self, *arguments, **options):
        terminal = super().start(*arguments, **options)
        terminal.wait_for(lambda: self.entry(terminal).get("status") == "idle", "it to register")
        return terminal

    def entry(self, terminal):
        """What its registry says of the session."""
        try:
            return json.loads((self.folder / "sessions" / f"{terminal.pid}.json").read_text())
        except (FileNotFoundError, ValueError):
            return {}


class Codex(Cli):
    package, command, ready = "codex", "codex", "mock-model"

    def set_up(self, url):
        self.folder = folders.codex_folder(self.environment)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "config.toml").write_text(f"""
            model = "mock-model"
            model_provider = "mock"
            check_for_update_on_startup = false
            approval_policy = "on-request"
            sandbox_mode = "workspace-write"
            analytics.enabled = false
            feedback.enabled = false
            features = {{daemon_updates = false, plugins = false, apps = false}}
            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
        """)
        return {"MOCK_KEY": KEY}

    def trust(self, folder):
        settings = self.folder / "config.toml"
        table = f'[projects."{folder}"]'
        if table not in (text := settings.read_text()):
            settings.write_text(f'{text}\n{table}\ntrust_level = "trusted"\n')


class Gemini(Cli):
    package, command, ready = "gemini", "gemini", "Type your message"
    permissions = ("--approval-mode", "yolo")

    def set_up(self, url):
        self.folder = folders.gemini_folder(self.environment)
        update_json(
            self.folder / "settings.json",
            security={"auth": {"selectedType": "gemini-api-key"}},
            model={"name": "gemini-2.5-flash"},
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            privacy={"usageStatisticsEnabled": False},
            telemetry={"enabled": False},
        )
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}

    def trust(self, folder):
        update_json(self.folder / "trustedFolders.json", **{str(folder): "TRUST_FOLDER"})


class OpenCode1(Cli):
    package, command, ready = "opencode1", "opencode", "mock-model"

    def set_up(self, url):
        self.folder = folders.opencode_config_folder(self.environment)
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"m": {"name": "mock-model"}},
        }
        update_json(
            self.folder / "opencode.json",
            autoupdate=False,
            share="disabled",
            model="mock/m",
            small_model="mock/m",
            enabled_providers=["mock"],
            provider={"mock": provider},
        )
        off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"]
        return {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}


class OpenCode2(OpenCode1):
    package = "opencode2"

    def __init__(self, kairos, model):
        super().__init__(kairos, model)
        # Its service has one default port, which another test or the user's own may hold.
        command = [self.program, "service", "set", "port", str(free_port())]
        subprocess.run(command, check=True, env=self.environment, cwd=kairos.root, timeout=60)


def update_json(path, **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    before = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(merged(before, changes), indent=2))
