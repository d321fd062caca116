// Starts gpuc's language server for VS Code, and starts it again when a setting changes.
import { commands, workspace } from "vscode";
import type { ExtensionContext, FileSystemWatcher } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import type { Executable } from "vscode-languageclient/node";

const OPTIONS = ["targetEnv", "allow", "features", "noDefaultFeatures", "extern", "cfg", "define"];

let client: LanguageClient | undefined;

function server(context: ExtensionContext): Executable {
  const chosen = workspace.getConfiguration("gpuc").get<string>("path");
  if (chosen) return { command: chosen, args: ["lsp"] };
  // With this variable, VS Code's own program is Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: "1" };
  const args = [context.asAbsolutePath("gpuc/gpuc.js"), "lsp"];
  return { command: process.execPath, args, options: { env } };
}

async function restart(context: ExtensionContext, fileEvents: FileSystemWatcher): Promise<void> {
  await deactivate();
  const settings = workspace.getConfiguration("gpuc");
  client = new LanguageClient("gpuc", server(context), {
    documentSelector: [{ language: "gpu" }],
    initializationOptions: Object.fromEntries(OPTIONS.map((name) => [name, settings.get(name)])),
    synchronize: { fileEvents },
  });
  await client.start();
}

export function activate(context: ExtensionContext): Promise<void> {
  const watcher = workspace.createFileSystemWatcher("**/{*.gpu,*.rs,Cargo.toml}");
  let last = Promise.resolve();
  // One start waits for another, and the client has itself shown why an earlier one failed.
  const start = () => (last = last.catch(() => undefined).then(() => restart(context, watcher)));
  context.subscriptions.push(
    watcher,
    commands.registerCommand("gpuc.restart", start),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("gpuc") && start()),
  );
  return start();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.dispose();
}
