// The engine blocks its thread while it works, so it lives here, where the page can end it.

import { loadEngine } from "../../engine/browser.ts";
import type { Reply, Request } from "./messages.ts";

const loading = loadEngine(new URL("engine/", location.href));
// The first request reports a failure to load.
loading.catch(() => undefined);

const reply = (message: Reply) => postMessage(message);

async function answer(request: Request): Promise<void> {
  try {
    const engine = await loading;
    reply({ kind: "started" });
    const value = await (request.kind === "run"
      ? engine.run(request.args, request.files)
      : engine.lsp(request.message));
    reply({ kind: "done", value });
  } catch (error) {
    reply({ kind: "failed", reason: error instanceof Error ? error.message : String(error) });
  }
}

addEventListener("message", (event: MessageEvent<Request>) => void answer(event.data));
