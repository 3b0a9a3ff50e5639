/** Finds the scarc program. */

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

const ENVIRONMENTS = [".venv", "venv"];
const HOW_TO_INSTALL =
  "Install it with “pip install .” in a checkout of scarc, into this workspace's .venv or " +
  "anywhere on PATH, or give its place in the setting scarc.path.";

/** By the setting if there is one; else in a workspace folder's virtual environment, or on PATH. */
export async function findProgram(): Promise<string | undefined> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const setting = vscode.workspace.getConfiguration("scarc").get<string>("path", "");
  const inEnvironments = folders.flatMap((folder) =>
    ENVIRONMENTS.map((name) => path.join(folder, name, "bin", "scarc")),
  );
  // In a remote window, a path in the User settings may be one of the other machine.
  const usual = setting && !vscode.env.remoteName ? [] : [...inEnvironments, "scarc"];
  const candidates = [...(setting ? [resolved(setting, folders[0])] : []), ...usual];
  for (const candidate of candidates) {
    const found = await which(candidate, { nothrow: true });
    if (found) {
      return found;
    }
  }
  void explainMissing(setting);
  return undefined;
}

/** A bare name is left for the search of PATH. */
export function resolved(setting: string, folder = homedir()): string {
  const expanded = setting
    .replace(/^~(?=\/)/, () => homedir())
    .replace("${workspaceFolder}", () => folder);
  return expanded.includes("/") ? path.resolve(folder, expanded) : expanded;
}

async function explainMissing(setting: string): Promise<void> {
  const problem = setting ? "The setting scarc.path names no program." : "scarc was not found.";
  const [settings, retry] = ["Open Settings", "Try Again"];
  const choice = await vscode.window.showErrorMessage(
    `${problem} ${HOW_TO_INSTALL}`,
    settings,
    retry,
  );
  if (choice === settings) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "scarc.path");
  } else if (choice === retry) {
    await vscode.commands.executeCommand("scarc.restart");
  }
}
