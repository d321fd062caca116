// Graphviz's `dot`, from its own build for WebAssembly.
import { instance } from "@viz-js/viz";
import { bytesOf, textOf } from "./system.ts";
import type { Finished } from "./system.ts";

/** It takes the one option `-TFORMAT`, and graphs that each begin a line with `digraph`. */
export type Dot = (args: string[], input: Uint8Array) => Finished;

export async function loadDot(): Promise<Dot> {
  const viz = await instance();
  return ([option], input) => {
    const results = textOf(input)
      .split(/^(?=digraph\b)/m)
      .map((graph) => viz.render(graph, { format: option.slice("-T".length) }));
    const errors = results.flatMap((result) => result.errors.map((error) => error.message));
    return {
      status: results.every((result) => result.status === "success") ? 0 : 1,
      stdout: bytesOf(results.map((result) => result.output ?? "").join("")),
      stderr: bytesOf(errors.join("\n")),
    };
  };
}
