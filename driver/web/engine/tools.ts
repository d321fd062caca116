// The names by which host/tools.cpp starts the programs that come with gpuc.

/** Each is the file NAME.wasm. */
export const PROGRAMS = ["gpuc", "glslang", "optimizer"] as const;
export type Program = (typeof PROGRAMS)[number];

export function bundledTool(command: string): Program | "dot" | undefined {
  return [...PROGRAMS, "dot" as const].find((name) => command === `bundled:${name}`);
}
