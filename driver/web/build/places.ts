// Where the parts of the web build lie.
import { readFileSync } from "node:fs";
import path from "node:path";

export const WEB = path.resolve(import.meta.dirname, "..");
export const ROOT = path.resolve(WEB, "../..");
export const OUT = path.join(ROOT, "build-web");
/** CMake has put the .wasm files here. */
export const PROGRAMS_FOLDER = path.join(OUT, "cmake/programs");
export const VERSION = readFileSync(path.join(PROGRAMS_FOLDER, "version"), "utf8").trim();
