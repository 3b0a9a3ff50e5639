"""The real coding agents, each with a home folder of its own, and no telemetry or updates."""

import json
import os
import subprocess
from pathlib import Path

from tests.conftest import ROOT
from tests.integrations.hooks.real.model import Model

PACKAGES = ROOT / ".agents" / "node_modules"  # the Makefile installs them
_PASSED_ON = ("PATH", "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMPDIR")


def session(host, script, folder, prompt="Go on."):
    """Runs one session in `folder`. Returns the model's prompts, and all that the host printed."""
    with Model(script) as model:
        command, env = AGENTS[host](Path.home(), model.url, folder, prompt)
        env |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        proxies = {"http_proxy": model.url, "https_proxy": model.url, "no_proxy": "127.0.0.1"}
        env |= proxies | {name.upper(): value for name, value in proxies.items()}
        done = subprocess.run(
            command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=240
        )
    printed = done.stdout + done.stderr
    assert done.returncode == 0 and not model.script, printed
    return model.prompts, printed


def _claude(home, url, folder, prompt):
    program = next(PACKAGES.glob("@anthropic-ai/claude-code-*/claude"))
    options = "--allowedTools", "Bash", "--permission-mode", "default"
    return [program, "-p", prompt, *options, "--output-format", "stream-json", "--verbose"], {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def _codex(home, url, folder, prompt):
    (home / ".codex").mkdir(exist_ok=True)
    trusted = "\n".join(f'projects."{one}".trust_level = "trusted"' for one in {folder, Path.cwd()})
    (home / ".codex" / "config.toml").write_text(f"""
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
{trusted}
""")
    # A person would trust the hook in /hooks, and Codex's sandbox cannot start in a container.
    options = "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"
    return [PACKAGES / ".bin" / "codex", "exec", *options, prompt], {}


def _gemini(home, url, folder, prompt):
    file = home / ".gemini" / "settings.json"
    file.parent.mkdir(exist_ok=True)
    quiet = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | quiet))
    file.with_name("trustedFolders.json").write_text(json.dumps({str(folder): "TRUST_FOLDER"}))
    return [PACKAGES / ".bin" / "gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", prompt], {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "scripted",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }


def _copilot(home, url, folder, prompt):
    (home / ".copilot").mkdir(exist_ok=True)
    (home / ".copilot" / "config.json").write_text(json.dumps({"trustedFolders": [str(folder)]}))
    program = next(PACKAGES.glob("@github/copilot-*/copilot"))
    return [program, "-p", prompt, "--allow-all-tools", "--allow-all-paths", "--no-auto-update"], {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "scripted",
        "COPILOT_MODEL": "claude-sonnet-4.5",
    }


AGENTS = {"claude": _claude, "codex": _codex, "copilot": _copilot, "gemini": _gemini}
