// What a reader can do on the page of `gpuc explain`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { LESSONS, WATERFALL, outFile, shader } from "./reader.ts";
import type { Reader } from "./reader.ts";

const CALLS = shader(
  "calls.gpu",
  `
    let mut sum = lane;
    if lane > 1 {
        sum = twice(sum);
    }
    data[lane as usize] = sum;`,
  { items: "fn twice(n: u32) -> u32 {\n    let both = n + n;\n    both\n}\n#[spirv(vertex)]\npub fn corner() {}\n" },
);

const search = (n: number) => `
    for turn in 0..2u32 {
        if (sum + turn) % ${n + 2} == 0 {
            continue;
        } else if sum % 7 == ${n % 7} {
            sum += lane;
            break;
        }
        sum += subgroup_i_add(${n}u32);
    }`;
const searches = Array.from({ length: 7 }, (_, n) => search(n)).join("");
/** In each stage, the head of its `while` and the end are far apart. */
const LONG = shader("long.gpu", `\n    let mut sum = lane;\n    while data[0] < 99 {${searches}\n    data[0] = 99;\n    }\n    data[1] = sum;`);

export function testUsing(reader: Reader) {
  const position = () => reader.text(".position");

  test("the timeline steps by mouse and by keyboard, and shows each lane's values", async () => {
    await reader.open([WATERFALL]);
    assert.equal(await reader.lanes(), "########");
    assert.equal(await reader.row("key"), "3|1|2|1|3|4|1|2");
    await reader.click("[data-action=operation]");
    await reader.press("o");
    assert.equal(await reader.lanes(), "#mmm#mmm");
    assert.equal(await reader.lanes("#lanes .early.now circle"), "#   #   ");
    assert.equal(await reader.row("result"), "2||||2|||");
    assert.equal(await reader.row("peers"), "");
    assert.match(await reader.text("#lanes .source .now"), /break subgroup_i_add/);

    await reader.press("ArrowLeft");
    assert.equal(await reader.lanes(), "########");
    await reader.click("[data-action=next]");
    await reader.click("#lanes .block.early");
    assert.equal(await reader.lanes(), "m#m#mm#m");
    // This is the picture of docs/explain.md.
    await reader.page.setViewport({ width: 1440, height: 900 });
    await reader.page.mouse.move(0, 0);
    await reader.settle();
    await reader.screenshot("lanes");
    await reader.press("End");
    assert.equal(await reader.lanes(), "rrrrrrrr");
    assert.equal(await reader.row("peers"), "2|3|2|3|2|1|3|2");
    await reader.click('[data-step="3"]');
    assert.match(await position(), /^step 4 of/);
    assert.equal(await reader.row("peers"), "");
    await reader.page.focus("[type=range]");
    await reader.press("ArrowLeft");
    assert.match(await position(), /^step 3 of/);
    await reader.press("s");
    await reader.assertInSight('[aria-label="Structure"] .now');
  });

  test("Space plays after a click, and presses a button that the keyboard went to", async () => {
    await reader.open([WATERFALL]);
    await reader.click("[data-action=next]");
    await reader.press(" ");
    assert.equal(await reader.text("[data-action=play]"), "Pause");
    await reader.press("End", "ArrowLeft", " ");
    await reader.page.waitForFunction(() => document.querySelector("[data-action=play]")?.textContent === "Play");
    assert.equal(await position(), "step 21 of 21");
    await reader.page.focus("[data-action=first]");
    await reader.press(" ");
    assert.equal(await position(), "step 1 of 21");
  });

  test("the timeline names functions, a click does not pass a call, and other entry points are named", async () => {
    await reader.open([CALLS]);
    assert.deepEqual(await reader.texts(".timeline .function"), ["fn main", "› fn twice", "back in main"]);
    assert.match(await reader.text("#entries:not([hidden])"), /corner/);
    await reader.press("ArrowRight");
    await reader.click("#lanes .block.now .name");
    assert.match(await position(), /^step 2 of/);
    await reader.click("#lanes .block .site");
    assert.match(await reader.text(".values .title"), /in twice/);
    assert.equal(await reader.row("both"), "||4|6|8|10|12|14");
    assert.equal(await reader.row("sum"), "0|1|2|3|4|5|6|7");
  });

  test("forgetting the merges moves the count out of the loop, and each changed result can be read", async () => {
    await reader.open([WATERFALL, "--buffer", "0:0=u32:7,7,5,7,5,5,7,7"]);
    await reader.click("[type=checkbox]");
    await reader.click("#lanes .has-remark");
    assert.equal(await reader.row("result"), "8|8|8|8|8|8|8|8");
    await reader.goTo("#forgotten");
    assert.equal(await reader.lanes("#forgotten .pane:first-child .lane"), "##.#..##" + "..#.##..");
    assert.equal(await reader.lanes("#forgotten .pane:last-child .lane"), "########");
    await reader.assertInSight("#forgotten .has-remark");
    assert.equal(await reader.text(".verdict summary"), "and 5 more");
    await reader.click(".verdict summary");
    await reader.assertInSight(".verdict code", 8);
    assert.equal((await reader.texts(".verdict code")).at(-1), "data[7] is 8, not 5");
    await reader.screenshot("forgotten");
  });

  test("an invalid module is drawn as written, with a zoom, and played as mended", async () => {
    await reader.open([`${LESSONS}/8_kill_in_continue.spvasm`]);
    assert.deepEqual(await reader.texts("#problems .has-error .name"), ["%discard"]);
    await reader.click("#problems [data-action=fit]");
    await reader.assertInSight("#problems .block");
    const { width } = await reader.box("#problems svg");
    await reader.click("#problems [data-action=larger]");
    assert.ok((await reader.box("#problems svg")).width > width * 1.2);
    await reader.click('nav [href="#lanes"]');
    await reader.press("End");
    assert.equal(await reader.lanes(), "xxxxxxxx");
  });

  test("helpers are told from active lanes", async () => {
    await reader.open([`${LESSONS}/8_kill_solution.gpu`]);
    await reader.press("End", "ArrowLeft");
    assert.equal(await reader.lanes(), "h#h#####");
    assert.match(await reader.text(".summary"), /lanes 0, 2: helping/);
  });

  test("source text stays text", async () => {
    const comment = '// </script></div><img id="made" src="x"> &amp; {data} café';
    const source = readFileSync(WATERFALL, "utf8").replace("break", `/* <b id="made"> */ break`);
    await reader.open([outFile('<i id="made">.gpu', `\uFEFF${source}${comment}\n`.replaceAll("\n", "\r\n"))]);
    assert.deepEqual(await reader.texts("#made"), []);
    assert.equal((await reader.texts("[data-stage=Source] .row")).at(-1), comment);
    assert.match(await reader.text("h1"), /<i id="made">/);
    assert.match(await reader.text("#lanes .block.early"), /<b id="made">/);
  });

  test("each pane follows the step, wherever the pointer rests", async () => {
    await reader.open([LONG]);
    await reader.page.hover("#lanes .block");
    await reader.press("End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "o");
    await reader.press(...Array<"o">(6).fill("o"));
    const [x, y] = (await reader.box("#lanes .graphs .scroll")).middle;
    await reader.page.mouse.move(x, y - 150);
    await reader.settle();
    for (const pane of [".cfg", ".timeline", ".source"]) await reader.assertInSight(`#lanes ${pane} .now`);
  });

  test("zooming keeps the place, and arrows scroll a pane that has the focus", async () => {
    await reader.open([LONG]);
    const pane = '[aria-label="Control flow graph"]';
    const block = "#lanes .block:nth-child(30 of .block)";
    const [[x, y], [across, down]] = [(await reader.box(pane)).middle, (await reader.box(block)).middle];
    await reader.page.$eval(pane, (one, right, lower) => one.scrollBy(right, lower), across - x, down - y);
    const [, before] = (await reader.box(block)).middle;
    await reader.press("+", "+", "+");
    const [, after] = (await reader.box(block)).middle;
    assert.ok(Math.abs(after - before) < 3, `the block went from ${before} to ${after}`);

    await reader.page.focus(pane);
    const [left] = await reader.scrollOf(pane);
    await reader.press("ArrowLeft");
    await reader.page.waitForFunction((pane, left) => (document.querySelector(pane)?.scrollLeft ?? left) < left - 2, {}, pane, left);
    assert.match(await position(), /^step 1 of/);
  });

  test("a line lights all of its counterparts in each stage, by mouse and by keyboard", async () => {
    await reader.open([LONG]);
    await reader.goTo("#stages");
    const line = (number: number) => `[data-stage=Source] [data-number="${number}"]`;
    await reader.page.hover(line(15));
    for (const [stage, word] of Object.entries({ THIR: "subgroup_i_add", MIR: "subgroup_i_add", "SPIR-V": "UniformIAdd" })) {
      assert.match(await reader.text(`[data-stage="${stage}"] .lit`), new RegExp(word));
      await reader.assertInSight(`[data-stage="${stage}"] .lit`);
    }

    await reader.page.focus("[data-stage=Source] .scroll");
    await reader.press("Home", ...Array<"ArrowDown">(6).fill("ArrowDown"));
    assert.match(await reader.text("[data-stage=Source] [aria-selected]"), /while data/);
    await reader.assertInSight("#stages .lit");
    assert.ok((await reader.texts('[data-stage="SPIR-V"] [data-folded]')).length > 0);
    await reader.screenshot("stages");
    await reader.press("Escape");
    assert.deepEqual(await reader.texts("#stages :is(.lit, .row[hidden])"), []);

    // The last loop's counter is declared at the top of the function, far from its work.
    await reader.page.hover(line(62));
    assert.match(await reader.text("[data-stage=MIR] .lit"), /local /);
    assert.equal((await reader.sight("[data-stage=MIR] .lit:nth-child(2 of .lit)")).shown, 1);
  });
}
