// The engine, wherever its modules come from.
import type { Engine, Files, RunResult } from "./api.ts";
import { loadDot } from "./graphviz.ts";
import { MemorySystem } from "./memory.ts";
import type { Starter } from "./memory.ts";
import { capture, explainCrash, Process } from "./process.ts";
import { Captured, SystemError, textOf } from "./system.ts";
import { bundledTool } from "./tools.ts";
import type { Program } from "./tools.ts";

/** The bodies of what the language server wrote. JSON holds no line end of its own. */
function messagesIn(written: Uint8Array): string[] {
  return textOf(written)
    .split(/Content-Length: \d+\r\n\r\n/)
    .slice(1);
}

export async function createEngine(
  compile: (program: Program) => Promise<WebAssembly.Module>,
): Promise<Engine> {
  const [gpuc, dot] = await Promise.all([compile("gpuc"), loadDot()]);
  const loaded = new Map<Program, WebAssembly.Module>();
  let server: { process: Process; streams: Captured } | undefined;

  // WebAssembly cannot wait for a download. So a command that lacks a tool fails, and is run again.
  async function run(args: string[], files: Files): Promise<RunResult> {
    let missing: Program | undefined;
    const start: Starter = (command, input, system) => {
      const tool = bundledTool(command[0]);
      if (tool === "dot") return dot(command.slice(1), input);
      const module = tool && loaded.get(tool);
      if (module) return capture(module, command, system, input);
      missing ??= tool;
      throw new SystemError("ENOENT");
    };
    const system = new MemorySystem(files, start);
    const { status, stdout, stderr } = capture(gpuc, ["gpuc", ...args], system);
    if (missing === undefined) {
      return { status, stdout: textOf(stdout), stderr: textOf(stderr), files: system.written() };
    }
    loaded.set(missing, await compile(missing));
    return run(args, files);
  }

  function startServer() {
    const streams = new Captured();
    const system = new MemorySystem({}, () => {
      throw new SystemError("ENOENT");
    });
    return { process: new Process(gpuc, system, streams), streams };
  }

  function lsp(message: string): Promise<string[]> {
    try {
      server ??= startServer();
      server.process.call("receive", [message]);
      return Promise.resolve(messagesIn(server.streams.take(1)));
    } catch (error) {
      server = undefined;
      return Promise.reject(new Error(explainCrash(error).message, { cause: error }));
    }
  }

  return { run, lsp };
}
