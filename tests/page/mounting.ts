// The views as a host such as the playground mounts them: bundled, without their source, and updated.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { Explanation, Mounted, Options, Place } from "../../driver/explain/web/types.js";
import type { mount } from "../../driver/explain/web/views.js";
import { build } from "../../driver/web/test-tools.ts";
import { clipped } from "../web/browsers.ts";
import { LESSONS, WATERFALL, explain, outFile } from "./reader.ts";
import type { Reader } from "./reader.ts";

/** These are the host's own globals. */
declare const views: { mount: typeof mount };
declare const host: { view: Mounted; told: [Place[], string, boolean][] };

const { outputFiles } = await build({
  entryPoints: ["driver/explain/web/views.js", "driver/explain/web/views.css"],
  bundle: true,
  globalName: "views",
  outdir: "unused",
  write: false,
});
const [script, style] = [".js", ".css"].map((end) => outputFiles.find(({ path }) => path.endsWith(end))?.text);
const HOST = outFile(
  "host.html",
  `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><style>${style}</style><textarea></textarea>
<div class="pane" id="view" style="width: 700px; height: 560px"></div><script>${script}; const host = { told: [] };</script>`,
);

const dataOf = (...args: string[]) => JSON.parse(explain("--format", "json", ...args)) as Explanation;
const FIRST = dataOf(WATERFALL);
const EDITED = dataOf(outFile("5_waterfall.gpu", `// A new line.\n${readFileSync(WATERFALL, "utf8").replace("1u32", "10u32")}`));
const SHORT = dataOf(`${LESSONS}/2_selection.spvasm`);

export function testMounting(reader: Reader) {
  const update = (data: Explanation) => reader.page.evaluate((data) => host.view.update(data), data);
  const lastTold = () => reader.page.evaluate(() => host.told.at(-1));

  async function mounted(view: Options["view"]) {
    await reader.visit(HOST);
    await reader.page.evaluate(
      (data, view) => {
        const onLines: Options["onLines"] = (...told) => host.told.push(told);
        host.view = views.mount(document.getElementById("view") as HTMLElement, data, { view, source: false, onLines });
      },
      FIRST,
      view,
    );
    await reader.settle();
  }

  test("the lanes keep their step, zoom and scrolling as the data changes", async () => {
    await mounted("lanes");
    assert.deepEqual(await reader.texts(".source"), []);
    await reader.click("[data-action=operation]");
    await reader.press("o", "+");
    assert.deepEqual(await lastTold(), [[{ file: "5_waterfall.gpu", line: 11 }], "step", true]);
    assert.deepEqual(await clipped(reader.page), []);
    await reader.screenshot("mounted");
    const pane = '[aria-label="Control flow graph"]';
    await reader.page.$eval(pane, (one) => one.scrollTo(20, 40));
    const { height } = await reader.box(".block.early");

    await update(EDITED);
    assert.equal(await reader.row("result"), "20||||20|||");
    assert.deepEqual(await lastTold(), [[{ file: "5_waterfall.gpu", line: 12 }], "step", false]);
    assert.deepEqual(await reader.scrollOf(pane), [20, 40]);
    assert.ok(Math.abs((await reader.box(".block.early")).height - height) < 25);

    // A shader that is short for a moment, as one types, does not lose the step.
    await reader.press("ArrowRight", "ArrowRight", "ArrowRight");
    await update(SHORT);
    assert.equal(await reader.text(".position"), "step 5 of 5");
    await update(FIRST);
    await reader.page.type("textarea", "so w");
    assert.equal(await reader.text(".position"), "step 7 of 21");

    await reader.page.evaluate(() => host.view.destroy());
    assert.deepEqual(await reader.texts("#view *"), []);
  });

  test("the stages follow the host's cursor, and tell it the reader's choice", async () => {
    await mounted("stages");
    await reader.page.evaluate(() => host.view.showLine({ file: "5_waterfall.gpu", line: 11 }));
    await reader.assertInSight(".lit");
    assert.match(await reader.text('[data-stage="SPIR-V"] .lit'), /UniformIAdd/);
    await reader.page.evaluate(() => host.view.showLine(null));
    await reader.click('[data-stage=MIR] [data-number="10"]');
    assert.deepEqual(await lastTold(), [[{ file: "5_waterfall.gpu", line: 10 }], "choice", true]);
    await update(SHORT);
    assert.deepEqual(await reader.texts(".title"), ["Mended"]);
  });
}
