// The page of `gpuc explain` on a desktop, a projector and a phone. Screenshots go to build/page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, clipped } from "../web/browsers.ts";
import { LESSONS, shader } from "./reader.ts";
import type { Reader } from "./reader.ts";

const REJECTED = `${LESSONS}/4_early_exit.gpu`;
const OPERATIONS = "\n    let part = subgroup_exclusive_f_add(lane as f32 / 10.0);\n    data[lane as usize] = part as u32;";

/** Gives the ratio of contrast between two colours, each written as "rgb(1, 2, 3)". */
function contrast(colours: string[]) {
  const [dark, light] = colours
    .map((colour) => (colour.match(/[\d.]+/g) ?? []).map((part) => ((Number(part) / 255 + 0.055) / 1.055) ** 2.4))
    .map(([red, green, blue]) => 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05)
    .sort();
  return light / dark;
}

export function testScreens(reader: Reader) {
  for (const screen of ["desktop", "projector", "phone"] as const) {
    test(`on a ${screen}, nothing is cut off or inaccessible, in light and dark`, async () => {
      for (const [name, file] of Object.entries({ rejected: REJECTED, invalid: `${LESSONS}/2_selection.spvasm` })) {
        await reader.open([file], screen);
        const background = () => reader.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        const light = await background();
        await reader.screenshot(`${name}-${screen}-light`);
        await reader.goTo("#lanes");
        await reader.press("ArrowRight", "o");
        assert.deepEqual(await clipped(reader.page), []);
        // The audit is slow, so each page has it in one theme, and the next screen in the other.
        const auditsDark = (name === "rejected") === (screen === "projector");
        if (!auditsDark) assert.deepEqual(await audit(reader.page), []);
        await reader.page.$eval("#theme", (button) => (button as HTMLElement).click());
        assert.notEqual(await background(), light);
        if (auditsDark) assert.deepEqual(await audit(reader.page), []);
        await reader.screenshot(`${name}-${screen}-dark`);
      }
    });
  }

  test("on a projector, an operation's results are in sight and the graph's text is 12 px", async () => {
    await reader.open([shader("scan.gpu", OPERATIONS)]);
    assert.match(await reader.text(".values .operation"), /ExclusiveScanFAdd/);
    await reader.assertInSight(".values .result td", 8);
    await reader.open([`${LESSONS}/6_labels.gpu`]);
    const sizes = await reader.page.$$eval("#lanes svg text", (texts) =>
      texts.map((text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 0)),
    );
    assert.ok(Math.min(...sizes) > 11.9, `the smallest is ${Math.min(...sizes)} px`);
  });

  test("on a phone, the buttons are beside the graph and errors stay on the screen", async () => {
    await reader.open([REJECTED], "phone");
    const overflow = await reader.page.$$eval(".texts .scroll, .problem", (all) => all.map((one) => one.scrollWidth - one.clientWidth));
    assert.deepEqual(overflow, [0, 0]);
    assert.deepEqual(await reader.texts(".problem .marked"), ["loop", "subgroup_i_add(1u32)", "break"]);
    await reader.goTo("#lanes");
    await reader.click("[data-action=operation]");
    await reader.assertInSight(".controls button");
    await reader.assertInSight("#lanes .block.now");
    await reader.page.$eval(".timeline", (pane) => pane.scrollIntoView({ block: "end" }));
    await reader.assertInSight(".controls button");
  });

  test("all of 32 lanes are in sight, and an empty one can be seen in the dark", async () => {
    const wide = shader("wide.gpu", "\n    data[lane as usize] = subgroup_inclusive_i_add(1u32);", { threads: 30 });
    for (const screen of ["phone", "projector"] as const) {
      await reader.open([wide, "--subgroup-size", "32"], screen);
      await reader.page.$eval(".timeline", (pane) => pane.scrollIntoView({ block: "center" }));
      await reader.assertInSight(".timeline .now .lane", 32);
      assert.deepEqual(await clipped(reader.page), []);
    }
    await reader.goTo("#lanes");
    await reader.assertInSight(".values .result td", 30);
    await reader.click("#theme");
    const pairs = await reader.page.evaluate(() => {
      const style = (selector: string) => getComputedStyle(document.querySelector(selector) as Element);
      return [
        [style('circle[data-state=" "]').stroke, style(".block.now rect").fill],
        [style('.timeline .lane[data-state=" "]').borderTopColor, style(".step.now").backgroundColor],
      ];
    });
    for (const pair of pairs) assert.ok(contrast(pair) >= 3, pair.join(" on "));
    await reader.screenshot("wide-dark");
  });
}
