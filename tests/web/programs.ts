// The two programs that must agree: the native gpuc, and the one that `./x web` has built.
import { spawnSync } from "node:child_process";
import type { SpawnSyncOptions } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const OUT = path.join(ROOT, "build-web");
export const NATIVE = path.resolve(ROOT, process.env.GPUC_BUILD_DIR ?? "build", "gpuc");
export const VERSION = readFileSync(path.join(OUT, "cmake/programs/version"), "utf8").trim();

/** Output is read as Latin-1, so that two texts are equal only if their bytes are. */
export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

export function execute([program, ...args]: string[], options: SpawnSyncOptions = {}): Outcome {
  const all = { cwd: ROOT, maxBuffer: Infinity, ...options, encoding: "latin1" } as const;
  const { status, stdout, stderr, error } = spawnSync(program, args, all);
  if (error) throw error;
  return { status, stdout, stderr };
}

export function read(file: string): string {
  return readFileSync(path.resolve(ROOT, file), "utf8");
}

const scratch = mkdtempSync(path.join(os.tmpdir(), "gpuc-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** A new folder with these files, which goes when the tests end. */
export function folderWith(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(path.join(scratch, "a é "));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}

/** A compute shader whose `data` is eight words. */
export function shader(body: string, items = ""): string {
  return `${items}
#[spirv(compute(threads(1)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; 8]) {
    ${body}
}
`;
}

const times = (count: number, each: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => each(i)).join("");

/** Shaders that come close to the limits of docs/limits.md by which gpuc recurses. */
export const DEEP: Record<string, string> = {
  sum: shader(`data[0] = data[1]${" + data[2]".repeat(4000)};`),
  methods: shader(`data[0] = data[1]${".rotate_left(1)".repeat(4000)};`),
  constant: shader("data[0] = SUM;", `const SUM: u32 = 1${" + 1".repeat(4000)};`),
  brackets: shader(`data[0] = ${"(1 + ".repeat(120)}data[1]${")".repeat(120)};`),
  branches: shader(`${times(120, (i) => `if data[1] > ${i} {`)} data[0] = 1; ${"}".repeat(120)}`),
  arms: shader(`${times(300, (i) => `if data[1] == ${i} { data[0] = ${i}; } else `)} {}`),
  definitions: shader(
    "data[0] = C0;",
    `${times(700, (i) => `const C${i}: u32 = C${i + 1} + 1;\n`)}const C700: u32 = 0;`,
  ),
  calls: shader(
    "data[0] = f0(data[1]);",
    `${times(2000, (i) => `fn f${i}(x: u32) -> u32 { f${i + 1}(x) }\n`)}fn f2000(x: u32) -> u32 { x }`,
  ),
};
