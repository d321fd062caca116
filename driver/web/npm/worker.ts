// The thread on which gpuc runs: see thread.ts.
import { parentPort, workerData } from "node:worker_threads";
import { MemorySystem } from "../engine/memory.ts";
import { capture, run } from "../engine/process.ts";
import { SystemError } from "../engine/system.ts";
import type { Finished, System } from "../engine/system.ts";
import { DiskSystem } from "./disk.ts";
import { moduleOf, startBundled } from "./programs.ts";
import { STANDARD_STREAMS } from "./streams.ts";
import type { Job } from "./thread.ts";

function startOnlyBundled(command: string[], input: Uint8Array, system: System): Finished {
  const finished = startBundled(command, input, system);
  if (!finished) throw new SystemError("ENOENT");
  return finished;
}

const commandLine = workerData as string[] | undefined;
if (commandLine) {
  process.exit(run(moduleOf("gpuc"), ["gpuc", ...commandLine], new DiskSystem(), STANDARD_STREAMS));
}
parentPort?.on("message", ({ args, files }: Job) => {
  const system = files ? new MemorySystem(files, startOnlyBundled) : new DiskSystem();
  parentPort?.postMessage(capture(moduleOf("gpuc"), ["gpuc", ...args], system));
});
