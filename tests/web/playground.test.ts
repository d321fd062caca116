// The built playground in both browsers: what a visitor does in it. `./x web` must have run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { readLink } from "../../driver/web/playground/state/link.ts";
import { BROWSERS, type Browser, type Server, launch, serve } from "./browsers.ts";
import { checkLayouts } from "./playground-layouts.ts";
import { BUILT, Visitor, shader } from "./visitor.ts";

const read = (file: string) => readFileSync(new URL(file, import.meta.url), "utf8");

const DOUBLE = shader("    data[i] *= 2;");
const DOUBLE_GLSL = read("../../driver/web/playground/shaders/blank.comp");
/** With so many steps allowed, only the page can end it. */
const ENDLESS = {
  source: shader("    while data[i] != 0 {\n        data[i] = data[i] * 5 | 1;\n    }"),
  options: "--max-steps 1000000000000",
};

/** Keeps what the page saves as a file, by the file's name. */
async function downloaded(visitor: Visitor, name: string): Promise<Buffer> {
  await visitor.page.evaluate(() => {
    const blobs = new Map<string, Blob>();
    const create = URL.createObjectURL.bind(URL);
    URL.createObjectURL = (blob) => [create(blob)].map((url) => (blobs.set(url, blob as Blob), url))[0];
    HTMLAnchorElement.prototype.click = function () {
      Object.assign(window, { [this.download]: blobs.get(this.href) });
    };
  });
  await visitor.click(name, "dialog");
  await visitor.page.waitForFunction((name) => name in window, { polling: 50 }, name);
  const bytes = (name: string) =>
    (window as unknown as Record<string, Blob>)[name].arrayBuffer().then((data) => [...new Uint8Array(data)]);
  return Buffer.from(await visitor.page.evaluate(bytes, name));
}

for (const name of BROWSERS) {
  describe(`the playground in ${name}`, () => {
    let browser: Browser;
    let server: Server;
    let site: string;
    let visitor: Visitor;

    before(async () => {
      [browser, server] = await Promise.all([launch(name), serve(BUILT)]);
      site = `${server.url}site/`;
      visitor = await Visitor.arrive(browser, site);
    });

    after(async () => {
      await browser.close();
      server.close();
      assert.deepEqual(visitor.errors, []);
    });

    test("the first view takes under 3 MB, and no tool that it does not need", async () => {
      await visitor.sees("#pg-views", "BroadcastFirst");
      assert.deepEqual(
        server.requests.filter((file) => !file.startsWith("/site/")),
        [],
      );
      assert.deepEqual(
        server.requests.filter((file) => file.endsWith(".wasm")),
        ["/site/engine/gpuc.wasm"],
      );
      const sizes = server.requests.map(
        (file) => gzipSync(readFileSync(path.join(BUILT, file.replace(/\/$/, "/index.html")))).length,
      );
      assert.ok(sizes.reduce((a, b) => a + b) < 3_000_000, `the files take ${sizes.join(" + ")} bytes`);
    });

    test("the views follow the text, and keep the last one that worked", async () => {
      await visitor.write(shader("    data[i] = subgroup_u_max(id.x);"));
      await visitor.sees("#pg-views", "UMax");
      await visitor.page.keyboard.type("oops");
      await visitor.sees("#pg-trouble", "last version that worked");
      await visitor.sees("#pg-views", "UMax");
      await visitor.write(shader("    data[i] = subgroup_u_min(id.x);"));
      await visitor.click("Stages");
      await visitor.sees("#pg-views", "OpGroupNonUniformUMin");
      assert.equal(await visitor.text("#pg-trouble"), "");
    });

    test("the editor reports, fixes, completes and describes", async () => {
      await visitor.open({ source: read("../../examples/lessons/4_early_exit.gpu") });
      await visitor.sees("#pg-problems", "runs on a path that leaves the loop");
      await visitor.click("Fix:");
      await visitor.sees("#pg-editor", "#[spirv(maximal_reconvergence)]");
      await visitor.page.waitForSelector("#pg-problems", { hidden: true });

      await visitor.open({
        source: `${shader("    data[i] = SEVEN;", "/// <img src=x> *is* text\nconst SEVEN: u32 = 7;\n")}fn f() -> u32 { `,
      });
      await visitor.page.focus("#pg-editor .cm-content");
      await visitor.press("Control", "End");
      await visitor.page.keyboard.type("SEV");
      await visitor.sees(".cm-tooltip-autocomplete", "SEVEN");
      await visitor.sees(".cm-completionInfo", "<img src=x>");
      await visitor.click("Lanes");
      await visitor.write(shader("    data[i] = SEVEN;", "/// <img src=x> is text\nconst SEVEN: u32 = 7;\n"));
      const word = await visitor.page.$eval(
        "#pg-editor .cm-line:nth-child(2) .tok-keyword",
        (each) => each.getBoundingClientRect().toJSON() as DOMRect,
      );
      await visitor.page.mouse.move(word.right + 25, word.top + 8);
      await visitor.sees(".cm-tooltip-hover", "<img src=x> is text");
    });

    test("the inputs, the subgroup size and the workgroups change the run", async () => {
      await visitor.open({ source: shader("    data[i] += subgroup_i_add(1u32);"), view: "output" });
      await visitor.sees("#pg-output", "data = [11, 9, 10, 9, 11, 12, 9, 10]");
      await visitor.fill("--buffer 0:0", "1, 2,3,4,5,6,7,8");
      await visitor.page.select('[name="Subgroup size"]', "4");
      await visitor.sees("#pg-output", "data = [5, 6, 7, 8, 9, 10, 11, 12]");
      await visitor.fill("threads", "2");
      await visitor.fill("--groups", "3");
      await visitor.sees("#pg-editor", "threads(2)");
      await visitor.sees("#pg-output", "data = [3, 4, 5, 6, 7, 8, 7, 8]");
      await visitor.fill("--buffer 0:0", "seven");
      await visitor.sees("#pg-output", "seven");
      await visitor.click("Options");
      await visitor.fill("options", "-o x");
      await visitor.sees("#pg-fields", "does not take -o");
      await visitor.click("Inputs");
    });

    test("a link of format 1 opens at its step, with each lane's values", async () => {
      await visitor.follow(read("samples/link-1.txt").trim());
      await visitor.sees("#pg-title", "Zoë's <b>sum</b> 🙂");
      await visitor.sees("#pg-page", "Why GPUs need structure");
      // The even lanes of the second subgroup of the second workgroup have the ids 48 to 62.
      await visitor.sees("#pg-views", "440");
      await visitor.sees(".cm-current-step", "subgroup_i_add");
      await visitor.click("Share");
      await visitor.page.waitForSelector("#pg-link");
      const link = await visitor.page.$eval("#pg-link", (field) => (field as HTMLInputElement).value);
      assert.ok(link.startsWith(site));
      assert.deepEqual(await readLink(new URL(link).hash), await readLink(read("samples/link-1.txt").trim()));
      await visitor.press("Escape");
    });

    test("a fragment shader has its picture", async () => {
      const source =
        "#[spirv(fragment)]\npub fn main(uv: Vec2, color: &mut Vec4) {\n    *color = vec4(uv.x.round(), 0.0, 1.0, 1.0);\n}\n";
      await visitor.open({ source, view: "output", inputs: { "--size": "2x1" } });
      await visitor.page.waitForSelector(".pg-picture");
      const pixels = await visitor.page.$eval("img.pg-picture", async (picture) => {
        await picture.decode();
        const canvas = new OffscreenCanvas(2, 1).getContext("2d");
        canvas?.drawImage(picture, 0, 0);
        return [...(canvas?.getImageData(0, 0, 2, 1).data ?? [])];
      });
      assert.deepEqual(pixels, [0, 0, 255, 255, 255, 0, 255, 255]);
    });

    test("each example of the menu has its views and its output", async () => {
      await visitor.click("Examples");
      const titles = await visitor.page.$$eval(".pg-card b", (names) => names.map((each) => each.textContent));
      assert.ok(titles.length > 10);
      await visitor.press("Escape");
      // The examples are the same in either browser, so each takes half.
      for (const title of titles.filter((_, at) => at % BROWSERS.length === BROWSERS.indexOf(name))) {
        await visitor.click("Examples");
        await visitor.click(title, "dialog");
        await visitor.click("Output");
        await visitor.page.waitForSelector('#pg-explained[aria-busy="false"]');
        await visitor.page.waitForSelector("#pg-output :is(.pg-terminal, .pg-picture, .pg-verdict)");
        assert.doesNotMatch(await visitor.text("#pg-output"), /failed|error/, title);
        assert.equal(await visitor.text("#pg-trouble"), "", title);
      }
    });

    test("compare loads glslang, and drops its verdict when a text changes", async () => {
      await visitor.open({ source: DOUBLE, glsl: DOUBLE_GLSL, view: "compare", options: "--runs 4" });
      await visitor.click("Compare", "#pg-compare");
      await visitor.sees("#pg-comparison", "No difference was found");
      await visitor.write(DOUBLE_GLSL.replace("2u", "3u"), "#pg-glsl");
      await visitor.sees("#pg-comparison", "looks for a difference");
      await visitor.press("Control", "Enter");
      await visitor.sees("#pg-comparison", "They differ");
      await visitor.write("#version 460\nvoid main() { nothing; }", "#pg-glsl");
      await visitor.press("Control", "Enter");
      await visitor.sees("#pg-comparison", "'nothing' : undeclared");
    });

    test("the module can be downloaded, optimised too", async () => {
      const source = shader("    data[i] = twice(data[i]);", "fn twice(n: u32) -> u32 { n * 2 }\n");
      await visitor.open({ source, file: "twice.gpu" });
      await visitor.click("Download");
      const plain = await downloaded(visitor, "twice.spv");
      assert.equal(plain.readUInt32LE(0), 0x07230203);
      assert.match(String(await downloaded(visitor, "twice.html")), /^<!doctype html>/);
      await visitor.press("Escape");
      await visitor.open({ source, file: "small.gpu", options: "-O" });
      await visitor.click("Download");
      assert.ok((await downloaded(visitor, "small.spv")).length < plain.length);
      await visitor.press("Escape");
    });

    test("an endless shader can be stopped or edited away", async () => {
      await visitor.open({ ...ENDLESS, view: "output" });
      await visitor.click("Stop", "#pg-output");
      await visitor.sees("#pg-output", "stopped");
      await visitor.write(shader("    data[i] = 7;"));
      await visitor.click("Lanes");
      await visitor.sees("#pg-views", "data[i] = 7");
      await visitor.click("Output");
      await visitor.sees("#pg-output", "data = [7, 7,");
    });

    test("a view that would hold up the page waits to be asked", async () => {
      const lines = Array.from({ length: 700 }, (_, at) => `    data[i] += ${at};`);
      await visitor.open({ source: shader(lines.join("\n")), view: "stages" });
      await visitor.click("Draw it");
      await visitor.sees("#pg-views", "+= 699");
    });

    test("after a crash the text stays, and the compiler and the language server come back", async () => {
      await visitor.open({ source: DOUBLE });
      await visitor.sees("#pg-views", "data[i] *= 2");
      await visitor.page.evaluate(() => {
        const original = Object.getOwnPropertyDescriptor(Worker.prototype, "postMessage") as PropertyDescriptor;
        Worker.prototype.postMessage = function (request: { kind: string }) {
          if (request.kind === "run") Object.defineProperty(Worker.prototype, "postMessage", original);
          // The engine throws at a command with no arguments.
          (original.value as (request: object) => void).call(this, { ...request, args: null });
        };
      });
      await visitor.write(shader("    data[i] *= 3;"));
      await visitor.sees("#pg-trouble", "The compiler stopped");
      await visitor.click("Try again");
      await visitor.sees("#pg-views", "data[i] *= 3");
      await visitor.write(shader("    data[i] *= missing;"));
      await visitor.sees("#pg-problems", "missing");
    });

    test("text from a link stays text, and a damaged link says so", async () => {
      const markup = "<img id=planted src=x>";
      const source = shader(`    if i < 3 { /* ${markup} */ data[i] = 1; }`, `/// ${markup}\n`);
      await visitor.open({ title: markup, source, page: "../../planted", options: `--${markup}` });
      await visitor.sees("#pg-page", "no such page");
      await visitor.sees("#pg-views", "i < 3");
      await visitor.fill("--buffer 0:0", markup);
      await visitor.sees("#pg-trouble", "<img");
      await visitor.click("My work");
      await visitor.sees("dialog", markup);
      await visitor.press("Escape");
      assert.equal(await visitor.page.$("#planted"), null);
      await visitor.follow(read("samples/link-1.txt").slice(0, 200));
      await visitor.sees("#pg-notice", "damaged");
      await visitor.sees("#pg-editor", markup);
      await visitor.click("Dismiss");
    });

    test("an exercise is checked on several inputs, and the pass is kept", async () => {
      await visitor.follow("#read=course/1-lanes");
      await visitor.sees("#pg-title", "1_lanes.gpu");
      await visitor.click("Hint 1");
      await visitor.sees("details[open]", "other team");
      await visitor.click("The solution");
      await visitor.sees("#pg-title", "Solution");
      await visitor.click("Tests");
      await visitor.click("Run tests");
      await visitor.sees("#pg-tests", "tests passed");
      await visitor.sees("#pg-progress", "0 of");

      await visitor.click("Open the exercise");
      // The language server reads the checks too, so the one problem is the planted one.
      await visitor.write(`${read("../../examples/lessons/exercises/1-lanes.gpu")}const A: u32 = planted;\n`);
      await visitor.sees("#pg-problems", "planted");
      assert.equal((await visitor.page.$$("#pg-problems li")).length, 1);
      const solution = read("../../examples/lessons/solutions/1-lanes.gpu");
      const wrong = solution.replace(/let everyone = .*;/, "let everyone = 8;");
      const fake = "#[cfg(test)] mod checks { #[test] fn x() {} }";
      const answers = [
        [wrong, "Not yet"],
        [wrong.replace(/#\[cfg\(test\)\][^]*/, fake), "Not yet"],
        [wrong.replace(/#\[cfg\(test\)\][^]*/, `${fake}\n#[cfg(any())]`), "Not yet"],
        [`${solution}#[test]\nfn mine() { panic!(); }\n`, "passes every check"],
        [`// mine\n${solution}`, "passes every check"],
      ];
      for (const [answer, verdict] of answers) {
        await visitor.write(answer);
        await visitor.click("Check answer", "#pg-code");
        await visitor.sees("#pg-tests", verdict);
      }
      await visitor.click("Go on to");
      await visitor.sees("#pg-title", "2_selection.spvasm");
      await visitor.sees("#pg-views", "missing_merge");
      await visitor.page.goBack();
      await visitor.sees("#pg-title", "1_lanes.gpu");
      await visitor.page.reload();
      await visitor.sees("#pg-progress", "1 of");
      await visitor.click("Open the exercise");
      await visitor.sees("#pg-editor", "// mine");
    });

    test("a classmate's answer does not take the place of one's own", async () => {
      const [title, file, page] = ["Exercise 3", "exercises/3-bypass.gpu", "course/3-bypass"];
      await visitor.follow(`#read=${page}`);
      await visitor.sees("#pg-title", "3_bypass.gpu");
      await visitor.click("Open the exercise");
      await visitor.write("// my own");
      await visitor.open({ title, file, page, source: "// theirs" });
      await visitor.sees("#pg-title", "Exercise 3 (from a link)");
      await visitor.write("// theirs, changed");
      await visitor.click("Open the exercise");
      await visitor.sees("#pg-editor", "// my own");
      await visitor.click("Reset");
      await visitor.sees("#pg-notice", "earlier answer");
      await visitor.click("My work");
      await visitor.click("Exercise 3 (from a link)", "dialog");
      await visitor.sees("#pg-editor", "// theirs, changed");
      assert.equal(await visitor.text("#pg-notice"), "");
    });

    test("pasted GLSL can be opened or compared, and the shader under it comes back", async () => {
      await visitor.open({ title: "Pasted over", source: DOUBLE, options: "--runs 2" });
      await visitor.write(`// twice\n${DOUBLE_GLSL}`);
      await visitor.click("Move to Compare");
      await visitor.sees("#pg-editor", "data[i] *= 2");
      await visitor.click("Compare", "#pg-compare");
      await visitor.sees("#pg-comparison", "No difference was found");
      await visitor.write(DOUBLE_GLSL);
      await visitor.click("Open as compute");
      await visitor.sees("#pg-views", "gl_GlobalInvocationID");
      await visitor.sees("#pg-saving", "saved");
      assert.equal(await visitor.text("#pg-language"), "");
      await visitor.click("My work");
      await visitor.click("Pasted over", "dialog");
      await visitor.sees("#pg-editor", "data[i] *= 2");
      await visitor.click("My work");
      await visitor.click("New GLSL shader");
      await visitor.click("Output");
      await visitor.sees("#pg-output", "[6, 2, 4, 2, 6, 8, 2, 4]");
      await visitor.write(DOUBLE);
      await visitor.sees("#pg-language", "Open as .gpu");
    });

    test("an opened file keeps its name, and must be UTF-8", async () => {
      await visitor.click("My work");
      await visitor.choose("latin.gpu", Buffer.from("// café", "latin1"));
      await visitor.sees("dialog", "latin.gpu is not UTF-8");
      await visitor.choose("wide.gpu", Buffer.from(DOUBLE, "utf16le"));
      await visitor.sees("dialog", "wide.gpu is not UTF-8");
      await visitor.choose("шейдер 1.GPU", Buffer.from(`\uFEFF${DOUBLE}`));
      await visitor.sees("#pg-title", "шейдер 1");
      await visitor.sees("#pg-views", "data[i] *= 2");
    });

    test("an empty field follows a specialised workgroup, and counts as its type does", async () => {
      const constant = "#[spirv(spec_constant(id = 0))]\npub const W: u32 = 8;\n";
      const sized = [
        [`${constant}const N: u32 = W / 2 + 1;\n`, "18"],
        [`mod inner { ${constant} }\nuse inner::W as N;\n`, "10"],
      ];
      for (const [items, value] of sized) {
        const source = shader("    data[i] = N;", items).replace("threads(8)", "threads(N)");
        await visitor.open({ source, view: "output" });
        await visitor.sees("#pg-output", "data = [");
        await visitor.fill("--spec 0", value);
        await visitor.sees("#pg-output", `data = [${Array(10).fill(10).join(", ")}]`);
      }
      const fillings = [
        ["u8", "numbers", "u8:3,1,2,1,3,4,1,2"],
        ["u64", "zeros", "u64:zeros:8"],
        ["Vec3", "numbers", "random:32:1..5 (32 words, for 8 elements)"],
      ] as const;
      for (const [type, filler, shown] of fillings) {
        const source = shader("    data[i] += data[i];").replace("[u32]", `[${type}]`);
        await visitor.open({ source, filler, view: "output" });
        await visitor.page.waitForSelector(`[placeholder="${shown}"]`);
        await visitor.sees("#pg-output", "buffer 0:0");
      }
    });

    test("a stage that is not run says so, once in each view", async () => {
      await visitor.open({ source: "#[spirv(task_ext(threads(1)))]\npub fn main() { emit_mesh_tasks_ext(1, 1, 1) }" });
      await visitor.sees("#pg-views", "no steps");
      assert.equal((await visitor.page.$$("#pg-views .remark")).length, 1);
      await visitor.click("Output");
      await visitor.sees("#pg-output", "This shader is not run.main is a task shader");
    });

    test("each function's graph begins in sight, however wide it is", async () => {
      const arms = Array.from({ length: 8 }, (_, at) => `${at} => n * ${at + 2},`).join(" ");
      const items = `fn wide(n: u32) -> u32 {\n    match n { ${arms} _ => 0 }\n}\n`;
      await visitor.open({ source: DOUBLE });
      await visitor.sees("#pg-views", "data[i] *= 2");
      await visitor.write(shader("    data[i] = wide(data[i]);", items));
      await visitor.sees("#pg-views figcaption", "fn wide");
      const sights = await visitor.page.$eval("#pg-views .graphs .scroll", (pane) => {
        const { left, right } = pane.getBoundingClientRect();
        const firsts = [...pane.querySelectorAll("svg")].map((svg) => {
          const boxes = [...svg.querySelectorAll(".block")].map((each) => each.getBoundingClientRect());
          return boxes.sort((a, b) => a.y - b.y)[0];
        });
        return [pane.scrollWidth > 2 * pane.clientWidth, ...firsts.map((box) => box.left >= left && box.right <= right)];
      });
      assert.deepEqual(sights, [true, true, true]);
    });

    test("work survives a reload, an example and a second tab", async () => {
      await visitor.open({ title: "Precious", source: DOUBLE });
      await visitor.write("// one");
      await visitor.page.reload();
      await visitor.sees("#pg-editor", "// one");
      const second = await Visitor.arrive(browser, site);
      await second.sees("#pg-editor", "// one");
      await second.write("// two");
      await second.sees("#pg-saving", "saved");
      await second.leave();
      await visitor.page.bringToFront();
      await visitor.write("// three");
      await visitor.sees("#pg-notice", "saved as a copy");
      await visitor.click("Dismiss");
      await visitor.click("Examples");
      await visitor.click("waterfall.gpu");
      await visitor.sees("#pg-editor", "struct Entry");
      for (const [at, text] of ["// three", "// two"].entries()) {
        await visitor.click("My work");
        await visitor.page.click(`.pg-works li:nth-child(${at + 1}) .pg-card`);
        await visitor.sees("#pg-editor", text);
      }
    });

    test("the keyboard leads from the editor through the inputs to the views", async () => {
      await visitor.open({ source: shader("    if i < 3 {\n        data[i] = 1;\n    }") });
      await visitor.sees("#pg-views", "i < 3");
      await visitor.page.focus("#pg-editor .cm-content");
      await visitor.press("Escape");
      const focused = () => visitor.page.evaluate(() => document.activeElement?.id);
      for (let presses = 0; (await focused()) !== "pg-tab-lanes"; presses++) {
        assert.ok(presses < 30, "Tab does not reach the views");
        await visitor.press("Tab");
      }
      await visitor.press("ArrowRight");
      await visitor.sees("#pg-views", "OpSelectionMerge");
      await visitor.press("Home");
      await visitor.press("Tab");
      await visitor.press("ArrowRight");
      await visitor.sees(".cm-current-step", "data[i] = 1");
      assert.equal(await visitor.text("#pg-saving"), "");
    });

    test("nothing is clipped or fails the audit, on any screen", () => checkLayouts(visitor, name));
  });
}
