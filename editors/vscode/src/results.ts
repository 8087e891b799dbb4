// The Search view: its question, its filters and the latest answer.

import * as vscode from "vscode";
import { relocate } from "./places";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { counted, inert, printable, reason } from "./text";
import { type Item, items } from "./tree";

const VIEW = "xrefd.results";

type Question =
  | { kind: "search"; query: string }
  | { kind: "references"; uri: vscode.Uri; position: vscode.Position; text: string; name?: string };

interface Options {
  bySymbol: boolean;
  onlyWrites: boolean;
  unlimited: boolean;
  paths: string; // as typed: `kernels/, -_test`
}

export class Results implements vscode.TreeDataProvider<Item>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this, showCollapseAll: true });
  private question?: Question;
  private options: Options = { bySymbol: false, onlyWrites: false, unlimited: false, paths: "" };
  private top: Item[] = [];
  private pending?: vscode.CancellationTokenSource;

  constructor(private readonly server: Server) {}

  getTreeItem(item: Item): Item {
    return item;
  }

  getChildren(item?: Item): Item[] {
    return item ? item.children() : this.top;
  }

  /** Asks for the query, unless a key binding gave one. */
  async search(given?: unknown): Promise<void> {
    const query =
      typeof given === "string"
        ? given
        : await vscode.window.showInputBox({
            title: "xrefd: Search",
            prompt: 'word  "a phrase"  wild*card  /pattern/  -without  def:Name  path:kernels  lang:cpp',
            value: wordAtCursor() ?? (this.question?.kind === "search" ? this.question.query : ""),
          });
    if (query?.trim()) await this.ask({ kind: "search", query });
  }

  async references(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const position = editor.selection.start;
    await this.ask({ kind: "references", uri: editor.document.uri, position, text: editor.document.lineAt(position).text });
  }

  async filterPaths(): Promise<void> {
    const paths = await vscode.window.showInputBox({
      title: "xrefd: Filter by Path",
      prompt: "Parts of paths or globs, with commas between. A leading - leaves paths out. Empty shows all.",
      placeHolder: "core/kernels, -*_test.cc",
      value: this.options.paths,
    });
    if (paths !== undefined) await this.refresh({ paths: paths.trim() });
  }

  clear(): Promise<void> {
    this.question = undefined;
    return this.refresh({ paths: "" });
  }

  /** Asks the question again. Only the latest request may touch the view. */
  async refresh(changes: Partial<Options> = {}): Promise<void> {
    this.pending?.cancel();
    const { token } = (this.pending = new vscode.CancellationTokenSource());
    const { question } = this;
    const options = (this.options = { ...this.options, ...changes });
    const context = { question: question?.kind, bySymbol: options.bySymbol, onlyWrites: options.onlyWrites };
    for (const [key, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `xrefd.${key}`, value);
    }
    this.show([], question && "Searching…");
    if (!question) return;
    try {
      const listing = await vscode.window.withProgress({ location: { viewId: VIEW } }, () =>
        this.request(question, options, token),
      );
      if (token.isCancellationRequested) return;
      this.show(items(listing, question.kind === "search" && options.bySymbol), summary(question, options, listing));
    } catch (error) {
      if (!token.isCancellationRequested) this.show([], reason(error));
    }
  }

  dispose(): void {
    this.pending?.cancel();
    this.view.dispose();
    this.changed.dispose();
  }

  private async ask(question: Question): Promise<void> {
    this.question = question;
    const answered = this.refresh({ onlyWrites: false, unlimited: false });
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    await answered;
  }

  private async request(question: Question, options: Options, token: vscode.CancellationToken) {
    const client = await this.server.client();
    if (question.kind === "search") {
      const params = { ...filters(options), query: question.query, symbols: options.bySymbol };
      return client.sendRequest(protocol.search, params, token);
    }
    const document = await vscode.workspace.openTextDocument(question.uri);
    const position = question.position.with(relocate(document, question.position.line, question.text));
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(document, position);
    const only = options.onlyWrites ? ("writes" as const) : undefined;
    const listing = await client.sendRequest(protocol.references, { ...filters(options), ...place, only }, token);
    if (listing.name !== (question.name ??= listing.name)) {
      throw new Error(`The line with ${question.name} has changed. List its references again.`);
    }
    return listing;
  }

  private show(top: Item[], message?: string): void {
    this.top = top;
    this.view.message = message;
    this.changed.fire();
  }
}

function wordAtCursor(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor?.selection.isSingleLine) return undefined;
  const { document, selection } = editor;
  const range = selection.isEmpty ? document.getWordRangeAtPosition(selection.active) : selection;
  return range && document.getText(range);
}

function filters({ paths, unlimited }: Options): protocol.Filters {
  const patterns = paths.split(",").map((pattern) => pattern.trim());
  return {
    paths: patterns.filter((pattern) => /^[^-!]/.test(pattern)),
    exclude: patterns.filter((pattern) => /^[-!]./.test(pattern)).map((pattern) => pattern.slice(1)),
    limit: unlimited ? undefined : vscode.workspace.getConfiguration("xrefd").get("lineLimit"),
  };
}

/** Names everything that narrows the answer: `radius_: the first 3 writes in 2 files (paths: engine/)`. */
function summary(question: Question, options: Options, { name, lines, truncated }: protocol.Listing): string {
  if (!name) return "There is no name at the cursor, or xrefd does not index this file.";
  const noun = question.kind === "search" ? "line" : options.onlyWrites ? "write" : "reference";
  const files = counted(new Set(lines.map((line) => line.uri)).size, "file");
  const found = lines.length ? `${truncated ? "the first " : ""}${counted(lines.length, noun)} in ${files}` : `no ${noun}s`;
  const possible = lines.filter((line) => line.possible).length;
  const notes = `${possible ? `, ${possible} only possible` : ""}${options.paths && ` (paths: ${options.paths})`}`;
  return inert(printable(`${name}: ${found}${notes}`));
}
