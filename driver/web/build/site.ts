// Writes build-web/site: the playground's own files, with the WebAssembly and the notices.
import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { buildSite } from "../playground/build/site.ts";
import { notices } from "./notices.ts";
import { copyPrograms } from "./package.ts";
import { OUT, WEB } from "./places.ts";

const SITE = path.join(OUT, "site");

export async function buildWholeSite(): Promise<void> {
  rmSync(SITE, { recursive: true, force: true });
  copyPrograms(path.join(SITE, "engine"));
  await buildSite(SITE);
  // This bundle is made only to learn which packages are in the site.
  const { metafile } = await build({
    absWorkingDir: WEB,
    entryPoints: ["playground/main.ts", "playground/compiler/worker.ts"],
    outdir: SITE,
    bundle: true,
    format: "esm",
    write: false,
    metafile: true,
  });
  writeFileSync(path.join(SITE, "NOTICES.txt"), notices(metafile));
}
