// A listing as tree items. Labels, descriptions and tooltips are plain strings, which VS Code shows as they are.

import * as path from "node:path";
import * as vscode from "vscode";
import type { Line, Listing } from "./protocol";
import { printable } from "./text";

// What is shown around a match, up to the end of a word. More would push the match out of a narrow side bar.
const CONTEXT_BEFORE = /\w{0,8}.{0,9}$/su;
const CONTEXT_AFTER = /^.{0,28}\w{0,12}/su;
// A heading is the end of a symbol's or a folder's name, since in a large tree they all begin alike.
const SYMBOL_END = /[^\s:.]+(::|\.)[^:.]+$/;
const FOLDER_END = /[^/]+\/[^/]+\/$/;
const MOST_EXPANDED = 100; // groups on one level; VS Code fetches each expanded one separately

const ICONS: Record<Line["role"], string> = {
  definition: "symbol-field",
  declaration: "symbol-interface",
  write: "edit",
  read: "eye",
  call: "call-outgoing",
  base: "type-hierarchy-sub",
  text: "quote",
};

export class Item extends vscode.TreeItem {
  children: () => Item[] = () => [];
}

/** Folder, file, line; or symbol, file, line. */
export function items({ lines, truncated }: Listing, bySymbol: boolean): Item[] {
  const groups = grouped(lines, bySymbol ? (line) => line.symbolId : (line) => path.posix.dirname(line.uri));
  if (bySymbol) groups.sort((a, b) => Number(!a[0].symbolId) - Number(!b[0].symbolId));
  const fewFiles = new Set(lines.map((line) => line.uri)).size <= MOST_EXPANDED;
  const top = groups.map((group) => {
    const item = branch(group, groups.length === 1 || (bySymbol ? fewFiles : groups.length <= MOST_EXPANDED));
    const name = printable(bySymbol ? group[0].symbol || "Text and unbound names" : `${folderOf(group[0])}/`);
    item.label = (bySymbol ? SYMBOL_END : FOLDER_END).exec(name)?.[0] ?? name;
    if (item.label !== name) item.description += `  ${name}`;
    item.tooltip = name;
    item.iconPath = new vscode.ThemeIcon(bySymbol ? "symbol-class" : "folder-opened");
    item.children = () => grouped(group, (line) => line.uri).map((each) => file(each, fewFiles, bySymbol));
    return item;
  });
  return truncated ? [showAll(), ...top] : top;
}

function grouped(lines: Line[], key: (line: Line) => string): Line[][] {
  const groups = new Map<string, Line[]>();
  for (const line of lines) {
    const group = groups.get(key(line));
    if (group) group.push(line);
    else groups.set(key(line), [line]);
  }
  return [...groups.values()];
}

function folderOf(line: Line): string {
  return path.posix.dirname(vscode.workspace.asRelativePath(vscode.Uri.parse(line.uri)));
}

let branches = 0;

function branch(lines: Line[], expanded: boolean): Item {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const item = new Item("", expanded ? Expanded : Collapsed);
  item.id = String(branches++); // or it would keep the state of its namesake in the last listing
  item.description = String(lines.length);
  return item;
}

function file(lines: Line[], expanded: boolean, withFolder: boolean): Item {
  const item = branch(lines, expanded);
  item.resourceUri = vscode.Uri.parse(lines[0].uri);
  item.label = printable(path.posix.basename(item.resourceUri.path));
  item.iconPath = vscode.ThemeIcon.File;
  if (withFolder) item.description += `  ${printable(folderOf(lines[0]))}/`;
  item.children = () => lines.toSorted((a, b) => a.range.start.line - b.range.start.line).map(leaf);
  return item;
}

function leaf(line: Line): Item {
  const text = printable(line.text);
  const marks = [line.role === "write" && "[write]", line.possible && "[possible]"];
  const item = new Item(excerpt(text, line.range));
  item.description = printable([...marks, line.annotation].filter(Boolean).join(" "));
  item.tooltip = [text.trim(), item.description, printable(line.symbol)].filter(Boolean).join("\n");
  item.iconPath = line.possible
    ? new vscode.ThemeIcon("question", new vscode.ThemeColor("list.warningForeground"))
    : new vscode.ThemeIcon(ICONS[line.role], line.role === "write" ? new vscode.ThemeColor("charts.red") : undefined);
  item.accessibilityInformation = { label: `${line.range.start.line + 1}: ${text.trim()} ${item.description}`.trim() };
  item.command = { title: "Open", command: "xrefd.open", arguments: [line] };
  return item;
}

/** The line's number and the text around the match, which is highlighted. */
function excerpt(text: string, { start, end }: Line["range"]): vscode.TreeItemLabel {
  const stop = end.line === start.line ? end.character : text.length;
  const before = text.slice(0, start.character).trimStart();
  const after = text.slice(stop).trimEnd();
  const [left, right] = [CONTEXT_BEFORE.exec(before)![0], CONTEXT_AFTER.exec(after)![0]];
  const lead = `${start.line + 1}: ${left === before ? "" : "…"}${left}`;
  const tail = `${right}${right === after ? "" : "…"}`;
  const match = text.slice(start.character, stop);
  return { label: lead + match + tail, highlights: [[lead.length, lead.length + match.length]] };
}

function showAll(): Item {
  const item = new Item("Show all lines");
  item.iconPath = new vscode.ThemeIcon("unfold");
  item.command = { title: "Show All Lines", command: "xrefd.showAll" };
  return item;
}
