// What a program in WebAssembly sees of the world. A page keeps it in memory, and Node has a real one.

export interface Status {
  kind: "file" | "folder" | "other";
  /** A device and an inode, which are the same for every path to one file. */
  identity: [bigint, bigint];
}

export interface Output {
  path: string;
  bytes: Uint8Array;
}

export interface Finished {
  status: number;
  stdout: Uint8Array;
  stderr: Uint8Array;
}

/** Paths have forward slashes. A method that fails throws an error with a `code`, as Node's do. */
export interface System {
  /** The absolute path of the current folder. */
  readonly folder: string;
  readonly environment: Record<string, string | undefined>;
  status(path: string): Status;
  list(path: string): string[];
  makeFolder(path: string): void;
  /** Fails with `EFBIG` if the file has more than `limit` bytes. */
  readFile(path: string, limit: number): Uint8Array;
  /** The absolute path that a write would create or replace. A pipe or a device has none. */
  fileBehind(path: string): string | undefined;
  /** Replaces all of the files or none. */
  writeFiles(files: Output[]): void;
  temporaryFile(): string;
  removeTemporary(path: string): void;
  /** Runs another program to its end. */
  start(command: string[], input: Uint8Array): Finished;
}

export interface Streams {
  /** Fills the start of the buffer from standard input, and returns how much. 0 is the end. */
  read(buffer: Uint8Array): number;
  write(descriptor: 1 | 2, bytes: Uint8Array): void;
  isTerminal(descriptor: number): boolean;
}

export class SystemError extends Error {
  constructor(
    readonly code: string,
    readonly subject = "",
  ) {
    super(`${code}: ${subject}`);
  }
}

/** Runs `work`, and makes its failure one about `subject`, a path as the user gave it. */
export function about<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const code = codeOf(error);
    throw code === undefined ? error : new SystemError(code, subject);
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export function bytesOf(data: string | Uint8Array): Uint8Array {
  return typeof data === "string" ? encoder.encode(data) : data;
}

export function textOf(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function joined(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/** Reads to the end, as a pipe tells no size beforehand. */
export function readAll(read: (buffer: Uint8Array) => number, limit: number): Uint8Array {
  const chunks: Uint8Array[] = [];
  const buffer = new Uint8Array(1 << 16);
  let size = 0;
  for (let count = read(buffer); count > 0; count = read(buffer)) {
    size += count;
    if (size > limit) throw new SystemError("EFBIG");
    chunks.push(buffer.slice(0, count));
  }
  return joined(chunks);
}

/** Streams in memory. */
export class Captured implements Streams {
  private readonly written = { 1: [] as Uint8Array[], 2: [] as Uint8Array[] };

  constructor(private input: Uint8Array = new Uint8Array()) {}

  read(buffer: Uint8Array): number {
    const next = this.input.subarray(0, buffer.length);
    buffer.set(next);
    this.input = this.input.subarray(next.length);
    return next.length;
  }

  write(descriptor: 1 | 2, bytes: Uint8Array): void {
    this.written[descriptor].push(bytes.slice());
  }

  isTerminal(): boolean {
    return false;
  }

  /** What was written since the last call. */
  take(descriptor: 1 | 2): Uint8Array<ArrayBuffer> {
    return joined(this.written[descriptor].splice(0));
  }
}
