// The engine for a page's worker.
import type { Engine } from "./api.ts";
import { createEngine } from "./engine.ts";

/** `base` is the folder of the .wasm files, and ends in a slash. */
export function loadEngine(base: URL): Promise<Engine> {
  return createEngine(async (program) => {
    const url = new URL(`${program}.wasm`, base);
    const response = await fetch(url);
    if (!response.ok) throw new Error(`cannot load ${url.href}: status ${response.status}`);
    // Compiling the stream would need a server that knows the file's type.
    return WebAssembly.compile(await response.arrayBuffer());
  });
}
