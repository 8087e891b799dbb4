// The server's process and its language client.

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, type Middleware, ShowMessageNotification, State } from "vscode-languageclient/node";
import { findExecutable } from "./executable";
import { Status } from "./status";
import { inert, reason } from "./text";

const LANGUAGES = ["c", "cpp", "cuda-cpp", "python"];
const DOCUMENTS = [
  ...LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ scheme, language }))),
  { scheme: "file", language: "plaintext" },
  { scheme: "file", pattern: "**/*.{proto,td,mlir,inc,def}" }, // whichever language another extension gives these
];

export class Server {
  readonly log = vscode.window.createOutputChannel("xrefd", { log: true });
  private readonly status = new Status();
  private current: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  /** The running client. If there is none it tries once more, since the user may have installed xrefd meanwhile. */
  async client(): Promise<LanguageClient> {
    const client = await this.current;
    const running = client && client.state !== State.Stopped ? client : await this.restart();
    if (!running) throw new Error("xrefd is not running.");
    return running;
  }

  restart(): Promise<LanguageClient | undefined> {
    return (this.current = this.stop().then(() => this.start()));
  }

  async close(): Promise<void> {
    await this.stop();
    this.status.dispose();
    this.log.dispose();
  }

  private async stop(): Promise<void> {
    const client = await this.current;
    await client?.dispose(5000).catch((error) => this.log.warn(reason(error)));
  }

  private async start(): Promise<LanguageClient | undefined> {
    this.status.starting();
    try {
      const client = this.create(await findExecutable());
      await client.start();
      return client;
    } catch (error) {
      this.log.error(reason(error));
      this.status.stopped(reason(error));
      void this.offerHelp(reason(error));
      return undefined;
    }
  }

  private create(command: string): LanguageClient {
    this.log.info(`Running ${command} serve`);
    // Not in the workspace, whose files would steer Python and version managers' shims.
    const options = { cwd: path.dirname(command) };
    const client = new LanguageClient(
      "xrefd",
      { command, args: ["serve"], options },
      {
        documentSelector: DOCUMENTS,
        outputChannel: this.log,
        initializationOptions: () => ({ languages: vscode.workspace.getConfiguration("xrefd").get("languages") }),
        synchronize: { configurationSection: "xrefd" },
        middleware: {
          provideWorkspaceSymbols,
          handleWorkDoneProgress: (token, progress, next) => {
            this.status.indexing(progress);
            if (progress.kind === "end") next(token, progress); // frees the token; the rest would show a second spinner
          },
        },
      },
    );
    // A message may quote a workspace's file.
    client.onNotification(ShowMessageNotification.type, ({ message }) => void vscode.window.showErrorMessage(inert(message)));
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "xrefd.running", newState === State.Running);
      if (newState === State.Stopped) this.status.stopped("xrefd has stopped");
    });
    return client;
  }

  private async offerHelp(message: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(message, "Open Setting", "Try Again");
    if (choice === "Open Setting") await vscode.commands.executeCommand("workbench.action.openSettings", "xrefd.path");
    if (choice === "Try Again") await this.restart();
  }
}

/**
 * VS Code filters the answer again: the query's first word against each name, and the other words against its container.
 * So the server gets only the first word, and `dnn::BatchDesc` gets names that are qualified in the same way.
 */
const provideWorkspaceSymbols: Middleware["provideWorkspaceSymbols"] = async (query, token, next) => {
  const [word] = query.trim().split(/\s+/);
  const symbols = await next(word, token);
  const separator = word.match(/::|\./)?.[0];
  if (!separator) return symbols;
  for (const symbol of symbols ?? []) {
    const container = symbol.containerName ? symbol.containerName.split(/::|\./) : [];
    symbol.name = [...(word.startsWith("::") ? [""] : []), ...container, symbol.name].join(separator);
  }
  return symbols;
};
