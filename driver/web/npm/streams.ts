// The process's own streams. WebAssembly cannot wait for an event, so these calls block.
import { readSync, writeSync } from "node:fs";
import { isatty } from "node:tty";
import { parentPort } from "node:worker_threads";
import { codeOf } from "../engine/system.ts";
import type { Streams } from "../engine/system.ts";

const neverChanged = new Int32Array(new SharedArrayBuffer(4));

/** Whoever started the process may have left a stream in the mode that does not block. */
function patiently(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      // Windows reports the end of a pipe as an error.
      if (codeOf(error) === "EOF") return 0;
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(neverChanged, 0, 0, 5);
    }
  }
}

export interface ForTerminal {
  descriptor: 1 | 2;
  bytes: Uint8Array;
}

function write(descriptor: 1 | 2, bytes: Uint8Array): void {
  // A console of Windows shows UTF-8 and colours only through the main thread's streams.
  if (isatty(descriptor)) return parentPort?.postMessage({ descriptor, bytes } satisfies ForTerminal);
  for (let at = 0; at < bytes.length; ) at += patiently(() => writeSync(descriptor, bytes, at));
}

export const STANDARD_STREAMS: Streams = {
  read: (buffer) => patiently(() => readSync(0, buffer)),
  write,
  isTerminal: isatty,
};
