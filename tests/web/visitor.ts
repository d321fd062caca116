// One tab of the playground, used as a visitor would.
import assert from "node:assert/strict";
import path from "node:path";
import { inspect } from "node:util";
import { writeLink } from "../../driver/web/playground/state/link.ts";
import { type Project, newProject } from "../../driver/web/playground/state/project.ts";
import { type Browser, type KeyInput, type Page, newPage } from "./browsers.ts";

/** The site is served from this folder's `site/`, so that it is tried under a path. */
export const BUILT = path.resolve(import.meta.dirname, "../../build-web");

/** A compute shader of eight lanes with this body. */
export const shader = (body: string, items = "") =>
  `${items}#[spirv(compute(threads(8)))]
pub fn main(
    #[spirv(global_invocation_id)] id: UVec3,
    #[spirv(storage_buffer, descriptor_set = 0, binding = 0)] data: &mut [u32],
) {
    let i = id.x as usize;
${body}
}
`;

export class Visitor {
  readonly page: Page;
  readonly site: string;
  /** The page's uncaught errors, and what its security policy refused. */
  readonly errors: string[] = [];

  constructor(page: Page, site: string) {
    this.page = page;
    this.site = site;
    page.on("pageerror", (error) => this.errors.push(inspect(error)));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  static async arrive(browser: Browser, site: string, hash = ""): Promise<Visitor> {
    const visitor = new Visitor(await newPage(browser), site);
    await visitor.page.goto(site + hash);
    await visitor.page.waitForSelector("#pg-editor .cm-line");
    return visitor;
  }

  /** Follows a link within the open page, which keeps its workers. */
  async follow(hash: string): Promise<void> {
    await this.page.evaluate((hash) => (location.hash = hash), hash);
  }

  async open(fields: Partial<Project>): Promise<void> {
    const title = fields.title ?? `Shader ${Math.round(performance.now())}`;
    await this.follow(await writeLink(newProject({ ...fields, title })));
    await this.sees("#pg-title", title);
  }

  text(selector: string): Promise<string> {
    return this.page.$eval(selector, (element) => (element as HTMLElement).innerText);
  }

  /** Waits until the element is visible and shows the text. */
  async sees(selector: string, text: string): Promise<void> {
    const shows = (selector: string, text: string) =>
      [...document.querySelectorAll(selector)].some(
        (each) => each.checkVisibility({ visibilityProperty: true }) && each.textContent.includes(text),
      );
    try {
      await this.page.waitForFunction(shows, { polling: 50 }, selector, text);
    } catch (error) {
      throw new Error(`${selector} does not show “${text}”. The page has:\n${await this.text("body")}`, {
        cause: error,
      });
    }
  }

  /** Clicks the visible button or link whose text begins so. */
  async click(text: string, within = "body"): Promise<void> {
    const find = (text: string, within: string) =>
      [...document.querySelectorAll(`${within} :is(button, a, summary)`)].find(
        (each) => each.checkVisibility({ visibilityProperty: true }) && each.textContent.trim().startsWith(text),
      );
    const found = await this.page.waitForFunction(find, { polling: 50 }, text, within);
    await (found as unknown as { click(): Promise<void> }).click();
  }

  async press(...keys: KeyInput[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.down(key);
    for (const key of keys.reverse()) await this.page.keyboard.up(key);
  }

  /** Pastes over all of an editor's text. */
  async write(text: string, editor = "#pg-editor"): Promise<void> {
    await this.page.focus(`${editor} .cm-content`);
    await this.press("Control", "a");
    const paste = (element: Element, text: string) => {
      const event = new Event("paste", { bubbles: true, cancelable: true });
      element.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => text } }));
    };
    await this.page.$eval(`${editor} .cm-content`, paste, text);
  }

  async fill(name: string, value: string): Promise<void> {
    const field = `#pg-fields input[name="${name}"]`;
    await this.page.waitForSelector(field);
    await this.page.focus(field);
    await this.press("Control", "a");
    await this.page.keyboard.type(value);
  }

  /** Chooses a file in the open dialog. */
  async choose(name: string, bytes: Buffer): Promise<void> {
    const choose = (chooser: Element, name: string, bytes: number[]) => {
      const chosen = new DataTransfer();
      chosen.items.add(new File([new Uint8Array(bytes)], name));
      Object.assign(chooser, { files: chosen.files }).dispatchEvent(new Event("change"));
    };
    await this.page.$eval("dialog [type=file]", choose, name, [...bytes]);
  }

  async leave(): Promise<void> {
    await this.page.close();
    assert.deepEqual(this.errors, []);
  }
}
