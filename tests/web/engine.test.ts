// The engine in a worker of each browser, with no playground around it.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import type { Engine, Files } from "../../driver/web/engine/api.ts";
import { PROGRAMS } from "../../driver/web/engine/tools.ts";
import { build } from "../../driver/web/test-tools.ts";
import { BROWSERS, launch, newPage, serve } from "./browsers.ts";
import type { Browser, Page, Server } from "./browsers.ts";
import { DEEP, execute, folderWith, NATIVE, OUT, ROOT, shader } from "./programs.ts";

const WORKER = `import { loadEngine } from "./driver/web/engine/browser.ts";
const engine = loadEngine(new URL(".", location.href));
onmessage = async ({ data: [method, ...args] }) => {
  const result = await (await engine)[method](...args).catch(String);
  postMessage(JSON.stringify(result, (_, each) => each instanceof Uint8Array ? [...each] : each));
};`;
const PAGE = `<!doctype html><script>
const worker = new Worker("worker.js", { type: "module" });
const call = (request) => new Promise((answer) => {
  worker.onmessage = ({ data }) => answer(data);
  worker.postMessage(request);
});
</script>`;

const site = folderWith({ "index.html": PAGE });
for (const name of PROGRAMS) cpSync(path.join(OUT, `package/${name}.wasm`), path.join(site, `${name}.wasm`));
await build({
  stdin: { contents: WORKER, resolveDir: ROOT },
  outfile: path.join(site, "worker.js"),
  bundle: true,
  format: "esm",
});

const GOOD = { "a.gpu": shader("if data[1] > 2 { data[0] = 1; }") };

for (const name of BROWSERS) {
  describe(name, () => {
    let browser: Browser, page: Page, server: Server;
    before(async () => {
      [browser, server] = await Promise.all([launch(name), serve(site)]);
      page = await newPage(browser);
      await page.goto(server.url);
    });
    after(async () => {
      server.close();
      await browser.close();
    });

    async function call<Method extends keyof Engine>(...request: [Method, ...Parameters<Engine[Method]>]) {
      const answer = (await page.evaluate(`call(${JSON.stringify(request)})`)) as string;
      return JSON.parse(answer) as Awaited<ReturnType<Engine[Method]>>;
    }
    const run = (line: string, files: Files) => call("run", line.split(" "), files);
    const loaded = () => server.requests.filter((each) => each.endsWith(".wasm"));

    test("a command gives the native bytes, and only the files that it wrote", async () => {
      const { status, files } = await run("build a.gpu", GOOD);
      assert.deepEqual([status, Object.keys(files)], [0, ["a.spv"]]);
      const native = execute([NATIVE, "a.gpu", "-o", "-"], { cwd: folderWith(GOOD) });
      assert.equal(Buffer.from(files["a.spv"]).toString("latin1"), native.stdout);
      assert.match((await run("build a.gpu", {})).stderr, /cannot read `a.gpu`/);
    });

    test("glslang and the optimiser load once, when a command needs them", async () => {
      assert.equal((await run("explain a.gpu -o a.html", GOOD)).status, 0);
      assert.deepEqual(loaded(), ["/gpuc.wasm"]);
      const glsl = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { n = 42; }";
      assert.match((await run("run a.comp", { "a.comp": glsl })).stdout, /42/);
      for (let time = 0; time < 2; time++) {
        const { status, stderr } = await run("build a.gpu -O", GOOD);
        assert.deepEqual([status, stderr], [0, ""]);
      }
      assert.deepEqual(loaded(), ["/gpuc.wasm", "/glslang.wasm", "/optimizer.wasm"]);
    });

    test("a shader that is too deep for a browser's stack is told so", async (context) => {
      for (const [kind, text] of Object.entries(DEEP)) {
        const { status, stderr } = await run("check a.gpu", { "a.gpu": text });
        if (status === 0) continue;
        context.diagnostic(`${kind} is too deep`);
        assert.deepEqual([status, stderr.includes("nests too deeply for the stack")], [1, true], stderr);
      }
      const long = { "a.gpu": shader(`data[0] = data[1]${" + data[2]".repeat(200)};`) };
      assert.equal((await run("check a.gpu", long)).status, 0);
    });

    test("the language server keeps its documents between messages", async () => {
      const send = async (message: object) =>
        (await call("lsp", JSON.stringify({ jsonrpc: "2.0", ...message }))).join();
      const open = (file: string, text: string) =>
        send({ method: "textDocument/didOpen", params: { textDocument: { uri: `file:///work/${file}`, version: 1, text } } });
      assert.match(await send({ id: 1, method: "initialize", params: { capabilities: {} } }), /hoverProvider/);
      await open("é.gpu", "pub const N: bool = true;");
      assert.match(await open("a.gpu", shader("data[0] = b::N;", '#[path = "é.gpu"] mod b;')), /type_mismatch/);
    });
  });
}
