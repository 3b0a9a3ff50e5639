/** Commands that run scarc in a terminal, where it can ask for a passphrase or a confirmation. */

import { readFile } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { findProgram, resolved } from "./program";

export async function compile(): Promise<void> {
  const trace = vscode.window.activeTextEditor?.document;
  if (trace?.uri.scheme !== "file" || trace.languageId === "scar") {
    void vscode.window.showErrorMessage("Open a saved trace file first.");
    return;
  }
  const folder = await projectFolder();
  if (!folder) {
    return;
  }
  const file = path.join(folder, "scars", "learned.scar");
  const read = (): Promise<string> => readFile(file, "utf8").catch(() => "");
  const before = await read();
  await run("compile", [trace.uri.fsPath], folder);
  if ((await read()) !== before) {
    const firstNew = before.split("\n").length - 1;
    const selection = new vscode.Range(firstNew, 0, firstNew, 0);
    await vscode.window.showTextDocument(vscode.Uri.file(file), { selection, preview: false });
  }
}

export async function consolidate(): Promise<void> {
  await run("consolidate", [], await projectFolder());
}

export async function sign(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("scarc");
  const key = settings.inspect<string>("key")?.globalValue; // never a workspace's
  const bundle = settings.get<string>("bundle");
  const args = [...(key ? ["--key", resolved(key)] : []), ...(bundle ? ["-o", bundle] : [])];
  await run("sign", args, await projectFolder());
}

/** Returns when the command has ended. */
async function run(command: string, args: string[], cwd: string | undefined): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    return;
  }
  const program = cwd && (await findProgram());
  if (!program || !(await savedRulesAndTrace())) {
    return;
  }
  // A process and not a shell's command line, so that no file name is taken for code.
  const execution = new vscode.ProcessExecution(program, [command, ...args], { cwd });
  const scope = vscode.TaskScope.Workspace;
  const task = new vscode.Task({ type: "process" }, scope, command, "scarc", execution, []);
  // Or else a passphrase would be typed into the file in the editor.
  task.presentationOptions = { reveal: vscode.TaskRevealKind.Always, focus: command === "sign" };
  const running = await vscode.tasks.executeTask(task);
  await new Promise<void>((resolve) => {
    const listener = vscode.tasks.onDidEndTask((ended) => {
      if (ended.execution === running) {
        listener.dispose();
        resolve();
      }
    });
  });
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
