// Uses the page of `gpuc explain` as a reader would, with a real mouse and keyboard. `.ci/page` runs it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const OUT = "build/page";
const WATERFALL = "examples/lessons/5_waterfall.gpu";
mkdirSync(OUT, { recursive: true });

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
page.setDefaultTimeout(120_000); // for a busy machine
after(() => browser.close());

/**
 * Errors of the page's script, and anything that it tried to load.
 * @type {string[]}
 */
const troubles = [];
page.on("pageerror", (error) => troubles.push(error.message));
page.on("console", (message) => troubles.push(message.text()));
page.on("request", (request) => request.isNavigationRequest() || troubles.push(request.url()));
afterEach(() => assert.deepEqual(troubles.splice(0), []));

let pages = 0;

/**
 * @param {string} shader
 * @param {string[]} options
 */
async function open(shader, ...options) {
  const path = `${OUT}/${++pages}.html`;
  execFileSync("build/gpuc", ["explain", shader, "-o", path, ...options], { stdio: "pipe" });
  await page.emulateMedia({ colorScheme: "light" });
  await page.goto(pathToFileURL(path).href);
}

/**
 * @param {string} name
 * @param {string} text
 */
function shaderFile(name, text) {
  writeFileSync(`${OUT}/${name}`, text);
  return `${OUT}/${name}`;
}

/** @param {string} selector */
const texts = (selector) => page.locator(selector).allTextContents();
/** @param {string} selector */
const count = (selector) => page.locator(selector).count();
/** @param {string} name */
const screenshot = (name) => page.screenshot({ path: `${OUT}/${name}.png` });

/** The lanes' symbols, as in the terminal's table. */
function lanes(selector = "#timeline .now .lane") {
  return page.locator(selector).evaluateAll((all) => all.map((lane) => lane.dataset.state).join(""));
}

/** @param {string[]} keys */
async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * Whether one of these elements lies in the part of its pane that is shown.
 * @param {string} selector
 */
function isInSight(selector) {
  return page.locator(selector).evaluateAll((all) =>
    all.some((one) => {
      const { x, y, width, height } = one.getBoundingClientRect();
      const pane = /** @type {Element} */ (one.closest(".scroll")).getBoundingClientRect();
      const [across, down] = [x + width / 2, y + height / 2];
      return across > pane.left && across < pane.right && down > pane.top && down < pane.bottom;
    }),
  );
}

// The waterfall's keys are 3, 1, 2, 1, 3, 4, 1, 2, so lanes 0 and 4 leave first.
test("the timeline steps by mouse and by keyboard", async () => {
  await open(WATERFALL);
  assert.equal(await lanes(), "########");
  await page.click("#operation");
  await press("o");
  assert.equal(await lanes(), "#mmm#mmm");
  assert.equal(await lanes("#graph .early.now circle"), "#   #   ");
  assert.deepEqual(await texts("#now tr:last-child td"), ["2", "2"]);
  assert.match((await texts("#lanes .source .now")).join(), /break subgroup_i_add/);

  await press("ArrowLeft");
  assert.equal(await lanes(), "########");
  await page.click("#next");
  await page.click("#graph .early:visible");
  assert.equal(await lanes(), "m#m#mm#m");
  await page.mouse.move(0, 0);
  await screenshot("lanes-light");
  await press("End");
  assert.equal(await lanes(), "rrrrrrrr");
  await page.click("#timeline tbody tr:nth-child(4)");
  assert.match((await texts("#position"))[0], /^step 4 of/);
  await page.locator("#slider").fill("1");
  assert.match((await texts("#position"))[0], /^step 2 of/);
});

test("it plays to the end and stops", async () => {
  await open("examples/lessons/1_lanes.gpu");
  await press("ArrowRight", "ArrowRight", "Space");
  await page.locator("#position", { hasText: "step 4 of 4" }).waitFor();
  assert.deepEqual(await texts("#play"), ["Play"]);
});

test("a line lights its counterparts in each stage", async () => {
  await open(WATERFALL);
  await page.click("nav >> text=Stages");
  const line = page.locator("#stages .source .row", { hasText: "subgroup_i_add" });
  await line.hover();
  for (const [at, word] of ["break", "subgroup_i_add", "subgroup_i_add", "UniformIAdd"].entries()) {
    const lit = await texts(`#stages .pane:nth-child(${at + 1}) .lit`);
    assert.match(lit.join(), new RegExp(word));
    assert.doesNotMatch(lit.join(), /broadcast/i);
  }
  await page.locator("#stages .row", { hasText: "OpLoopMerge" }).click();
  await line.hover();
  assert.deepEqual(await texts("#stages .source .lit"), ["    let peers = loop {"]);
  await screenshot("stages-light");
});

test("forgetting the merges moves the count out of the loop, on the inputs given", async () => {
  await open(WATERFALL, "--buffer", "0:0=u32:7,7,5,7,5,5,7,7");
  await page.check("#forget");
  await page.click("#graph .has-remark");
  assert.equal(await lanes(), "########");
  assert.deepEqual(await texts("#now tr:last-child td"), Array(8).fill("8"));

  await page.click("nav >> text=Forget the merges");
  assert.equal(await lanes("#forgotten .pane:first-child .lane"), "##.#..##" + "..#.##..");
  assert.equal(await lanes("#forgotten .pane:last-child .lane"), "########");
  assert.match((await texts(".verdict"))[0], /data\[0\] is 8, not 5/);
  await screenshot("forgotten-light");
});

test("a rejected shader has its error on the graph, in light and dark", async () => {
  await open("examples/lessons/4_early_exit.gpu");
  assert.match((await texts("#graph .has-error"))[0], /subgroup_op_in_early_exit/);
  assert.equal(await count("#graph .edge.break.bad"), 1);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.click("nav >> text=Lanes");
  await press("o");
  assert.equal(await lanes(), "###mmmmm");
  await screenshot("rejected-dark");
  await page.click("#theme");
  assert.equal(await background(), light);
});

test("an invalid module is drawn as written, and played as mended", async () => {
  await open("examples/lessons/8_kill_in_continue.spvasm");
  assert.deepEqual(await texts("#problems .has-error .name"), ["%discard"]);
  await screenshot("invalid-light");
  await page.click("nav >> text=Lanes");
  await press("End");
  assert.equal(await lanes(), "xxxxxxxx");
});

test("helpers are told from active lanes", async () => {
  await open("examples/lessons/8_kill_solution.gpu");
  await press("End", "ArrowLeft");
  assert.equal(await lanes(), "h#h#####");
  assert.match((await texts("#now")).join(), /lanes 0, 2: helping/);
});

test("source text stays text", async () => {
  const comment = '// </script></div><img id="made" src="x"> &amp; {data} café';
  const source = readFileSync(WATERFALL, "utf8").replace("break", `/* <b id="made"> */ break`);
  await open(shaderFile('<i id="made">.gpu', `\uFEFF${source}${comment}\n`.replaceAll("\n", "\r\n")));
  assert.equal(await count("#made"), 0);
  assert.equal((await texts("#stages .source .row")).at(-1), comment);
  assert.match((await texts("h1"))[0], /<i id="made">/);
  await press("o", "o");
  assert.equal(await lanes(), "#mmm#mmm");
});

test("in a shader of 300 lines, each pane follows the step and the pointer", async () => {
  const search = (/** @type {number} */ n) => `
    for turn in 0..2u32 {
        if (sum + turn) % ${n + 2} == 0 {
            continue;
        } else if sum % 7 == ${n % 7} {
            sum += lane;
            break;
        }
        sum += subgroup_i_add(${n}u32);
    }
`;
  const [head] = readFileSync(WATERFALL, "utf8").split("    let key");
  const body = Array.from({ length: 30 }, (_, n) => search(n)).join("");
  await open(shaderFile("long.gpu", `${head}    let mut sum = lane;${body}    data[lane as usize] = sum;\n}\n`));
  assert.ok((await count("#stages .source .row")) >= 300);
  await press("End", "ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft");
  for (const pane of ["#graph", "#timeline", "#lanes .source", "#lanes .outline"]) {
    assert.ok(await isInSight(`${pane} .now`), pane);
  }
  const name = await page.locator("#graph .now .name").boundingBox();
  assert.ok(name && name.height >= 9, "the graph's text is legible");
  await screenshot("long-light");
  const overflow = () => page.locator("#graph").evaluate((pane) => pane.scrollWidth - pane.clientWidth);
  assert.equal(await overflow(), 0, "the graph does not drift sideways");
  await press("+", "+");
  assert.ok((await overflow()) > 0);
  await press("w");
  assert.equal(await overflow(), 0);
  assert.ok(await isInSight("#graph .now"));

  await page.locator("#stages .source .row", { hasText: "i_add(20u32)" }).hover();
  for (const at of [2, 3, 4]) assert.ok(await isInSight(`#stages .pane:nth-child(${at}) .lit`));
  await page.emulateMedia({ colorScheme: "dark" });
  await screenshot("long-dark");
});
