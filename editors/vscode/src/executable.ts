// Finds the server. Nothing here is ever relative to a workspace.

import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

/** The absolute path of the executable. It throws an error that tells the user what to do. */
export async function findExecutable(): Promise<string> {
  // VS Code hides an untrusted workspace's value: see `restrictedConfigurations` in package.json.
  const setting = vscode.workspace.getConfiguration("xrefd").get("path", "").trim();
  const chosen = setting.replace(/^~(?=[/\\])/, () => os.homedir());
  if (chosen && !path.isAbsolute(chosen)) {
    throw new Error(`The setting xrefd.path must be an absolute path, not "${setting}".`);
  }
  for (const candidate of chosen ? [chosen] : searchedFolders().map((folder) => path.join(folder, "xrefd"))) {
    const found = await which(candidate, { nothrow: true });
    if (found) return found;
  }
  throw new Error(
    chosen
      ? `The setting xrefd.path names "${setting}", which is not an executable file.`
      : `xrefd was not found on PATH. Run "pipx install ." in xrefd's source folder, or set xrefd.path.`,
  );
}

function searchedFolders(): string[] {
  const listed = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return [...listed.filter((folder) => !isUntrusted(folder)), path.join(os.homedir(), ".local", "bin")];
}

function isUntrusted(folder: string): boolean {
  return !vscode.workspace.isTrusted && vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)) !== undefined;
}
