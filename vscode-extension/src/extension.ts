/** Starts the language server once the workspace is trusted, and registers the commands. */

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { compile, consolidate, sign } from "./commands";
import { findProgram } from "./program";

let client: LanguageClient | undefined;
let standardFolder: string | undefined;
let restarts = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const outputChannel = vscode.window.createOutputChannel("scarc", { log: true });
  // One after another, so that two quick changes of a setting leave one server.
  const restart = (): void => {
    restarts = restarts
      .then(() => start(outputChannel))
      .catch((error: unknown) => {
        outputChannel.error(String(error));
      });
  };
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("scarc.compile", compile),
    vscode.commands.registerCommand("scarc.consolidate", consolidate),
    vscode.commands.registerCommand("scarc.sign", sign),
    vscode.commands.registerCommand("scarc.restart", restart),
    vscode.window.onDidChangeActiveTextEditor(protectStandardModule),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("scarc")) {
        restart();
      }
    }),
  );
  restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.state === State.Running) {
    await running.stop();
  }
}

async function start(outputChannel: vscode.LogOutputChannel): Promise<void> {
  const command = vscode.workspace.isTrusted && (await findProgram());
  if (!command) {
    return; // A server that is running is better than none.
  }
  await deactivate();
  const settings = vscode.workspace.getConfiguration("scarc");
  client = new LanguageClient(
    "scarc",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ language: "scar", scheme })),
      initializationOptions: { traces: settings.get("traces"), bundle: settings.get("bundle") },
      outputChannel,
    },
  );
  await client.start();
  standardFolder = await client.sendRequest<string>("scarc/standardFolder", {});
  await protectStandardModule(vscode.window.activeTextEditor);
}

/** An edit to a standard module would change every project's rules, and be lost at an upgrade. */
async function protectStandardModule(editor: vscode.TextEditor | undefined): Promise<void> {
  if (editor && path.dirname(editor.document.uri.fsPath) === standardFolder) {
    await vscode.commands.executeCommand("workbench.action.files.setActiveEditorReadonlyInSession");
  }
}
