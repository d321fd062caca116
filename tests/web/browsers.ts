// What every test in a browser needs: the two browsers, a server, and the checks of a page's layout.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { axe, puppeteer } from "../../driver/web/test-tools.ts";
import type { Browser, Page } from "../../driver/web/test-tools.ts";

export type { Browser, ElementHandle, KeyInput, Page } from "../../driver/web/test-tools.ts";

export type BrowserName = "chromium" | "firefox";

/** `GPUC_BROWSERS=chromium` leaves the other out. */
export const BROWSERS = (["chromium", "firefox"] as const).filter((name) =>
  (process.env.GPUC_BROWSERS ?? name).includes(name),
);

export const SCREENS = {
  desktop: { width: 1920, height: 1080 },
  projector: { width: 1280, height: 720 },
  phone: { width: 390, height: 844 },
} as const;

/** The time that any one step may take, in milliseconds. It allows for a busy machine. */
export const PATIENCE = 180_000;

function onPath(...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const places = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = places.find((place) => existsSync(place));
  if (found === undefined) throw new Error(`${names.join(" or ")} must be on PATH`);
  return found;
}

export function launch(name: BrowserName): Promise<Browser> {
  const common = { timeout: PATIENCE, protocolTimeout: PATIENCE };
  if (name === "firefox") {
    const executablePath = onPath("firefox-esr", "firefox");
    return puppeteer.launch({ ...common, browser: "firefox", executablePath });
  }
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update"];
  args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost");
  // Chromium refuses to start as root with its sandbox.
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  return puppeteer.launch({ ...common, executablePath: onPath("chromium"), args });
}

export async function newPage(browser: Browser): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE);
  await page.setViewport(SCREENS.projector);
  // tsx wraps each named function in a call of this, also within code that is sent to the page.
  await page.evaluateOnNewDocument("globalThis.__name = (value) => value");
  return page;
}

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

export interface Server {
  /** It ends in a slash. */
  url: string;
  /** The paths that were asked for, in order. */
  requests: string[];
  close(): void;
}

/** Serves a folder on loopback as the plainest server would, which does not know `.wasm`. */
export async function serve(folder: string): Promise<Server> {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const asked = new URL(request.url ?? "/", "http://localhost").pathname;
    requests.push(asked);
    const file = path.join(folder, asked.endsWith("/") ? `${asked}index.html` : asked);
    const type = TYPES[path.extname(file)] ?? "application/octet-stream";
    readFile(file).then(
      (bytes) => response.writeHead(200, { "content-type": type }).end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}/`,
    requests,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/**
 * Describes each piece of text and each control that is cut off where no scrolling can reach it, and
 * a page that is wider than its window. What lies within `ignored`, a selector, is passed over.
 */
export function clipped(page: Page, ignored = ":not(*)"): Promise<string[]> {
  return page.evaluate((ignored) => {
    const SLACK = 2;
    const root = document.documentElement;
    const found = new Set<string>();
    if (root.scrollWidth > root.clientWidth + SLACK) {
      found.add(`the page is ${root.scrollWidth} px wide in a window of ${root.clientWidth}`);
    }
    const isCut = (box: DOMRect, inside: Element | null, axis: "X" | "Y") => {
      const [from, to] = axis === "X" ? (["left", "right"] as const) : (["top", "bottom"] as const);
      for (let outer = inside; outer; outer = outer.parentElement) {
        const overflow = getComputedStyle(outer)[`overflow${axis}`];
        if (overflow === "auto" || overflow === "scroll") return false;
        if (overflow === "visible") continue;
        const frame = outer.getBoundingClientRect();
        // A box of one pixel holds text for screen readers.
        if (frame.width <= 1 || frame.height <= 1) return false;
        if (box[from] < frame[from] - SLACK || box[to] > frame[to] + SLACK) return true;
      }
      return false;
    };
    const check = (box: DOMRect, inside: Element | null, what: string) => {
      if (box.width === 0 || box.height === 0) return;
      if (isCut(box, inside, "X") || isCut(box, inside, "Y")) found.add(`cut off: ${what}`);
    };
    for (const element of document.body.querySelectorAll("*")) {
      if (element.closest(ignored) || !element.checkVisibility({ visibilityProperty: true })) continue;
      if (element.matches("button, input, select, textarea")) {
        check(element.getBoundingClientRect(), element.parentElement, element.outerHTML.slice(0, 80));
      }
      for (const child of element.childNodes) {
        const text = child instanceof Text ? child.data.trim() : "";
        if (text === "") continue;
        const range = document.createRange();
        range.selectNode(child);
        check(range.getBoundingClientRect(), element, text.slice(0, 80));
      }
    }
    return [...found];
  }, ignored);
}

/** Describes each violation of accessibility that axe finds on the page as it stands. */
export async function audit(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await (globalThis as unknown as { axe: typeof axe }).axe.run();
    return violations.flatMap(({ id, help, nodes }) =>
      nodes.map((node) => `${id}: ${help}: ${node.target.join(" ")}: ${node.failureSummary ?? ""}`),
    );
  });
}
