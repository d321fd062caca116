// WebAssembly has another C++ library, another libm, 32-bit sizes and one rounding mode. None of that
// may show: on every shader of the repository it must print the native program's bytes.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { capture } from "../../driver/web/engine/process.ts";
import type { Finished } from "../../driver/web/engine/system.ts";
import { bundledTool } from "../../driver/web/engine/tools.ts";
import { DiskSystem } from "../../driver/web/npm/disk.ts";
import { execute, folderWith, NATIVE, OUT, read, ROOT, shader } from "./programs.ts";
import type { Outcome } from "./programs.ts";

const compiled = (name: string) =>
  new WebAssembly.Module(readFileSync(path.join(OUT, `package/${name}.wasm`)));
const modules = new Map(["gpuc", "glslang", "optimizer"].map((name) => [name, compiled(name)]));

/** One process runs every command, as starting Node would take most of the time. */
class OneProcess extends DiskSystem {
  override start(command: string[], input?: Uint8Array): Finished {
    const module = modules.get(bundledTool(command[0]) ?? command[0]);
    assert(module, command[0]);
    return capture(module, command, this, input);
  }
}
process.chdir(ROOT);
const system = new OneProcess();

function web(args: string[]): Outcome {
  const { status, stdout, stderr } = system.start(["gpuc", ...args]);
  const latin1 = (bytes: Uint8Array) => Buffer.from(bytes).toString("latin1");
  return { status, stdout: latin1(stdout), stderr: latin1(stderr) };
}

/** Fails with every command whose outcomes differ, and returns how many of them all succeeded. */
function agree(commands: string[][]): number {
  const differing: string[] = [];
  let succeeded = 0;
  for (const args of commands) {
    const [ours, theirs] = [web(args), execute([NATIVE, ...args])];
    if (theirs.status === 0) succeeded++;
    const part = (["stderr", "status", "stdout"] as const).find((each) => ours[each] !== theirs[each]);
    if (part) differing.push(`${part} of gpuc ${args.join(" ").slice(0, 200)}`);
  }
  assert.deepEqual(differing, []);
  return succeeded;
}

function filesIn(folder: string, ending: RegExp): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => ending.test(name)).map((name) => `${folder}/${name}`);
  return files.filter((file) => file.includes(process.env.GPUC_CASES ?? "")).sort();
}

/** The words after `//@ NAME:` in a case. */
function directive(file: string, name: string): string[] {
  const lines = read(file).matchAll(new RegExp(`^//@ ${name}:(.*)`, "gm"));
  return [...lines].flatMap(([, words]) => words.trim().split(/\s+/));
}

// The two have different releases of SPIRV-Tools, so only what `-O` computes must be the same.
const flagsOf = (file: string) => directive(file, "flags").filter((flag) => flag !== "-O");
const SHADERS = ["tests/cases", "examples"].flatMap((folder) => filesIn(folder, /\.gpu$/));
const EXAMPLES = SHADERS.filter((file) => file.startsWith("examples/"));

function runOf(file: string, ...flags: string[]): string[][] {
  const [input, expected] = [directive(file, "input"), directive(file, "expect")];
  if (expected.length === 0) return [];
  const word = (text = "0") =>
    /^-?\d+\.\d/.test(text) ? new Uint32Array(Float32Array.of(Number(text)).buffer)[0] : Number(text);
  const words = Uint32Array.from(expected, (_, i) => word(input[i]));
  const data = path.join(folderWith({ "data.bin": new Uint8Array(words.buffer) }), "data.bin");
  return [["run", file, "--buffer", `0:0=@${data}`, "--subgroup-size", "8", ...flagsOf(file), ...flags]];
}

test("each shader gives the same module and diagnostics", () => {
  const commands = SHADERS.map((file) => ["build", file, "-o", "-", ...flagsOf(file)]);
  assert(agree(commands) > SHADERS.length / 2);
});

test("each example gives the same debug information, header and explanation", () => {
  const commands = EXAMPLES.flatMap((file) => [
    ["build", file, "-o", "-", "-g", "--reconvergence", "portable"],
    ["build", file, "-o", "-", "--emit", "c-header"],
    ["explain", file],
  ]);
  assert(agree(commands) > commands.length / 2);
});

test("each case runs to the same words", () => {
  const commands = SHADERS.flatMap((file) => runOf(file));
  assert(agree(commands) > commands.length * 0.8);
});

test("each exercise is graded alike", () => {
  const commands = filesIn("examples/lessons", /^(exercises|solutions)\/.*\.gpu$/).map((file) => ["test", file]);
  assert(agree(commands) >= commands.length / 3);
});

test("-O keeps those words", () => {
  const commands = filesIn("tests/cases/loops", /\.gpu$/).flatMap((file) => runOf(file, "-O"));
  assert(agree(commands) > commands.length * 0.8);
});

test("each module is given the same merges", () => {
  const inputs = [...filesIn("examples", /\.spvasm$/), ...filesIn("tests/cases/loops", /\.gpu$/)];
  const commands = inputs.map((file) => ["structurize", file, "--forget-merges", "-o", "-"]);
  assert(agree(commands) > commands.length / 2);
});

test("the simulator's functions give the same bits", () => {
  const names = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 ln log2 sqrt";
  const calls = [...names.split(" ").map((name) => `${name}()`), "powf(1.7)", "atan2(0.3)"];
  const sums = calls.map((call) => `data[0] = data[0].rotate_left(5) ^ x.${call}.to_bits();`);
  const body = `for i in 0..3000 { let x = i as f32 * 0.00137 - 1.0; ${sums.join("")} }`;
  const file = path.join(folderWith({ "a.gpu": shader(body) }), "a.gpu");
  assert.equal(agree([["run", file]]), 1);
});

test("the simulator rounds toward zero alike", () => {
  const commands = [32, 64].map((bits) => {
    const file = path.join(folderWith({ "a.spvasm": truncating(bits) }), "a.spvasm");
    return ["run", file, "--groups", "500", "--buffer", `0:0=f${bits}:random:4000:-1e6..1e6`, "--format", "raw"];
  });
  assert.equal(agree(commands), 2);
});

test("compare tells rounding from a difference alike", () => {
  const real = (value: string) =>
    shader(`let x = (data[1] & 0xffff) as f32 * 0.37; *out = ${value};`).replace(
      "data: &mut [u32; 8]",
      "data: &[u32; 8], #[spirv(storage_buffer, descriptor_set = 0, binding = 1)] out: &mut f32",
    );
  const folder = folderWith({
    "a.gpu": real("x / 3.0 + x.sqrt() * 7.0"),
    "close.gpu": real("x * (1.0 / 3.0) + (x * 49.0).sqrt()"),
    "far.gpu": real("x / 3.01 + x.sqrt() * 7.0"),
  });
  const pair = (other: string) => ["compare", path.join(folder, "a.gpu"), path.join(folder, other)];
  assert.equal(agree([pair("close.gpu"), pair("far.gpu")]), 1);
});

/** Each workgroup replaces three floats by what each operation that rounds makes of them. */
function truncating(bits: number): string {
  const operations = [
    "OpFAdd %real %a %b",
    "OpFSub %real %a %b",
    "OpFMul %real %a %b",
    "OpFDiv %real %a %b",
    "OpExtInst %real %glsl Fma %a %b %c",
    "OpExtInst %real %glsl Sqrt %a",
    "OpConvertUToF %real %large",
  ];
  const count = 8;
  const places = Array.from({ length: count }, (_, i) => i);
  return `OpCapability Shader
OpCapability Float64
OpCapability RoundingModeRTZ
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data %group
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %main RoundingModeRTZ ${bits}
OpDecorate %group BuiltIn WorkgroupId
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %reals ArrayStride ${bits / 8}
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%word = OpTypeInt 32 0
%words = OpTypeVector %word 3
%real = OpTypeFloat ${bits}
%reals = OpTypeRuntimeArray %real
%block = OpTypeStruct %reals
%to_block = OpTypePointer StorageBuffer %block
%to_real = OpTypePointer StorageBuffer %real
%to_words = OpTypePointer Input %words
%data = OpVariable %to_block StorageBuffer
%group = OpVariable %to_words Input
%count = OpConstant %word ${count}
%odd = OpConstant %word 2654435761
${places.map((i) => `%n${i} = OpConstant %word ${i}`).join("\n")}
%main = OpFunction %void None %function
%entry = OpLabel
%id = OpLoad %words %group
%x = OpCompositeExtract %word %id 0
%large = OpIMul %word %x %odd
%first = OpIMul %word %x %count
${places.map((i) => `%i${i} = OpIAdd %word %first %n${i}\n%p${i} = OpAccessChain %to_real %data %n0 %i${i}`).join("\n")}
%a = OpLoad %real %p0
%b = OpLoad %real %p1
%c = OpLoad %real %p2
${operations.map((each, i) => `%r${i} = ${each}\nOpStore %p${i} %r${i}`).join("\n")}
OpReturn
OpFunctionEnd
`;
}
