// The few calls of WASI that Emscripten's C library makes. Each returns 0 or a value of `errno`.
import type { Descriptors } from "./descriptors.ts";
import { describe } from "./errors.ts";
import { bytesOf, joined } from "./system.ts";

/** This unwinds a program that has called `exit`. */
export class Exit extends Error {
  constructor(readonly status: number) {
    super(`exit status ${status}`);
  }
}

/** `memory` is asked each time, since its buffer changes as it grows. */
export function wasi(files: Descriptors, memory: () => ArrayBuffer): WebAssembly.ModuleImports {
  // An address above 2 GiB arrives as a negative number.
  const view = (at: number) => new DataView(memory(), at >>> 0);
  const store = (at: number, value: number) => view(at).setUint32(0, value, true);
  const buffers = (at: number, count: number) =>
    Array.from({ length: count }, (_, i) => {
      const [start, size] = [0, 4].map((field) => view(at).getUint32(8 * i + field, true));
      return new Uint8Array(memory(), start, size);
    });
  const attempt = (work: () => void) => {
    try {
      work();
      return 0;
    } catch (error) {
      return describe(error).errno;
    }
  };
  const variables = Object.entries(files.system.environment).flatMap(([name, value]) =>
    value === undefined ? [] : [bytesOf(`${name}=${value}\0`)],
  );

  return {
    proc_exit(status: number) {
      throw new Exit(status);
    },
    fd_write: (descriptor: number, list: number, count: number, result: number) =>
      attempt(() => {
        const bytes = joined(buffers(list, count));
        files.write(descriptor, bytes);
        store(result, bytes.length);
      }),
    // Filling a second buffer could wait for input that the caller does not need yet.
    fd_read: (descriptor: number, list: number, count: number, result: number) =>
      attempt(() => {
        const buffer = buffers(list, count).find((each) => each.length > 0);
        store(result, buffer ? files.read(descriptor, buffer) : 0);
      }),
    fd_seek: (descriptor: number, offset: bigint, whence: number, result: number) =>
      attempt(() => {
        view(result).setBigUint64(0, BigInt(files.seek(descriptor, Number(offset), whence)), true);
      }),
    fd_close: (descriptor: number) => attempt(() => files.close(descriptor)),
    environ_sizes_get: (count: number, size: number) =>
      attempt(() => {
        store(count, variables.length);
        store(size, joined(variables).length);
      }),
    environ_get: (list: number, at: number) =>
      attempt(() => {
        for (const [i, variable] of variables.entries()) {
          store(list + 4 * i, at);
          new Uint8Array(memory(), at >>> 0).set(variable);
          at += variable.length;
        }
      }),
    clock_time_get: (_clock: number, _precision: bigint, result: number) =>
      attempt(() => {
        const milliseconds = performance.timeOrigin + performance.now();
        view(result).setBigUint64(0, BigInt(Math.round(milliseconds * 1e3)) * 1000n, true);
      }),
  };
}
