// What the page and its worker say to each other. The worker has one request at a time.

import type { Files, RunResult } from "../../engine/api.ts";

export type Request = { kind: "run"; args: string[]; files: Files } | { kind: "lsp"; message: string };

export type Reply =
  /** The engine is loaded, and has begun the request. */
  { kind: "started" } | { kind: "done"; value: RunResult | string[] } | { kind: "failed"; reason: string };
