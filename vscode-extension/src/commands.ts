/** Commands that run scarc in a terminal, where it can ask for a passphrase or a confirmation. */

import * as path from "node:path";
import * as vscode from "vscode";
import { findProgram, resolved } from "./program";

export async function compile(): Promise<void> {
  const trace = vscode.window.activeTextEditor?.document;
  if (trace?.uri.scheme !== "file" || trace.languageId === "scar") {
    void vscode.window.showErrorMessage("Open a saved trace file first.");
    return;
  }
  await run("compile", [trace.uri.fsPath]);
}

export async function consolidate(): Promise<void> {
  await run("consolidate", []);
}

export async function sign(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("scarc");
  const key = settings.get<string>("key");
  const bundle = settings.get<string>("bundle");
  await run("sign", [...(key ? ["--key", resolved(key)] : []), ...(bundle ? ["-o", bundle] : [])]);
}

async function run(command: string, args: string[]): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    return;
  }
  const cwd = await projectFolder();
  const program = cwd && (await findProgram());
  if (!program || !(await savedRulesAndTrace())) {
    return;
  }
  // A process and not a shell's command line, so that no file name is taken for code.
  const execution = new vscode.ProcessExecution(program, [command, ...args], { cwd });
  const scope = vscode.TaskScope.Workspace;
  await vscode.tasks.executeTask(
    new vscode.Task({ type: "process" }, scope, command, "scarc", execution, []),
  );
}

/** The folder that holds the open file's `scars/`; or else its workspace folder. */
async function projectFolder(): Promise<string | undefined> {
  const file = vscode.window.activeTextEditor?.document.uri;
  const rules = file?.fsPath.lastIndexOf(`${path.sep}scars${path.sep}`) ?? -1;
  if (file && rules > 0) {
    return file.fsPath.slice(0, rules);
  }
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    void vscode.window.showErrorMessage("Open the project's folder first.");
    return undefined;
  }
  const folder =
    (file && vscode.workspace.getWorkspaceFolder(file)) ??
    (folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick());
  return folder?.uri.fsPath;
}

/** scarc reads files, and must not sign or rewrite older text than the editor shows. */
async function savedRulesAndTrace(): Promise<boolean> {
  const active = vscode.window.activeTextEditor?.document;
  const unsaved = vscode.workspace.textDocuments.filter(
    (one) => one.isDirty && !one.isUntitled && (one.languageId === "scar" || one === active),
  );
  return (await Promise.all(unsaved.map((one) => one.save()))).every(Boolean);
}
