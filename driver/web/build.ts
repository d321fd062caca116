// Ships the WebAssembly three ways. `./x web` runs this once CMake has built the programs.
import { buildExtension } from "./build/extension.ts";
import { buildPackage } from "./build/package.ts";
import { buildWholeSite } from "./build/site.ts";

await buildPackage();
await buildExtension();
await buildWholeSite();
