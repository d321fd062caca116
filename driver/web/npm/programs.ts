// The programs that gpuc starts. The package's own lie beside its scripts, and are compiled on demand.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import os from "node:os";
import { fileURLToPath } from "node:url";
import { capture } from "../engine/process.ts";
import { codeOf } from "../engine/system.ts";
import type { Finished, System } from "../engine/system.ts";
import { bundledTool } from "../engine/tools.ts";
import type { Program } from "../engine/tools.ts";

const compiled = new Map<Program, WebAssembly.Module>();

export function moduleOf(program: Program): WebAssembly.Module {
  const module =
    compiled.get(program) ??
    new WebAssembly.Module(readFileSync(new URL(`${program}.wasm`, import.meta.url)));
  compiled.set(program, module);
  return module;
}

export function startProgram([program, ...args]: string[], input: Uint8Array): Finished {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, {
    input,
    maxBuffer: Infinity,
    windowsHide: true,
  });
  // A program need not read all of its input.
  if (error && codeOf(error) !== "EPIPE") throw error;
  return { status: signal ? 128 + os.constants.signals[signal] : (status ?? 1), stdout, stderr };
}

/** Graphviz loads only asynchronously, and gpuc cannot yield. So it has a process of its own. */
function dot(args: string[], input: Uint8Array): Finished {
  const script = fileURLToPath(new URL("dot.js", import.meta.url));
  return startProgram([process.execPath, script, ...args], input);
}

/** Nothing, unless the command names a program that comes with gpuc. */
export function startBundled(command: string[], input: Uint8Array, system: System) {
  const tool = bundledTool(command[0]);
  if (tool === "dot") return dot(command.slice(1), input);
  return tool && capture(moduleOf(tool), command, system, input);
}
