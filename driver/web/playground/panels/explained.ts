// The Lanes, Stages and Forget merges views, which are those of `gpuc explain` with the editor as
// their source. While the text has an error, they show the last one that compiled.

import type { Explanation, Mounted, Options, Place } from "../../../explain/web/types.d.ts";
import { mount } from "../../../explain/web/views.js";
import type { RunResult } from "../../engine/api.ts";
import type { App } from "../app.ts";
import { button, byId, fill, h } from "../dom.ts";
import { baseName } from "../state/project.ts";
import { terminal, verdict } from "./report.ts";

type Name = Options["view"];

interface Shown {
  element: HTMLElement;
  mounted: Mounted;
  data: Explanation;
  /** The lines of its present step. */
  lines: number[];
}

/** The page cannot take a key while it draws, so it draws more rows than this only when asked. */
const MOST_ROWS = 6000;

/** The rows of text that a view draws, counting those in its graphs. */
function rowsOf(name: Name, { stages, broken, view, forgotten }: Explanation): number {
  if (name === "stages") return stages.reduce((sum, { rows }) => sum + rows.length, 0);
  const figures =
    name === "problems"
      ? broken
      : [...(view?.figures ?? []), ...(name === "forgotten" ? (forgotten?.view.figures ?? []) : [])];
  return figures.reduce(
    (sum, { svg }) => sum + svg.split("<text").length,
    name === "lanes" ? (view?.outline.length ?? 0) : 0,
  );
}

class Explained {
  readonly #app: App;
  readonly #views = byId("pg-views");
  readonly #trouble = byId("pg-trouble");
  readonly #large = h(
    "div",
    { hidden: true },
    h(
      "p",
      { className: "pg-row" },
      "This view is large, and may take some seconds to draw.",
      button("Draw it", () => this.#show(true)),
    ),
  );
  /** A view is kept while another is seen, so that it keeps its step, zoom and scrolling. */
  readonly #shown = new Map<Name, Shown>();
  #data: Explanation | undefined;
  #showsMended = false;
  #hasLoaded = false;

  constructor(app: App) {
    this.#app = app;
    app.analysis.listen({
      outdated: (opened) => {
        byId("pg-explained").ariaBusy = "true";
        if (opened) this.#clear();
      },
      explained: (result) => {
        this.#receive(result);
        byId("pg-explained").ariaBusy = "false";
      },
    });
    app.session.listen(({ opened, has }) => !opened && has("view") && this.#show());
    app.editor.onCursor = (line) => {
      const file = this.#data?.files[0]?.path;
      if (file !== undefined) this.#shown.get("stages")?.mounted.showLine({ file, line });
    };
  }

  #clear(): void {
    for (const { mounted } of this.#shown.values()) mounted.destroy();
    this.#shown.clear();
    this.#data = undefined;
    this.#showsMended = false;
    fill(this.#views, this.#large);
    this.#tell(h("p", { className: "pg-soft" }, this.#hasLoaded ? "Compiling…" : "Loading the compiler…"));
    this.#showChoice(undefined);
  }

  #receive({ status, stdout, stderr }: RunResult): void {
    this.#hasLoaded = true;
    if (status === 0) {
      this.#data = JSON.parse(stdout) as Explanation;
      this.#tell();
    } else {
      const text = this.#data ? "The views show the last version that worked." : "There is nothing to show yet.";
      const retry = status === 70 && button("Try again", () => this.#app.analysis.restart());
      this.#tell(verdict("bad", text), terminal(stderr), retry);
    }
    this.#show();
  }

  /** Says why the views are missing or out of date. With nothing to say, they are usable. */
  #tell(...trouble: (HTMLElement | false)[]): void {
    fill(this.#trouble, ...trouble);
    this.#trouble.tabIndex = trouble.length > 0 ? 0 : -1;
    this.#views.hidden = this.#data === undefined;
    this.#views.inert = trouble.length > 0;
  }

  /** A module that breaks SPIR-V's rules has no lanes of its own, so its faults come first. */
  #wanted(): Name | undefined {
    const { view } = this.#app.session.project;
    if (view === "lanes") return this.#data?.status === "not structured" && !this.#showsMended ? "problems" : view;
    return view === "stages" || view === "forgotten" ? view : undefined;
  }

  #show(isAsked = false): void {
    const name = this.#wanted();
    const data = this.#data;
    const isHeld =
      !isAsked && !!name && !!data && this.#shown.get(name)?.data !== data && rowsOf(name, data) > MOST_ROWS;
    this.#showChoice(name);
    this.#large.hidden = !isHeld;
    for (const [each, { element }] of this.#shown) element.hidden = isHeld || each !== name;
    if (!name || !data || isHeld) return this.#app.editor.mark([], false);
    const shown = this.#shown.get(name) ?? this.#mount(name, data);
    if (shown.data !== data) shown.mounted.update((shown.data = data));
    this.#app.editor.mark(this.#views.inert ? [] : shown.lines, false);
  }

  #showChoice(name: Name | undefined): void {
    const bar = byId("pg-mended");
    bar.hidden =
      this.#data?.status !== "not structured" || !this.#data.view || (name !== "lanes" && name !== "problems");
    const [text, toggle] = [bar.children[0], byId("pg-mended-toggle")];
    text.textContent = this.#showsMended
      ? "These are the lanes of the mended module."
      : "The module breaks a rule of SPIR-V.";
    toggle.textContent = this.#showsMended ? "Show the faults" : "Show it mended";
    toggle.onclick = () => {
      this.#showsMended = !this.#showsMended;
      this.#show();
    };
  }

  #mount(name: Name, data: Explanation): Shown {
    const { session, editor } = this.#app;
    const element = this.#views.appendChild(h("div"));
    const state = { lines: [] as number[] };
    const onLines = (places: Place[], cause: string, reveal: boolean) => {
      const lines = places
        .filter(({ file }) => baseName(file) === baseName(session.project.file))
        .map(({ line }) => line);
      if (cause !== "pointer") state.lines = lines;
      if (!element.hidden) editor.mark(lines.length > 0 ? lines : state.lines, reveal);
    };
    const mounted = mount(element, data, {
      view: name,
      source: false,
      onLines,
      step: session.project.step,
      onStep: (step) => session.update({ step }),
    });
    const shown = Object.assign(state, { element, mounted, data });
    this.#shown.set(name, shown);
    return shown;
  }
}

export function startExplained(app: App): void {
  new Explained(app);
}
