// `compile`, for build scripts and bundlers' plug-ins. types.d.ts describes it to its users.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Worker } from "node:worker_threads";
import { textOf } from "../engine/system.ts";
import type { Finished } from "../engine/system.ts";
import { PATHS } from "./paths.ts";
import { startThread } from "./thread.ts";
import type { Job } from "./thread.ts";
import type * as api from "./types.d.ts";

const FLAGS: Record<Exclude<keyof api.CompileOptions, "files">, string> = {
  targetEnv: "--target-env",
  reconvergence: "--reconvergence",
  entry: "--entry",
  optimize: "--optimize",
  debugInfo: "--debug-info",
  noValidate: "--no-validate",
  denyWarnings: "--deny-warnings",
  unchecked: "--unchecked",
  fastMath: "--fast-math",
  allow: "--allow",
  features: "--features",
  noDefaultFeatures: "--no-default-features",
  extern: "--extern",
  cfg: "--cfg",
  define: "-D",
};

function flagsOf(options: Omit<api.CompileOptions, "files">): string[] {
  return Object.entries(options).flatMap(([name, value]) => {
    if (!Object.hasOwn(FLAGS, name)) throw new TypeError(`gpuc: there is no option \`${name}\``);
    const flag = FLAGS[name as keyof typeof FLAGS];
    if (typeof value === "boolean") return value ? [flag] : [];
    return [value ?? []].flat().flatMap((each) => [flag, each]);
  });
}

let thread: Worker | undefined;
let lastJob: Promise<unknown> = Promise.resolve();

/** An idle thread does not keep the process alive. */
async function runNow(job: Job): Promise<Finished> {
  const running = (thread ??= startThread().on("error", () => (thread = undefined)));
  running.ref();
  try {
    running.postMessage(job);
    return ((await once(running, "message")) as [Finished])[0];
  } finally {
    running.unref();
  }
}

function run(job: Job): Promise<Finished> {
  const result = lastJob.then(() => runNow(job));
  lastJob = result.catch(() => undefined);
  return result;
}

function diagnosticsOf({ status, stderr }: Finished): api.Diagnostic[] {
  const lines = textOf(stderr).split("\n").slice(0, -1);
  if (status > 1 || !lines.every((line) => line.startsWith("{"))) {
    throw new Error(`gpuc: ${lines.join("\n")}`);
  }
  return lines.map((line) => JSON.parse(line) as api.Diagnostic);
}

/** `import.meta.resolve` gives a URL as a string. */
function pathOf(place: unknown): string {
  if (typeof place === "string") return place.startsWith("file://") ? fileURLToPath(place) : place;
  if (place instanceof URL) return fileURLToPath(place);
  throw new TypeError("gpuc: `compile` takes a path or a file URL");
}

export const compile: typeof api.compile = async (place, { files: given, ...options } = {}) => {
  const path = pathOf(place);
  const files =
    given &&
    Object.fromEntries(Object.entries(given).map(([name, text]) => [PATHS.argument(name), text]));
  const input = path.startsWith("-") ? `./${path}` : path;
  const build = (...more: string[]) => {
    const args = ["build", input, "-o", "-", "--message-format", "json", ...flagsOf(options), ...more];
    return run({ args: args.map((text) => PATHS.argument(text)), files });
  };
  const built = await build();
  const diagnostics = diagnosticsOf(built);
  if (built.status !== 0) return { ok: false, diagnostics };
  const reflected = await build("--emit", "reflect");
  if (reflected.status !== 0) return { ok: false, diagnostics: diagnosticsOf(reflected) };
  return {
    ok: true,
    spirv: new Uint32Array(built.stdout.slice().buffer),
    reflection: JSON.parse(textOf(reflected.stdout)) as api.Reflection,
    diagnostics,
  };
};
