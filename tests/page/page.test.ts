// The tests of the page of `gpuc explain`, which share one start of each browser. `.ci/web` runs this.
import assert from "node:assert/strict";
import { after, afterEach, before, describe } from "node:test";
import { BROWSERS, launch, newPage } from "../web/browsers.ts";
import type { Browser } from "../web/browsers.ts";
import { testMounting } from "./mounting.ts";
import { Reader } from "./reader.ts";
import { testScreens } from "./screens.ts";
import { testUsing } from "./using.ts";

describe("the page of explain", { concurrency: true }, () => {
  for (const name of BROWSERS) {
    describe(name, { concurrency: false }, () => {
      const reader = new Reader(name);
      /** These are the errors of the page's script, and anything that it tried to load. */
      const troubles: string[] = [];
      let browser: Browser;
      before(async () => {
        browser = await launch(name);
        reader.page = await newPage(browser);
        reader.page.on("pageerror", (error) => troubles.push(String(error)));
        reader.page.on("console", (message) => troubles.push(message.text()));
        reader.page.on("request", (request) => {
          if (!request.isNavigationRequest() && !request.url().startsWith("data:")) troubles.push(request.url());
        });
      });
      afterEach(() => assert.deepEqual(troubles.splice(0), []));
      after(() => browser.close());
      testUsing(reader);
      testScreens(reader);
      testMounting(reader);
    });
  }
});
