// The pane beside the editor that shows a lesson or a page of the manual, and the student's progress.

import type { App } from "../app.ts";
import { type Page, content } from "../content.ts";
import { button, byId, fill, h } from "../dom.ts";
import { type Project, exerciseOf } from "../state/project.ts";
import { isFromLink } from "../state/saved.ts";
import { showPane } from "./layout.ts";
import { verdict } from "./report.ts";

export const READ_PREFIX = "#read=";
const CONTENTS = "course/README";

async function fetchPage(name: string): Promise<Page> {
  // The name may come from a link, and the page is shown as HTML, so it must be one of the site's.
  if (!content.pages.includes(name)) throw new Error("This playground has no such page.");
  const response = await fetch(`pages/${name}.json`).catch(() => undefined);
  if (!response?.ok) throw new Error("The page could not be loaded. Are you offline?");
  return (await response.json()) as Page;
}

export class Reader {
  readonly #app: App;
  readonly #article = byId("pg-page");
  readonly #contents = byId("pg-contents", HTMLSelectElement);
  #shown: { name: string; page: Promise<Page | undefined> } | undefined;
  #lastLesson = CONTENTS;

  constructor(app: App) {
    this.#app = app;
    const { session } = app;
    const close = () => session.update({ page: "" });
    this.#contents.onchange = () => (location.hash = READ_PREFIX + this.#contents.value);
    byId("pg-reader-close").onclick = close;
    byId("pg-course").onclick = () => {
      if (session.project.page.startsWith("course/")) return close();
      session.update({ page: this.#lastLesson });
      showPane("reader");
    };
    session.listen(({ has }) => has("page") && this.#follow());
    addEventListener("storage", () => this.showProgress());
  }

  /** Follows a link to `NAME` or `NAME#HEADING`. A lesson brings its shader, unless one of its files is open. */
  async visit(place: string): Promise<void> {
    const { session } = this.#app;
    const [name, heading] = place.split("#");
    const isNew = session.project.page !== name;
    session.update({ page: name });
    showPane("reader");
    const before = session.project.source;
    const page = await this.#shown?.page;
    if (!page || session.project.page !== name) return;
    document.getElementById(`pg-at-${heading}`)?.scrollIntoView();
    const isAboutIt = page.projects.some(({ file }) => file === session.project.file);
    if (isNew && page.shader !== undefined && !isAboutIt && session.project.source === before)
      this.#open(page.projects[page.shader]);
  }

  showProgress(): void {
    const passed = this.#app.saved.passed();
    const { page } = this.#app.session.project;
    const graded = content.lessons.filter(({ exercise }) => exercise);
    const lessons = content.lessons.map(({ id, title }) => [`course/${id}`, passed.has(id) ? `${title} ✓` : title]);
    const options = [[CONTENTS, "The course: contents"], ...lessons];
    if (!options.some(([name]) => name === page)) options.push([page, "The manual"]);
    fill(this.#contents, ...options.map(([value, text]) => h("option", { value, selected: value === page }, text)));
    byId("pg-progress").textContent = `${graded.filter(({ id }) => passed.has(id)).length} of ${graded.length} done`;
    for (const link of this.#article.querySelectorAll<HTMLElement>("td [data-lesson]")) {
      link.classList.toggle("pg-passed", passed.has(link.dataset.lesson ?? ""));
    }
  }

  #follow(): void {
    const name = this.#app.session.project.page;
    if (name.startsWith("course/")) this.#lastLesson = name;
    byId("pg-reader").hidden = name === "";
    byId("pg-course").setAttribute("aria-pressed", String(name.startsWith("course/")));
    if (name === "") {
      this.#shown = undefined;
      if (byId("pg-main").dataset.pane === "reader") showPane("code");
    } else if (name !== this.#shown?.name) {
      this.#shown = { name, page: this.#load(name) };
    }
    // The address names the page, so that it can be passed on, and Back leads to the page before.
    if (location.hash.slice(READ_PREFIX.length).split("#")[0] !== name) {
      history.replaceState(null, "", name === "" ? location.pathname + location.search : READ_PREFIX + name);
    }
  }

  async #load(name: string): Promise<Page | undefined> {
    this.showProgress();
    const page = await fetchPage(name).catch((error: Error) => error);
    if (this.#app.session.project.page !== name) return undefined;
    if (page instanceof Error) {
      fill(
        this.#article,
        verdict("bad", page.message),
        button("Try again", () => void this.#load(name)),
      );
      return undefined;
    }
    this.#article.innerHTML = page.html;
    this.#article.scrollTo(0, 0);
    for (const opener of this.#article.querySelectorAll<HTMLElement>("[data-project]")) {
      opener.onclick = () => {
        const project = page.projects[Number(opener.dataset.project)];
        if (this.#open(project)) showPane(opener.closest(".pg-command") ? "results" : "code");
      };
    }
    this.showProgress();
    return page;
  }

  /** An exercise opens as the student last left it. */
  #open(project: Project): boolean {
    const { session, saved } = this.#app;
    if (exerciseOf(project) && session.project.file === project.file && !isFromLink(session.draft)) return true;
    const draft = (exerciseOf(project) ? saved.answer(project.file) : undefined) ?? { project };
    return session.open({ ...draft, project: { ...draft.project, page: session.project.page } });
  }
}
