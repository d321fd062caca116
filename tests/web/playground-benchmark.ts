// Measures how long the playground takes from a key to the painted views, for each lesson's shader
// and exercise. It is no test, as its figures depend on the machine:
//
//     driver/web/node_modules/.bin/tsx tests/web/playground-benchmark.ts
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { BROWSERS, launch, serve } from "./browsers.ts";
import { BUILT, Visitor } from "./visitor.ts";

const LESSONS = path.resolve(import.meta.dirname, "../../examples/lessons");
const KEYS = 5;

/** It runs in the page. The time ends with the first frame after the views have taken the new text. */
function timeNextKey(): void {
  const results = document.getElementById("pg-explained") as HTMLElement;
  const time = new Promise((resolve) => {
    const onKey = ({ timeStamp }: Event) => {
      const observer = new MutationObserver(() => {
        if (results.ariaBusy !== "false") return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
      });
      observer.observe(results, { attributeFilter: ["aria-busy"] });
    };
    addEventListener("keydown", onKey, { once: true, capture: true });
  });
  Object.assign(window, { time });
}

const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1];

const files = readdirSync(LESSONS, { recursive: true, encoding: "utf8" }).filter((file) =>
  /^(exercises\/)?[\w-]+\.gpu$/.test(file),
);
const server = await serve(BUILT);
for (const name of BROWSERS) {
  const browser = await launch(name);
  const visitor = await Visitor.arrive(browser, `${server.url}site/`);
  const medians: number[] = [];
  for (const file of files.sort()) {
    await visitor.open({ file, source: readFileSync(path.join(LESSONS, file), "utf8") });
    await visitor.page.waitForSelector('#pg-explained[aria-busy="false"]');
    await visitor.page.focus("#pg-editor .cm-content");
    const times: number[] = [];
    while (times.length < KEYS) {
      await visitor.page.evaluate(timeNextKey);
      await visitor.press("Enter");
      times.push(await visitor.page.evaluate(() => (window as unknown as { time: Promise<number> }).time));
    }
    medians.push(median(times));
    console.log(`${name}  ${file.padEnd(32)} ${median(times).toFixed(0).padStart(5)} ms`);
  }
  console.log(`${name}: median ${median(medians).toFixed(0)} ms, slowest ${Math.max(...medians).toFixed(0)} ms`);
  await browser.close();
}
server.close();
