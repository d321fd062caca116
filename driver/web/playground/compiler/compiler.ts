// gpuc in a worker. A request that crashes, takes too long or is no longer wanted ends the worker,
// and the next request starts another. The worker holds no text of the visitor's that the page lacks.

import type { Files, RunResult } from "../../engine/api.ts";
import type { Reply, Request } from "./messages.ts";

/** A request that is no longer wanted may go on this long, since a new worker costs more. */
const GRACE_MS = 2000;

export interface Command {
  args: string[];
  files: Files;
}

export class Compiler {
  /** It is called when a worker has ended, and with it the language server. */
  onEnd: (during: Request["kind"]) => void = () => undefined;
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  readonly #seconds: number;

  /** `seconds` is the most time that one request may take. */
  constructor(seconds: number) {
    this.#seconds = seconds;
  }

  /** It rejects with a sentence for the visitor, or because `signal` was aborted. */
  async run(command: Command, signal?: AbortSignal): Promise<RunResult> {
    const result = await this.#enqueue({ kind: "run", ...command }, signal);
    signal?.throwIfAborted();
    return result as RunResult;
  }

  lsp(message: string, signal: AbortSignal): Promise<string[]> {
    return this.#enqueue({ kind: "lsp", message }, signal) as Promise<string[]>;
  }

  #enqueue(request: Request, signal?: AbortSignal): Promise<unknown> {
    const result = this.#queue.then(() => {
      signal?.throwIfAborted();
      return this.#send(request, signal);
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #send(request: Request, signal?: AbortSignal): Promise<unknown> {
    const worker = (this.#worker ??= new Worker(new URL("worker.js", document.baseURI), { type: "module" }));
    return new Promise((resolve, reject) => {
      let watch: number | undefined;
      const end = (reason: string) => {
        clearInterval(watch);
        worker.onmessage = worker.onerror = null;
        worker.terminate();
        this.#worker = undefined;
        reject(new Error(reason));
        this.onEnd(request.kind);
      };
      // The clock starts when the engine has loaded, so a slow network is not taken for a hang.
      const startClock = () => {
        const start = performance.now();
        watch = window.setInterval(() => {
          const spent = performance.now() - start;
          if (signal?.aborted && spent > GRACE_MS) end("It was stopped.");
          else if (spent > this.#seconds * 1000)
            end(`It was stopped after ${this.#seconds} seconds. Does a loop never end?`);
        }, 100);
      };
      worker.onerror = (event) => end(`The compiler stopped: ${event.message || "it could not be loaded"}.`);
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if (data.kind === "started") return startClock();
        if (data.kind === "failed") return end(`The compiler stopped: ${data.reason}`);
        clearInterval(watch);
        resolve(data.value);
      };
      worker.postMessage(request);
    });
  }
}

/** Runs tasks of which only the newest matters. */
export class Latest {
  #current = new AbortController();

  /** `onFailure` hears of a failure only if no newer task has begun. */
  start(task: (signal: AbortSignal) => Promise<void>, onFailure: (reason: string) => void): void {
    this.cancel();
    const { signal } = this.#current;
    task(signal).catch((error: unknown) => {
      if (!signal.aborted) onFailure(error instanceof Error ? error.message : String(error));
    });
  }

  cancel(): void {
    this.#current.abort();
    this.#current = new AbortController();
  }
}
