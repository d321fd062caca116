// The extension in a real VS Code: code-server, which .ci/web installs, with no gpuc on its PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, afterEach, test } from "node:test";
import { launch, newPage } from "./browsers.ts";
import type { KeyInput } from "./browsers.ts";
import { execute, folderWith, OUT, ROOT, VERSION } from "./programs.ts";

const SETTINGS = {
  "workbench.startupEditor": "none",
  "chat.disableAIFeatures": true,
  "git.enabled": false,
};
const SHADER = `mod parts;

#[spirv(compute(threads(8)))]
pub fn main(#[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32; 8]) {
    let total = parts::twice(data[1]);
    for i in 0..total {
        data[0] += totl + i;
    }
}
`.replaceAll("\n", "\r\n");

const home = folderWith();
const workspace = folderWith({
  "a.gpu": SHADER,
  "parts.gpu": "/// Doubles a count.\npub fn twice(x: u32) -> u32 { 2 * x }\n#[cfg(odd)]\nconst N: u32 = true;\n",
  ".vscode/settings.json": JSON.stringify(SETTINGS),
});
const tools = path.join(ROOT, ".deps-vscode/bin");
// With no gallery, VS Code asks no other host for anything.
const env = { HOME: home, PATH: `${tools}:/usr/bin:/bin`, EXTENSIONS_GALLERY: "{}" };
const command = [path.join(tools, "code-server"), "--user-data-dir", path.join(home, "data")];
const installed = execute([...command, "--install-extension", path.join(OUT, `gpuc-${VERSION}.vsix`)], { env });
assert.match(installed.stdout, /successfully installed/, installed.stderr);

const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
const server = spawn(command[0], [...command.slice(1), ...flags], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
const ended = once(server, "close");
const browser = await launch("chromium");
after(async () => {
  await browser.close();
  // The group holds its extension host and the language server too.
  if (server.pid) process.kill(-server.pid, "SIGKILL");
  await ended;
});

const url = await new Promise<string>((found, failed) => {
  let said = "";
  server.stdout.on("data", (chunk) => {
    const match = /listening on (http:\S+\/)/.exec((said += String(chunk)));
    if (match) found(match[1]);
  });
  void ended.then(() => failed(new Error(said)));
});
const page = await newPage(browser);

let pictures = 0;
mkdirSync(path.join(OUT, "screenshots"), { recursive: true });
afterEach(() => page.screenshot({ path: path.join(OUT, `screenshots/vscode-${++pictures}.png`) }));

/** The editor draws a space as one that does not break. */
async function shows(selector: string, text: string): Promise<void> {
  await page.waitForFunction(
    (selector, text) =>
      [...document.querySelectorAll(selector)].some((each) => each.textContent.replaceAll("\u00a0", " ").includes(text)),
    { polling: 200 },
    selector,
    text,
  );
}

async function control(key: KeyInput): Promise<void> {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

async function goTo(place: string): Promise<void> {
  await page.keyboard.press("Escape");
  await control("g");
  await page.waitForSelector(".quick-input-box input:focus");
  await page.keyboard.type(place);
  await shows(".quick-input-list", `line ${place.split(":")[0]}`);
  await page.keyboard.press("Enter");
}

test("a shader is highlighted, and its error is marked", async () => {
  await page.goto(`${url}?${new URLSearchParams({ folder: workspace })}`.replaceAll("+", "%20"));
  await (await page.waitForSelector('.explorer-folders-view [aria-label="a.gpu"]'))?.click();
  await shows(".statusbar", "GPU shader");
  await page.waitForSelector(".squiggly-error");
  await page.waitForFunction(() => {
    const tokens = [...document.querySelectorAll(".view-line span span")];
    return new Set(tokens.map((token) => getComputedStyle(token).color)).size > 4;
  });
  await goTo("7:22");
  await control("k");
  await control("i");
  await shows(".monaco-hover", "cannot find `totl`");
});

test("a quick fix mends it, and the loop gets its hint", async () => {
  await goTo("7:22");
  // VS Code cancels the request if it makes one of its own meanwhile, and then shows a message.
  for (let tries = 0; tries < 10; tries++) {
    await control("Period");
    if (await page.waitForSelector(".action-widget", { timeout: 3000 }).catch(() => null)) break;
  }
  await shows(".action-widget", "total");
  await page.keyboard.press("Enter");
  await shows(".view-line", "data[0] += total + i;");
  await page.waitForSelector(".squiggly-error", { hidden: true });
  await shows(".view-line", "LoopMerge");
});

test("hover, completion and definitions reach into a module on disk", async () => {
  await goTo("5:24");
  await control("k");
  await control("i");
  await shows(".monaco-hover", "Doubles a count.");
  await control("Space");
  await shows(".suggest-widget", "twice");
  await page.keyboard.press("Escape");
  await page.keyboard.press("F12");
  await shows(".tab.active", "parts.gpu");
});

test("a change of the settings reaches the server", async () => {
  await page.waitForSelector(".squiggly-error", { hidden: true });
  const settings = JSON.stringify({ ...SETTINGS, "gpuc.cfg": ["odd"] });
  writeFileSync(path.join(workspace, ".vscode/settings.json"), settings);
  await page.waitForSelector(".squiggly-error");
});
