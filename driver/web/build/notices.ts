// Each product carries the terms of all the code in it, in one file.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Metafile } from "esbuild";
import { OUT, ROOT, WEB } from "./places.ts";

/** This one is part of the native program alone. */
const NATIVE = "GCC-runtime.txt";

function textFilesIn(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith(".txt") && name !== NATIVE);
  return names.map((name) => path.join(folder, name));
}

/** The packages of npm whose code is in a bundle, each with the file of its licence. */
function bundled(metafile: Metafile): [string, string][] {
  const folders = Object.keys(metafile.inputs).flatMap(
    (input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [],
  );
  return [...new Set(folders)].flatMap((folder): [string, string][] => {
    const name = folder.replace(/^.*node_modules\//, "");
    // This package has no such file, so notices/ has its terms.
    if (name === "@viz-js/viz") return [];
    const file = readdirSync(path.join(WEB, folder)).find((each) => /^licen[cs]e/i.test(each));
    if (file === undefined) throw new Error(`${folder} is bundled, but has no licence`);
    return [[name, path.join(WEB, folder, file)]];
  });
}

/** The paths in `metafile` start from driver/web. */
export function notices(metafile: Metafile): string {
  const folders = [path.join(ROOT, "driver/package/notices"), path.join(WEB, "notices"), path.join(OUT, "cmake/notices")];
  const compiled = folders.flatMap(textFilesIn).map((file) => [path.basename(file, ".txt"), file]);
  const all = [["gpuc", path.join(ROOT, "LICENSE")], ...compiled, ...bundled(metafile)];
  const rule = "=".repeat(80);
  return all.map(([name, file]) => `${rule}\n${name}\n${rule}\n${readFileSync(file, "utf8")}\n`).join("");
}
