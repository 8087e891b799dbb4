// xrefd's own requests, as docs/protocol.md describes them.

import type { Range, TextDocumentIdentifier, TextDocumentPositionParams } from "vscode-languageclient/node";
import { RequestType, RequestType0 } from "vscode-languageclient/node";

export interface Filters {
  paths: string[];
  exclude: string[];
  limit?: number;
}

export interface Line {
  uri: string;
  range: Range;
  text: string;
  annotation: string;
  role: "definition" | "declaration" | "read" | "write" | "call" | "base" | "text";
  possible: boolean;
  symbol: string;
  symbolId: string;
}

export interface Listing {
  name: string;
  truncated: boolean;
  lines: Line[];
}

type SearchParams = Filters & { query: string; symbols: boolean };
type ReferencesParams = Filters & TextDocumentPositionParams & { only?: "writes" };

export const search = new RequestType<SearchParams, Listing, void>("xrefd/search");
export const references = new RequestType<ReferencesParams, Listing, void>("xrefd/references");
export const rebuild = new RequestType0<null, void>("xrefd/rebuild");
export const switchSourceHeader = new RequestType<TextDocumentIdentifier, string | null, void>(
  "textDocument/switchSourceHeader",
);
