#!/usr/bin/env node
// The `gpuc` command of the npm package.
import { PATHS } from "./paths.ts";
import type { ForTerminal } from "./streams.ts";
import { startThread } from "./thread.ts";

const thread = startThread(process.argv.slice(2).map((text) => PATHS.argument(text)));
thread.on("message", ({ descriptor, bytes }: ForTerminal) => {
  (descriptor === 1 ? process.stdout : process.stderr).write(bytes);
});
thread.on("exit", (status) => (process.exitCode = status));
