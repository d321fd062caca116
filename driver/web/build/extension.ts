// Writes build-web/gpuc-VERSION.vsix, a zip of the extension with the npm package inside it.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { zipSync } from "fflate";
import { bytesOf } from "../engine/system.ts";
import manifest from "../vscode/manifest.json" with { type: "json" };
import { notices } from "./notices.ts";
import { PACKAGE } from "./package.ts";
import { OUT, ROOT, VERSION, WEB } from "./places.ts";

const VSIX_MANIFEST = `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${manifest.name}" Version="${VERSION}" Publisher="${manifest.publisher}"/>
    <DisplayName>${manifest.displayName}</DisplayName>
    <Description>${manifest.description}</Description>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Assets><Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json"/></Assets>
</PackageManifest>
`;

function contentTypes(names: string[]): string {
  const extensions = new Set(names.map((name) => path.extname(name)).filter(Boolean));
  const types = [...extensions].map(
    (extension) => `<Default Extension="${extension}" ContentType="application/octet-stream"/>`,
  );
  return `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${types.join("")}</Types>`;
}

export async function buildExtension(): Promise<void> {
  const { metafile, outputFiles } = await build({
    absWorkingDir: WEB,
    entryPoints: ["vscode/extension.ts"],
    external: ["vscode"],
    bundle: true,
    platform: "node",
    target: "node20",
    minify: true,
    write: false,
    metafile: true,
    logLevel: "warning",
  });
  const files: Record<string, Uint8Array> = {
    "extension.vsixmanifest": bytesOf(VSIX_MANIFEST),
    "extension/package.json": bytesOf(JSON.stringify({ ...manifest, version: VERSION }, null, 2)),
    "extension/extension.js": outputFiles[0].contents,
    "extension/LICENSE.txt": readFileSync(path.join(ROOT, "LICENSE")),
    "extension/NOTICES.txt": bytesOf(notices(metafile)),
  };
  for (const name of ["README.md", "grammar.json", "language.json"]) {
    files[`extension/${name}`] = readFileSync(path.join(WEB, "vscode", name));
  }
  // The package's folders hold only the manual and the course.
  for (const entry of readdirSync(PACKAGE, { withFileTypes: true })) {
    if (!entry.isFile()) continue;
    files[`extension/gpuc/${entry.name}`] = readFileSync(path.join(PACKAGE, entry.name));
  }
  files["[Content_Types].xml"] = bytesOf(contentTypes(Object.keys(files)));
  writeFileSync(path.join(OUT, `gpuc-${VERSION}.vsix`), zipSync(files));
}
