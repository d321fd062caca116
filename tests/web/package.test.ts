// The npm package as its users meet it: installed from the archive, with nothing but Node on PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { WINDOWS } from "../../driver/web/npm/paths.ts";
import type * as api from "../../driver/web/npm/types.d.ts";
import { DEEP, execute, folderWith, NATIVE, OUT, ROOT, shader, VERSION } from "./programs.ts";
import type { Outcome } from "./programs.ts";

const project = folderWith({ "package.json": '{ "type": "module" }' });
const archive = path.join(OUT, `gpuc-${VERSION}.tgz`);
const installed = execute(["npm", "install", "--offline", "--no-audit", archive], { cwd: project });
assert.equal(installed.status, 0, installed.stderr);
const PACKAGE = path.join(project, "node_modules/gpuc");
const COMMAND = [process.execPath, path.join(PACKAGE, "gpuc.js")];
const { compile } = (await import(pathToFileURL(path.join(PACKAGE, "index.js")).href)) as typeof api;

const GOOD = shader("data[0] = data[1] + 1;");

function gpuc(cwd: string, args: string[], input?: string): Outcome {
  return execute([...COMMAND, ...args], { cwd, input, env: { PATH: "" } });
}

function contentsOf(folder: string): Record<string, string> {
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(folder, name), "latin1")]));
}

/** Both programs get a folder of these files, and must print the same and leave the same there. */
function likeNative(files: Record<string, string>, line: string, status: number, input?: string) {
  const [ours, theirs] = [folderWith(files), folderWith(files)];
  const outcome = gpuc(ours, line.split(" "), input);
  assert.deepEqual(outcome, execute([NATIVE, ...line.split(" ")], { cwd: theirs, input }), line);
  assert.equal(outcome.status, status, outcome.stderr);
  assert.deepEqual(contentsOf(ours), contentsOf(theirs), line);
}

test("npx finds the command, which has every command of the native one", () => {
  assert.equal(execute(["npx", "--no-install", "gpuc", "--version"], { cwd: project }).stdout, `gpuc ${VERSION}\n`);
  likeNative({}, "help", 0);
  likeNative({}, "manual man", 0);
});

test("it has the course, and grades its exercises", () => {
  assert.ok(fs.existsSync(path.join(PACKAGE, "docs/course/1-lanes.md")));
  assert.equal(gpuc(PACKAGE, ["test", "examples/lessons/exercises/1-lanes.gpu"]).status, 1);
  assert.equal(gpuc(PACKAGE, ["test", "examples/lessons/solutions/1-lanes.gpu"]).status, 0);
});

test("every link of its manual leads to a file that it has", () => {
  for (const [name, page] of Object.entries(contentsOf(path.join(PACKAGE, "docs")))) {
    const prose = name.endsWith(".md") ? page.replace(/^```[^]*?^```|`[^`\n]*`/gm, "") : "";
    for (const [, target] of prose.matchAll(/\]\((?!https?:)([^)#]+)/g)) {
      assert(fs.existsSync(path.join(PACKAGE, "docs", path.dirname(name), target)), `${name}: ${target}`);
    }
  }
});

test("it reads and writes the same files", () => {
  const files = {
    "é.gpu": `\uFEFF${shader("data[0] = parts::ONE;", "mod parts;").replaceAll("\n", "\r\n")}`,
    "parts.gpu": "pub const ONE: u32 = 1;",
    "b.gpu": GOOD,
    "crate/Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = { path = "../other" }\n',
    "crate/src/lib.rs": shader("data[0] = b::TWO;"),
    "other/Cargo.toml": '[package]\nname = "b"\n',
    "other/src/lib.rs": "pub const TWO: u32 = 2;",
  };
  likeNative(files, "build é.gpu b.gpu -j 2 -o new/folder --depfile-beside", 0);
  likeNative(files, "build crate --depfile a.d", 0);
  likeNative({}, "build - -o /dev/stdout", 0, GOOD);
  const picture = `#[spirv(fragment)]
    pub fn main(#[spirv(frag_coord)] at: Vec4, colour: &mut Vec4) { *colour = (at * 0.07).fract(); }`;
  likeNative({ "a.gpu": picture }, "run a.gpu --size 24x16 --image a.png", 0);
});

test("it fails in the same words, and leaves an earlier file whole", () => {
  const files = { "a.gpu": GOOD, "bad.gpu": shader("data[0] = true;"), "old.spv": "earlier", "folder/a": "" };
  likeNative(files, "build bad.gpu -o old.spv", 1);
  likeNative(files, "build missing.gpu", 1);
  likeNative(files, "build a.gpu -o old.spv --depfile missing/a.d", 1);
  likeNative(files, "build a.gpu -o old.spv --depfile folder", 1);
  likeNative(files, "build a.gpu -o folder/../a.gpu", 2);
  likeNative(files, "build a.gpu --no-such-flag", 2);
  likeNative({ "a.gpu": " ".repeat((16 << 20) + 1) }, "check a.gpu", 1);
});

test("a link is written through, unless it leads to the input, and a file keeps its mode", () => {
  const folder = folderWith({ "a.gpu": GOOD, "real.spv": "" });
  const at = (name: string) => path.join(folder, name);
  fs.chmodSync(at("real.spv"), 0o640);
  fs.symlinkSync("real.spv", at("link.spv"));
  fs.linkSync(at("a.gpu"), at("input.spv"));
  assert.equal(gpuc(folder, ["a.gpu", "-o", "link.spv"]).status, 0);
  assert(fs.lstatSync(at("link.spv")).isSymbolicLink() && fs.statSync(at("real.spv")).size > 0);
  assert.equal(fs.statSync(at("real.spv")).mode & 0o777, 0o640);
  assert.match(gpuc(folder, ["a.gpu", "-o", "input.spv"]).stderr, /would be overwritten/);
});

test("a terminal gets the same text and colours", () => {
  const cwd = folderWith({ "a.gpu": shader("data[0] = é;") });
  const shown = (program: string[]) => {
    const line = `${program.map((word) => `'${word}'`).join(" ")} check a.gpu`;
    return execute(["/usr/bin/script", "-qec", line, "/dev/null"], { cwd, env: { TERM: "xterm" } });
  };
  assert(shown(COMMAND).stdout.includes("\x1b["));
  assert.deepEqual(shown(COMMAND), shown([NATIVE]));
});

test("a reader that has gone gets no complaint", async () => {
  const child = spawn(COMMAND[0], [COMMAND[1], "manual", "man"]);
  child.stdout.destroy();
  const [complaint, exit] = await Promise.all([text(child.stderr), once(child, "exit")]);
  assert.deepEqual([complaint, exit[0]], ["", 1]);
});

test("glslang, Graphviz and the optimiser are inside", () => {
  const folder = folderWith({
    "a.gpu": GOOD,
    "a.comp": `#version 450
#include "step.glsl"
layout(binding = 0) buffer B { uint data[8]; };
void main() { data[0] = data[1] + STEP; }
`,
    "with/step.glsl": "#define STEP 1\n",
    "two.gpu": shader("data[0] = twice(data[1]);", "fn twice(x: u32) -> u32 { if x > 9 { x } else { 2 * x } }"),
  });
  const ran = (line: string) => gpuc(folder, line.split(" "));
  assert.equal(ran("compare a.gpu a.comp -I with").status, 0);
  assert.match(ran("run a.comp").stderr, /glslang rejects it:.*step\.glsl/s);
  assert.match(ran("run a.comp --glslang missing").stderr, /cannot run missing: No such file/);
  assert.deepEqual(ran("explain two.gpu -o two.html"), execute([NATIVE, "explain", "two.gpu", "-o", "two.html"], { cwd: folder }));
  assert.match(ran("build two.gpu --emit spvasm").stdout, /OpFunctionCall/);
  assert.match(ran("build two.gpu --emit spvasm -O").stdout, /^(?!.*OpFunctionCall).*OpIMul/s);
});

test("a module on which the validator goes astray is invalid", () => {
  const folder = folderWith({
    "bad.spvasm": `OpCapability Shader
      %glsl = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %uint = OpTypeInt 32 0
      %signature = OpTypeFunction %void
      %main = OpFunction %void None %signature
      %entry = OpLabel
      %length = OpArrayLength %uint %glsl 0
      OpReturn
      OpFunctionEnd`,
  });
  const { status, stderr } = gpuc(folder, ["run", "bad.spvasm"]);
  assert.deepEqual([status, stderr.includes("invalid SPIR-V")], [1, true]);
});

test("a Vulkan device is refused", () => {
  const { status, stderr } = gpuc(folderWith({ "a.gpu": GOOD }), ["run", "a.gpu", "--device", "vulkan"]);
  assert.deepEqual([status, stderr.includes("cannot reach a Vulkan device")], [1, true]);
});

test("the stack holds the recursion that the limits allow", () => {
  const files = Object.fromEntries(Object.entries(DEEP).map(([name, text]) => [`${name}.gpu`, text]));
  likeNative(files, `build ${Object.keys(files).join(" ")} -o out`, 0);
});

test("compile gives the native module, from memory or from disk", async () => {
  const files = { "src/a.gpu": shader("let unused = 1; data[0] = b::N;", "mod b;"), "src/b.gpu": "pub const N: u32 = 1;" };
  const file = path.join(folderWith(files), "src/a.gpu");
  const native = execute([NATIVE, file, "-o", "-", "--target-env", "vulkan1.3"]).stdout;
  const options = { targetEnv: "vulkan1.3", optimize: false, entry: undefined } as const;
  for (const result of await Promise.all([compile("src/a.gpu", { ...options, files }), compile(file, options)])) {
    assert(result.ok);
    assert.equal(Buffer.from(result.spirv.buffer).toString("latin1"), native);
    assert.equal(result.reflection.entry_points[0].bindings[0].name, "data");
    assert.deepEqual(result.diagnostics.map((each) => each.code), ["unused_variable"]);
  }
  const quiet = await compile(file, { allow: ["unused_variable"], optimize: true });
  assert.deepEqual([quiet.ok, quiet.diagnostics], [true, []]);
});

test("compile takes a file URL", async () => {
  const url = pathToFileURL(path.join(folderWith({ "a é.gpu": GOOD }), "a é.gpu"));
  assert((await compile(url)).ok && (await compile(url.href)).ok);
  await assert.rejects(compile(new URL("data:,a")), /scheme file/);
  await assert.rejects(compile(undefined as never), /a path or a file URL/);
});

test("compile reports a shader's faults, and rejects for its caller's", async () => {
  const bad = await compile("a.gpu", { files: { "a.gpu": shader("data[0] = true;") } });
  assert.deepEqual([bad.ok, bad.diagnostics[0].code, bad.diagnostics[0].line], [false, "type_mismatch", 4]);
  const unseen = await compile(path.join(ROOT, "examples/waterfall.gpu"), { files: {} });
  assert.equal(unseen.diagnostics[0].code, "io_error");
  await assert.rejects(compile("a.gpu", { targetEnv: "dx12" as never }), /dx12/);
  await assert.rejects(compile("a.gpu", { optimise: true } as never), /no option `optimise`/);
});

test("a script that imports the package ends by itself, and its types are checked", () => {
  const script = `import { compile } from "gpuc";
    const result = await compile("a.gpu", { files: { "a.gpu": ${JSON.stringify(GOOD)} } });
    // @ts-expect-error Only a success has a module.
    void result.spirv;
    if (result.ok) console.log(result.spirv[0].toString(16));`;
  fs.writeFileSync(path.join(project, "use.js"), script);
  assert.equal(execute([process.execPath, "use.js"], { cwd: project }).stdout, "7230203\n");
  const tsc = path.join(ROOT, "driver/web/node_modules/typescript/bin/tsc");
  const flags = ["--noEmit", "--strict", "--checkJs", "--module", "nodenext", "--skipDefaultLibCheck"];
  const checked = execute([process.execPath, tsc, ...flags, "use.js"], { cwd: project });
  assert.deepEqual([checked.status, checked.stdout], [0, ""]);
});

test("the notices name what is bundled", () => {
  const notices = fs.readFileSync(path.join(PACKAGE, "NOTICES.txt"), "utf8");
  for (const name of ["gpuc", "SPIRV-Tools", "glslang", "Graphviz", "Emscripten", "musl", "libpng"]) {
    assert(notices.includes(`=\n${name}\n=`), name);
  }
});

test("each way that gpuc may spell a path of Windows leads back to it", () => {
  const folder = WINDOWS.absolute("C:\\Users\\a b");
  const given = WINDOWS.argument("D:\\shaders\\a.gpu");
  assert.deepEqual([folder, given], ["/c:/Users/a b", "D:/shaders/a.gpu"]);
  assert.equal(WINDOWS.native("NUL"), "\\\\.\\nul");
  const paths = [`${folder}/a.gpu`, given, `${folder}/${given}`, "/c:", "../b/a.gpu", "//host/share/a.gpu"];
  assert.deepEqual(
    paths.map((each) => WINDOWS.native(each)),
    ["c:\\Users\\a b\\a.gpu", "D:\\shaders\\a.gpu", "D:\\shaders\\a.gpu", "c:\\", "..\\b\\a.gpu", "\\\\host\\share\\a.gpu"],
  );
});
