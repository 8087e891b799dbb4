// The entry point: it ties the commands to the server and the Search view.

import * as vscode from "vscode";
import { open } from "./places";
import * as protocol from "./protocol";
import { Results } from "./results";
import { Server } from "./server";
import { reason } from "./text";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server());
  const results = new Results(server);
  const commands: Record<string, (argument: never) => unknown> = {
    search: (query: unknown) => results.search(query),
    references: () => results.references(),
    groupBySymbol: () => results.refresh({ bySymbol: true }),
    groupByFolder: () => results.refresh({ bySymbol: false }),
    onlyWrites: () => results.refresh({ onlyWrites: true }),
    allReferences: () => results.refresh({ onlyWrites: false }),
    showAll: () => results.refresh({ unlimited: true }),
    filterPaths: () => results.filterPaths(),
    refresh: () => results.refresh(),
    clear: () => results.clear(),
    open,
    switchSourceHeader: () => switchSourceHeader(server),
    restart: () => server.restart(),
    rebuild: async () => (await server.client()).sendRequest(protocol.rebuild),
    showLog: () => server.log.show(),
  };
  context.subscriptions.push(
    results,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`xrefd.${name}`, async (argument: never) => {
        try {
          await run(argument);
        } catch (error) {
          void vscode.window.showErrorMessage(reason(error));
        }
      }),
    ),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("xrefd.path") && server.restart()),
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.close();
}

async function switchSourceHeader(server: Server): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document) return;
  const client = await server.client();
  const other = await client.sendRequest(protocol.switchSourceHeader, { uri: document.uri.toString() });
  if (other) await vscode.window.showTextDocument(vscode.Uri.parse(other));
  else void vscode.window.showInformationMessage("xrefd knows no matching source or header for this file.");
}
