PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint node-packages test-all test-separate test-extension bench vsix

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.core
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(BIN)/pip install --quiet --editable ".[dev,bench]"
	touch $@

demo: $(VENV)/.core
	$(BIN)/python examples/demo.py

# Many tests start scarc. Where Python may not write bytecode, each would compile it anew.
test: lint
	$(BIN)/python -m compileall -q scarc lsp benchmarks
	$(BIN)/pytest -n auto -m "not full"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy scarc lsp
	$(BIN)/lint-imports

# The proxy is tested in front of the reference filesystem server, and hooks are compared with
# cc-safety-net. They share a command, since npm removes what an earlier one did not save.
FILESYSTEM_SERVER := node_modules/.bin/mcp-server-filesystem
$(FILESYSTEM_SERVER):
	npm install --silent --no-save --no-package-lock --prefix . @modelcontextprotocol/server-filesystem cc-safety-net

# Hooks are tested in the real coding agents. Their programs need no install script.
AGENTS := .agents/node_modules
$(AGENTS):
	mkdir -p .agents
	npm install --silent --no-save --no-package-lock --ignore-scripts --prefix .agents \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 @github/copilot@1.0.102

EXTENSION := vscode-extension
$(EXTENSION)/node_modules: $(EXTENSION)/package.json
	cd $(EXTENSION) && npm install --no-audit --no-fund --loglevel=error
	touch $@

vsix: $(EXTENSION)/node_modules
	cd $(EXTENSION) && npm run --silent package

test-extension: $(EXTENSION)/node_modules
	cd $(EXTENSION) && npm run --silent lint && npm test --silent

# The npm package, with the SDKs that it is tested on, and SARIF's schema.
npm/node_modules: npm/package.json
	cd npm && npm install --no-audit --no-fund --loglevel=error
	touch $@

# Google ADK holds OpenTelemetry back, and Strands the MCP SDK, so they are installed apart.
SEPARATE := .venv-separate
$(SEPARATE)/.ready: pyproject.toml
	$(PYTHON) -m venv $(SEPARATE)
	$(SEPARATE)/bin/pip install --quiet --editable ".[google-adk,strands]" hypothesis pytest pytest-asyncio
	touch $@

test-separate: $(VENV)/.dev $(SEPARATE)/.ready
	$(BIN)/mypy --python-executable $(SEPARATE)/bin/python --cache-dir $(SEPARATE)/mypy \
		--follow-imports silent scarc/integrations/google_adk.py scarc/integrations/strands.py
	cd tests/integrations && ../../$(SEPARATE)/bin/pytest separate test_every_framework.py test_conversations.py

node-packages: $(AGENTS) npm/node_modules $(EXTENSION)/node_modules $(FILESYSTEM_SERVER)

test-all: node-packages test-separate test-extension vsix $(VENV)/.bench
	$(BIN)/python -m tests.cohort.small_model
	$(BIN)/pytest -n auto -m full

bench: npm/node_modules $(VENV)/.bench $(FILESYSTEM_SERVER)
	$(BIN)/pip install --quiet --editable ".[baselines]"
	$(BIN)/python -m benchmarks
