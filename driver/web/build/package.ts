// Writes the npm package, unpacked in build-web/package and as build-web/gpuc-VERSION.tgz.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { PROGRAMS } from "../engine/tools.ts";
import { notices } from "./notices.ts";
import { OUT, PROGRAMS_FOLDER, ROOT, VERSION, WEB } from "./places.ts";

export const PACKAGE = path.join(OUT, "package");

const MANIFEST = {
  name: "gpuc",
  version: VERSION,
  description: "A compiler from Rust-like shaders to SPIR-V, with a simulator and a language server",
  license: "MIT",
  type: "module",
  engines: { node: ">=20" },
  bin: { gpuc: "gpuc.js" },
  types: "./index.d.ts",
  exports: { types: "./index.d.ts", default: "./index.js" },
};

export function copyPrograms(folder: string): void {
  for (const name of PROGRAMS) {
    cpSync(path.join(PROGRAMS_FOLDER, `${name}.wasm`), path.join(folder, `${name}.wasm`));
  }
}

/** A link to a file of the repository that the package lacks is left as its text. */
function copyManual(): void {
  for (const folder of ["docs", "examples/lessons"]) {
    cpSync(path.join(ROOT, folder), path.join(PACKAGE, folder), { recursive: true });
  }
  const names = readdirSync(path.join(PACKAGE, "docs"), { recursive: true, encoding: "utf8" });
  for (const name of names.filter((each) => each.endsWith(".md"))) {
    const page = path.join(PACKAGE, "docs", name);
    const mend = (link: string, text: string, target: string) =>
      existsSync(path.join(path.dirname(page), target)) ? link : text;
    writeFileSync(page, readFileSync(page, "utf8").replace(/\[([^[\]]+)\]\((\.\.\/[^)#]+)[^)]*\)/g, mend));
  }
}

export async function buildPackage(): Promise<void> {
  rmSync(PACKAGE, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: WEB,
    entryPoints: ["gpuc", "index", "worker", "dot"].map((name) => `npm/${name}.ts`),
    outdir: PACKAGE,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "node20",
    metafile: true,
    logLevel: "warning",
  });
  copyPrograms(PACKAGE);
  cpSync(path.join(WEB, "npm/types.d.ts"), path.join(PACKAGE, "index.d.ts"));
  cpSync(path.join(WEB, "npm/README.md"), path.join(PACKAGE, "README.md"));
  copyManual();
  cpSync(path.join(ROOT, "LICENSE"), path.join(PACKAGE, "LICENSE"));
  writeFileSync(path.join(PACKAGE, "NOTICES.txt"), notices(metafile));
  writeFileSync(path.join(PACKAGE, "package.json"), `${JSON.stringify(MANIFEST, null, 2)}\n`);
  execFileSync("npm", ["pack", "--loglevel=warn", "--pack-destination", OUT], { cwd: PACKAGE });
}
