// Starts `tma-advise lsp` for C and C++ files, and again when its settings change.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start() {
  const settings = vscode.workspace.getConfiguration("tma-advise");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("arguments")] };
  const documentSelector = ["c", "cpp"].map((language) => ({ scheme: "file", language }));
  client = new LanguageClient("tma-advise", server, { documentSelector });
  await client.start().catch(() => {
    vscode.window.showErrorMessage(
      `Cannot run "${server.command} lsp". Check the settings tma-advise.path and tma-advise.arguments.`,
    );
  });
}

async function stop() {
  if (client?.isRunning()) await client.dispose();
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (!change.affectsConfiguration("tma-advise")) return;
      await stop();
      await start();
    }),
  );
  return start();
};

exports.deactivate = stop;
