// The editor's side of `gpuc lsp`. CodeMirror's client gives hover and completion; diagnostics with
// their quick fixes, and the return of a server whose worker has ended, are added here.

import { type Action, type Diagnostic, lintKeymap, linter } from "@codemirror/lint";
import { LSPClient, LSPPlugin, hoverTooltips, serverCompletion } from "@codemirror/lsp-client";
import type { Extension, Text } from "@codemirror/state";
import { type EditorView, keymap } from "@codemirror/view";
import type * as lsp from "vscode-languageserver-protocol";
import { FOLDER } from "../../engine/api.ts";
import type { Compiler } from "../compiler/compiler.ts";

/** Markdown would let a comment in a link's shader put markup into a tooltip. */
const CAPABILITIES: lsp.ClientCapabilities = {
  textDocument: {
    hover: { contentFormat: ["plaintext"] },
    completion: { completionItem: { documentationFormat: ["plaintext"] } },
    codeAction: { codeActionLiteralSupport: { codeActionKind: { valueSet: ["quickfix"] } } },
  },
};

/** A word that is still being typed should not flash an error at each key. */
const DELAY_MS = 300;

const uriOf = (file: string) => `file://${FOLDER}/${file}`;

function spanOf(doc: Text, { start, end }: lsp.Range): { from: number; to: number } {
  const offset = ({ line, character }: lsp.Position) => {
    const row = doc.line(Math.min(line + 1, doc.lines));
    return Math.min(row.from + character, row.to);
  };
  return { from: offset(start), to: offset(end) };
}

function fixOf(action: lsp.CodeAction, uri: string, doc: Text): Action {
  const edits = action.edit?.changes?.[uri] ?? [];
  return {
    name: action.title,
    apply(view) {
      // The places belong to the text that was checked.
      if (!view.state.doc.eq(doc)) return;
      view.dispatch({ changes: edits.map(({ range, newText }) => ({ ...spanOf(doc, range), insert: newText })) });
      view.focus();
    },
  };
}

export class LanguageServer {
  readonly #client: LSPClient;
  readonly #compiler: Compiler;
  readonly #published = new Map<string, lsp.Diagnostic[]>();
  #modules: Record<string, string> = {};
  /** It is aborted when the server is lost, so that no later one gets what was meant for it. */
  #connection = new AbortController();

  constructor(compiler: Compiler) {
    this.#compiler = compiler;
    const onPublished = (_: LSPClient, params: lsp.PublishDiagnosticsParams) => {
      this.#published.set(params.uri, params.diagnostics);
      return true;
    };
    this.#client = new LSPClient({
      // The compiler has the time limit, and loading it on a slow network may take any time.
      timeout: 3_600_000,
      notificationHandlers: { "textDocument/publishDiagnostics": onPublished },
      extensions: [{ clientCapabilities: CAPABILITIES }, serverCompletion({ override: true }), hoverTooltips()],
    });
    compiler.onEnd = (during) => {
      this.#connection.abort();
      // The text that ended a server would end the next one, which therefore waits for an edit.
      if (during === "run") this.#connect();
    };
    this.#connect();
  }

  /** Gives what an editor of this file needs. The server has no disk, so it is also sent the file's modules. */
  open(file: string, modules: Record<string, string>): Extension {
    for (const path of Object.keys(this.#modules)) this.#client.didClose(uriOf(path));
    this.#modules = modules;
    this.#sendModules();
    return [
      this.#client.plugin(uriOf(file), "gpu"),
      linter((view) => this.#diagnose(view), { delay: DELAY_MS }),
      keymap.of(lintKeymap),
    ];
  }

  #sendModules(): void {
    for (const [path, text] of Object.entries(this.#modules)) {
      this.#client.notification<lsp.DidOpenTextDocumentParams>("textDocument/didOpen", {
        textDocument: { uri: uriOf(path), languageId: "gpu", version: 0, text },
      });
    }
  }

  #connect(): void {
    const { signal } = (this.#connection = new AbortController());
    let receive: (message: string) => void = () => undefined;
    const send = async (message: string) => {
      const answers = await this.#compiler.lsp(message, signal).catch(() => undefined);
      // A request that no server heard gets an empty answer, so that nothing waits for it.
      const { id, method } = JSON.parse(message) as { id?: number; method?: string };
      const result = method === "initialize" ? { capabilities: {} } : null;
      const fallback = id === undefined ? [] : [JSON.stringify({ id, result })];
      (answers ?? fallback).forEach((answer) => receive(answer));
    };
    this.#client.disconnect();
    this.#client.connect({
      send: (message) => void send(message),
      subscribe: (handler) => (receive = handler),
      unsubscribe: () => undefined,
    });
    this.#sendModules();
  }

  async #diagnose(view: EditorView): Promise<Diagnostic[]> {
    const uri = LSPPlugin.get(view)?.uri;
    if (uri === undefined) return [];
    const { doc } = view.state;
    this.#client.sync();
    if (this.#connection.signal.aborted) {
      this.#published.clear();
      this.#connect();
    }
    const { signal } = this.#connection;
    // The server publishes the diagnostics of a change before it answers the next request.
    const actions = await this.#client.request<lsp.CodeActionParams, lsp.CodeAction[] | null>(
      "textDocument/codeAction",
      {
        textDocument: { uri },
        range: { start: { line: 0, character: 0 }, end: { line: doc.lines, character: 0 } },
        context: { diagnostics: [] },
      },
    );
    // What a lost server published is out of date. Its successor is asked, if it has one yet.
    if (signal.aborted) return this.#connection.signal.aborted ? [] : this.#diagnose(view);
    return (this.#published.get(uri) ?? []).map((each) => ({
      ...spanOf(doc, each.range),
      severity: each.severity === 1 ? "error" : "warning",
      message: typeof each.message === "string" ? each.message : each.message.value,
      source: String(each.code),
      actions: (actions ?? [])
        .filter((action) => JSON.stringify(action.diagnostics?.[0]) === JSON.stringify(each))
        .map((action) => fixOf(action, uri, doc)),
    }));
  }
}
