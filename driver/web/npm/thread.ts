// The recursion that gpuc's limits allow needs more stack than Node's main thread has.
import { Worker } from "node:worker_threads";
import type { Files } from "../engine/api.ts";

/** A command whose output is kept. It sees `files` alone, or without them the disk. */
export interface Job {
  args: string[];
  files?: Files;
}

/** With a command line, the thread runs it on the process's streams. Without, it takes `Job`s. */
export function startThread(commandLine?: string[]): Worker {
  return new Worker(new URL("worker.js", import.meta.url), {
    workerData: commandLine,
    resourceLimits: { stackSizeMb: 128 },
    // The caller's options, such as `--input-type`, are about its own script.
    execArgv: [],
    // Node would otherwise open the process's streams, and so stop them from blocking.
    stdout: true,
    stderr: true,
  });
}
