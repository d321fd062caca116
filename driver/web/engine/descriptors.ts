// A program's open files. Each is read whole when it is opened, or written whole when it is closed.
import { about, codeOf, joined, readAll, SystemError } from "./system.ts";
import type { Output, Streams, System } from "./system.ts";

/** These names mean the same on every system. */
const STREAMS = new Map<string, 1 | 2>([
  ["-", 1],
  ["/dev/stdout", 1],
  ["/dev/stderr", 2],
]);
const STANDARD_INPUT = "/dev/stdin";
const NOWHERE = "/dev/null";

export class Descriptors {
  hasNoReader = false;
  private readonly reading = new Map<number, { bytes: Uint8Array; at: number }>();
  private readonly writing = new Map<number, { path: string; chunks: Uint8Array[] }>();
  private next = 3;

  constructor(
    readonly system: System,
    readonly streams: Streams,
  ) {}

  readFile(path: string, limit: number): Uint8Array {
    return about(path, () =>
      path === STANDARD_INPUT
        ? readAll((buffer) => this.streams.read(buffer), limit)
        : this.system.readFile(path, limit),
    );
  }

  fileBehind(path: string): string | undefined {
    if (STREAMS.has(path) || path === NOWHERE) return undefined;
    return about(path, () => this.system.fileBehind(path));
  }

  writeFiles(files: Output[]): void {
    for (const { path, bytes } of files) {
      const stream = STREAMS.get(path);
      if (stream) about(path, () => this.write(stream, bytes));
    }
    this.system.writeFiles(files.filter(({ path }) => !STREAMS.has(path) && path !== NOWHERE));
  }

  open(path: string): number {
    this.reading.set(this.next, { bytes: this.readFile(path, Infinity), at: 0 });
    return this.next++;
  }

  create(path: string): number {
    this.writing.set(this.next, { path, chunks: [] });
    return this.next++;
  }

  read(descriptor: number, buffer: Uint8Array): number {
    if (descriptor === 0) return this.streams.read(buffer);
    const file = this.reading.get(descriptor);
    if (!file) throw new SystemError("EBADF");
    const next = file.bytes.subarray(file.at, file.at + buffer.length);
    buffer.set(next);
    file.at += next.length;
    return next.length;
  }

  /** `whence` is C's: from the start, from here or from the end. */
  seek(descriptor: number, offset: number, whence: number): number {
    const file = this.reading.get(descriptor);
    if (!file) throw new SystemError("EINVAL");
    return (file.at = offset + [0, file.at, file.bytes.length][whence]);
  }

  write(descriptor: number, bytes: Uint8Array): void {
    if (descriptor !== 1 && descriptor !== 2) {
      const file = this.writing.get(descriptor);
      if (!file) throw new SystemError("EBADF");
      file.chunks.push(bytes.slice());
      return;
    }
    try {
      this.streams.write(descriptor, bytes);
    } catch (error) {
      this.hasNoReader ||= descriptor === 1 && codeOf(error) === "EPIPE";
      throw error;
    }
  }

  close(descriptor: number): void {
    const file = this.writing.get(descriptor);
    this.reading.delete(descriptor);
    this.writing.delete(descriptor);
    if (file) this.writeFiles([{ path: file.path, bytes: joined(file.chunks) }]);
  }
}
