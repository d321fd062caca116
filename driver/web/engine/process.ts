// One instance of a program. Each command gets a new one, so none sees what an earlier one left.
import { Descriptors } from "./descriptors.ts";
import { describe } from "./errors.ts";
import { answer } from "./requests.ts";
import type { Part } from "./requests.ts";
import { bytesOf, Captured, textOf } from "./system.ts";
import type { Finished, Streams, System } from "./system.ts";
import { Exit, wasi } from "./wasi.ts";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  start(): void;
  /** Only gpuc has these two. */
  receive(): void;
  guarded(work: number): void;
}

const FAILED = 1;
const BUG = 70;

export class Process {
  private readonly exports: Exports;
  private given: Part[] = [];

  constructor(module: WebAssembly.Module, system: System, streams: Streams) {
    const files = new Descriptors(system, streams);
    const instance = new WebAssembly.Instance(module, {
      host: this.host(files),
      wasi_snapshot_preview1: wasi(files, () => this.exports.memory.buffer),
      env: { emscripten_notify_memory_growth() {} },
    });
    this.exports = instance.exports as unknown as Exports;
    this.exports._initialize();
  }

  call(entry: "start" | "receive", given: Part[]): void {
    this.given = given;
    this.exports[entry]();
  }

  private host(files: Descriptors): WebAssembly.ModuleImports {
    const bytes = (at: number, size: number) =>
      new Uint8Array(this.exports.memory.buffer, at >>> 0, size >>> 0);
    const asked: Uint8Array[] = [];
    let parts: Uint8Array[] = [];
    return {
      argument(at: number, size: number) {
        asked.push(bytes(at, size).slice());
      },
      request: (at: number, size: number) => {
        try {
          parts = answer(textOf(bytes(at, size)), asked.splice(0), files, this.given).map(bytesOf);
          return 0;
        } catch (error) {
          const { errno, text, subject } = describe(error);
          parts = [text, subject].map(bytesOf);
          return errno;
        }
      },
      next_size: () => (parts.length > 0 ? parts[0].length : -1),
      take(at: number) {
        const [part] = parts.splice(0, 1);
        bytes(at, part.length).set(part);
      },
      guard: (work: number) => {
        try {
          this.exports.guarded(work);
        } catch (error) {
          if (!(error instanceof WebAssembly.RuntimeError)) throw error;
        }
      },
    };
  }
}

/** Firefox has a kind of error of its own for this. */
function isStackOverflow(error: unknown): boolean {
  return error instanceof Error && /call stack size|too much recursion/i.test(error.message);
}

/** What to tell the user of a program that did not reach its end, and with which status. */
export function explainCrash(error: unknown): { status: number; message: string } {
  if (isStackOverflow(error)) {
    return {
      status: FAILED,
      message:
        "error: this shader nests too deeply for the stack that WebAssembly has here; split its " +
        "longest expression or chain of calls, or use gpuc's command line\n",
    };
  }
  const message = `internal error: ${String(error)}\nThis is a bug in gpuc, not in your input.\n`;
  return { status: BUG, message };
}

/** Runs a program to its end, and returns its exit status. The command begins with its name. */
export function run(module: WebAssembly.Module, command: string[], system: System, streams: Streams) {
  try {
    new Process(module, system, streams).call("start", command);
    return 0;
  } catch (error) {
    if (error instanceof Exit) return error.status;
    const { status, message } = explainCrash(error);
    streams.write(2, bytesOf(message));
    return status;
  }
}

export function capture(
  module: WebAssembly.Module,
  command: string[],
  system: System,
  input?: Uint8Array,
): Finished {
  const streams = new Captured(input);
  const status = run(module, command, system, streams);
  return { status, stdout: streams.take(1), stderr: streams.take(2) };
}
