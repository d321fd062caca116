// Visits the playground's scenes on each screen, checks each for clipping and accessibility, and
// leaves a screenshot of it in build-web/screenshots.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { type BrowserName, SCREENS, audit, clipped } from "./browsers.ts";
import { BUILT, type Visitor, shader } from "./visitor.ts";

const read = (file: string) => readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");

const WELCOME = {
  title: "Counting peers",
  source: read("driver/web/playground/shaders/welcome.gpu"),
  glsl: read("driver/web/playground/shaders/welcome.comp"),
};

/** Each sets the page up, and names the panes that a phone shows in turn. */
const SCENES: Record<string, { panes: string[]; enter: (visitor: Visitor) => Promise<void> }> = {
  lanes: {
    panes: ["Code", "Results"],
    async enter(visitor) {
      await visitor.open({ ...WELCOME, step: 3 });
      await visitor.sees("#pg-views", "IAdd");
    },
  },
  stages: {
    panes: ["Results"],
    async enter(visitor) {
      await visitor.click("Stages");
      await visitor.sees("#pg-views", "OpLoopMerge");
    },
  },
  compare: {
    panes: ["Results"],
    async enter(visitor) {
      await visitor.click("Compare");
      await visitor.click("Compare", "#pg-compare");
      await visitor.sees("#pg-comparison", "They differ");
    },
  },
  error: {
    panes: ["Code", "Results"],
    async enter(visitor) {
      await visitor.click("Lanes");
      await visitor.write(shader("    let count = 1;\n    data[i] = cuont;"));
      await visitor.sees("#pg-problems", "cuont");
      await visitor.sees("#pg-trouble", "cuont");
    },
  },
  lesson: {
    panes: ["Lesson", "Results"],
    async enter(visitor) {
      await visitor.follow("#read=course/5-waterfall");
      await visitor.sees("#pg-title", "5_waterfall.gpu");
      await visitor.sees("#pg-views", "IAdd");
    },
  },
  exercise: {
    panes: ["Code", "Results"],
    async enter(visitor) {
      await visitor.click("Open the exercise");
      await visitor.click("Check answer", "#pg-code");
      await visitor.sees("#pg-tests", "Not yet");
    },
  },
  examples: { panes: [""], enter: (visitor) => visitor.click("Examples") },
};

export async function checkLayouts(visitor: Visitor, browser: BrowserName): Promise<void> {
  const { page } = visitor;
  const folder = path.join(BUILT, "screenshots");
  mkdirSync(folder, { recursive: true });
  const faults: string[] = [];
  for (const [at, [scene, { panes, enter }]] of Object.entries(SCENES).entries()) {
    await page.setViewport(SCREENS.projector);
    await enter(visitor);
    for (const [screen, size] of Object.entries(SCREENS)) {
      // The audit is slow, so each scene has it in one theme here and in the other on a phone,
      // and the second browser swaps them.
      const isDark = (at + Number(screen === "phone") + Number(browser === "firefox")) % 2 === 1;
      await page.evaluate((scheme) => (document.documentElement.style.colorScheme = scheme), isDark ? "dark" : "light");
      await page.setViewport(size);
      for (const pane of screen === "phone" ? panes : [""]) {
        if (pane !== "") await visitor.click(pane, "#pg-switch");
        const name = [browser, scene, screen, pane.toLowerCase()].filter((part) => part !== "").join("-");
        await page.screenshot({ path: path.join(folder, `${name}.png`) });
        const found = [...(await clipped(page)), ...(screen === "desktop" ? [] : await audit(page))];
        faults.push(...found.map((fault) => `${name}: ${fault}`));
      }
    }
  }
  assert.deepEqual(faults, []);
}
