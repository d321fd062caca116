// A reader of the page of `gpuc explain`, with a real mouse and keyboard, in each browser.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { SCREENS } from "../web/browsers.ts";
import type { BrowserName, KeyInput, Page } from "../web/browsers.ts";

export const OUT = "build/page";
export const LESSONS = "examples/lessons";
/** Its keys are 3, 1, 2, 1, 3, 4, 1, 2, so lanes 0 and 4 leave first. */
export const WATERFALL = `${LESSONS}/5_waterfall.gpu`;
mkdirSync(OUT, { recursive: true });

export function explain(...args: string[]): string {
  return execFileSync(process.env.GPUC ?? "build/gpuc", ["explain", ...args], { stdio: "pipe", encoding: "utf8" });
}

export function outFile(name: string, text: string): string {
  writeFileSync(`${OUT}/${name}`, text);
  return `${OUT}/${name}`;
}

/** Writes a compute shader with `lane` and a buffer `data`. Its body starts on line 6. */
export function shader(name: string, body: string, { items = "", threads = 8 } = {}): string {
  return outFile(
    name,
    `#[spirv(compute(threads(${threads})))]
pub fn main(
    #[spirv(subgroup_local_invocation_id)] lane: u32,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; ${threads}],
) {${body}
}
${items}`,
  );
}

const pages = new Map<string, string>();

export class Reader {
  page!: Page;

  constructor(readonly browser: BrowserName) {}

  async visit(path: string, screen: keyof typeof SCREENS = "projector") {
    await this.page.setViewport(SCREENS[screen]);
    await this.page.goto(pathToFileURL(path).href);
    await this.page.mouse.move(0, 0);
    await this.settle();
  }

  /** Opens the page that `explain` writes for these arguments. */
  async open(args: string[], screen?: keyof typeof SCREENS) {
    const path = pages.get(args.join()) ?? `${OUT}/${pages.size}.html`;
    if (!pages.has(args.join())) explain(...args, "-o", path);
    pages.set(args.join(), path);
    await this.visit(path, screen);
  }

  /** Waits for the layout, and for what the page does in answer to that. */
  settle() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  async press(...keys: KeyInput[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async click(selector: string) {
    await this.page.click(selector);
    await this.settle();
  }

  async goTo(section: string) {
    await this.page.$eval(section, (part) => part.scrollIntoView());
  }

  texts(selector: string) {
    return this.page.$$eval(selector, (all) => all.map((one) => one.textContent));
  }

  async text(selector: string) {
    return (await this.texts(selector)).join("\n");
  }

  /** Gives the lanes' symbols, as in the terminal's table. */
  lanes(selector = ".timeline .now .lane") {
    return this.page.$$eval(selector, (all) => all.map((lane) => lane.getAttribute("data-state")).join(""));
  }

  /** Gives the cells of the row of "This step" that has this label, with `|` between them. */
  row(label: string) {
    return this.page.$$eval(
      ".values tbody tr",
      (rows, label) =>
        rows
          .filter((row) => row.querySelector("th")?.firstChild?.textContent === label)
          .flatMap((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent))
          .join("|"),
      label,
    );
  }

  box(selector: string) {
    return this.page.$eval(selector, (one) => {
      const { x, y, width, height } = one.getBoundingClientRect();
      return { x, y, width, height, middle: [x + width / 2, y + height / 2] };
    });
  }

  scrollOf(selector: string) {
    return this.page.$eval(selector, (pane) => [Math.round(pane.scrollLeft), Math.round(pane.scrollTop)]);
  }

  /** Counts these elements, and those of them that lie wholly in what their pane and the window show. */
  sight(selector: string) {
    return this.page.$$eval(selector, (all) => {
      const shown = all.filter((one) => {
        const { left, right, top, bottom, width } = one.getBoundingClientRect();
        const pane = (one.closest(".scroll") ?? document.body).getBoundingClientRect();
        const isAcross = left >= Math.max(pane.left, 0) - 1 && right <= Math.min(pane.right, innerWidth) + 1;
        return width > 0 && isAcross && top >= Math.max(pane.top, 0) - 1 && bottom <= Math.min(pane.bottom, innerHeight) + 1;
      });
      return { all: all.length, shown: shown.length };
    });
  }

  async assertInSight(selector: string, count?: number) {
    const { all, shown } = await this.sight(selector);
    assert.ok(all > 0, `there is no ${selector}`);
    assert.equal(shown, count ?? all, `${selector} in sight`);
  }

  screenshot(name: string) {
    return this.page.screenshot({ path: `${OUT}/${name}-${this.browser}.png` });
  }
}
