// Words for the screen.

/** For notifications and a view's message, where VS Code would make a link of `[a](command:b)` and an icon of `$(a)`. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/** Makes control characters and bidirectional overrides visible. Each stays one unit long, so columns hold. */
export function printable(text: string): string {
  return text.replaceAll("\t", " ").replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function reason(error: unknown): string {
  return inert(error instanceof Error ? error.message : String(error));
}
