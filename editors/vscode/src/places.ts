// Places that were noted earlier, in documents that may have been edited since.

import * as vscode from "vscode";
import type { Line } from "./protocol";

const LONGEST_TEXT = 1000; // the server cuts lines there

/** The number of the line nearest to `line` that still reads `text`; `line` itself if there is none. */
export function relocate(document: vscode.TextDocument, line: number, text: string): number {
  const reads = (number: number) => {
    if (number < 0 || number >= document.lineCount) return false;
    const present = document.lineAt(number).text;
    return text.length < LONGEST_TEXT ? present === text : present.startsWith(text);
  };
  for (let distance = 0; distance <= Math.max(line, document.lineCount); distance++) {
    const found = [line + distance, line - distance].find(reads);
    if (found !== undefined) return found;
  }
  return line;
}

/** The focus stays in the tree, so that the arrow keys go on to the next line. */
export async function open({ uri, range: { start, end }, text }: Line): Promise<void> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const line = relocate(document, start.line, text);
  const selection = new vscode.Range(line, start.character, line + end.line - start.line, end.character);
  await vscode.window.showTextDocument(document, { selection, preserveFocus: true });
}
