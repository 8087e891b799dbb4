// The status bar item.

import * as vscode from "vscode";
import type { WorkDoneProgressBegin, WorkDoneProgressEnd, WorkDoneProgressReport } from "vscode-languageclient/node";

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.item.name = "xrefd";
    this.item.command = { title: "xrefd", command: "workbench.action.quickOpen", arguments: [">xrefd: "] };
    this.item.show();
  }

  starting(): void {
    this.show("$(sync~spin) xrefd", "xrefd is starting");
  }

  indexing(progress: WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd): void {
    if (progress.kind === "end") {
      this.show("$(check) xrefd", "xrefd's index is up to date");
    } else {
      const files = progress.message ? ` (${progress.message} files)` : "";
      this.show(`$(sync~spin) xrefd ${progress.percentage ?? 0}%`, `xrefd is indexing${files}. You can navigate already.`);
    }
  }

  stopped(why: string): void {
    this.show("$(error) xrefd", why);
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(text: string, tooltip: string): void {
    this.item.text = text;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: tooltip };
  }
}
