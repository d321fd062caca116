// The source and each stage side by side. A line that is pointed at lights its counterparts. One that
// is chosen, by a click or the keyboard, keeps them lit, and folds away what lies between them.
/** @import { Context } from "./pointing.js" */
import { Pane, all, counted, element, onResize, reveal } from "./dom.js";
import { showRows, sourceRows, stageRows } from "./listing.js";
import { light, linesAt, onPointing, tellHost } from "./pointing.js";

/** @type {Record<string, string | undefined>} */
const TITLES = { THIR: "THIR: one form of loop", MIR: "MIR: blocks and merges" };
/** Such a row has a variable's line, but does none of its work. */
const DECLARATION = /^\s*local |= OpVariable /;
const ROWS_IN_PAGE = 15;
/** This many rows stay before and after each counterpart. */
const ROWS_AROUND = 1;

let stagesMade = 0;

class Stage extends Pane {
  /** @type {HTMLElement[]} */
  rows = [];
  activeId = `explain-stage-row-${++stagesMade}`;

  /** @param {string} name */
  constructor(name) {
    super("stage", TITLES[name] ?? name);
    this.root.dataset.stage = name;
    this.scroll.role = "listbox";
  }

  /** @param {HTMLElement[]} rows */
  show(rows) {
    const active = this.rows.findIndex((row) => row.id === this.activeId);
    for (const row of rows) {
      row.role = "option";
      if (row.textContent.trim() === "") row.ariaLabel = "blank";
    }
    this.rows = rows;
    showRows(this.scroll, rows);
    this.activate(rows[active]);
  }

  /** @param {HTMLElement | undefined} row */
  activate(row) {
    for (const old of all(this.scroll, "[aria-selected]")) {
      old.removeAttribute("aria-selected");
      old.removeAttribute("id");
    }
    this.scroll.removeAttribute("aria-activedescendant");
    if (!row) return;
    row.id = this.activeId;
    row.ariaSelected = "true";
    this.scroll.setAttribute("aria-activedescendant", row.id);
  }

  /**
   * Gives the row that a key leads to. Without an active one, it starts from what is lit or in sight.
   * @param {string} key
   */
  rowAfter(key) {
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -ROWS_IN_PAGE, PageDown: ROWS_IN_PAGE, Home: -Infinity, End: Infinity };
    const move = moves[key];
    if (move === undefined) return undefined;
    const active = this.rows.findIndex((row) => row.id === this.activeId);
    if (active >= 0 || !Number.isFinite(move)) return this.rows[Math.min(Math.max(active + move, 0), this.rows.length - 1)];
    const { top } = this.scroll.getBoundingClientRect();
    return this.lit.at(0) ?? this.rows.find((row) => row.getBoundingClientRect().top >= top);
  }

  /** These are the rows that are lit, with any declarations last. */
  get lit() {
    const lit = this.rows.filter((row) => row.classList.contains("lit"));
    const isDeclaration = (/** @type {HTMLElement} */ row) => Number(DECLARATION.test(row.textContent));
    return lit.sort((a, b) => isDeclaration(a) - isDeclaration(b));
  }

  /** @param {HTMLElement} [kept]  is a row that stays where it is on the screen. */
  unfold(kept) {
    const before = kept?.getBoundingClientRect().top ?? 0;
    for (const row of all(this.scroll, "[hidden]")) row.removeAttribute("hidden");
    for (const row of all(this.scroll, "[data-folded]")) delete row.dataset.folded;
    if (kept) this.scroll.scrollTop += kept.getBoundingClientRect().top - before;
  }

  /** Hides the rows between the counterparts, unless those fit in the pane as they are. */
  fold() {
    const lit = this.rows.flatMap((row, at) => (row.classList.contains("lit") ? [at] : []));
    const [first, last] = [this.rows[lit[0]], this.rows[lit[lit.length - 1]]];
    if (lit.length < 2 || last.getBoundingClientRect().bottom - first.getBoundingClientRect().top <= this.scroll.clientHeight) return;
    for (let at = 1; at < lit.length; ++at) {
      const gap = this.rows.slice(lit[at - 1] + 1 + ROWS_AROUND, Math.max(lit[at] - ROWS_AROUND, 0));
      if (gap.length < 2) continue;
      for (const row of gap) row.hidden = true;
      this.rows[lit[at - 1] + ROWS_AROUND].dataset.folded = `⋯ ${counted(gap.length, "line")}`;
    }
  }

  /** Says how many counterparts there are, and how many of them are out of sight. */
  count() {
    const view = this.scroll.getBoundingClientRect();
    const places = this.lit.map((row) => row.getBoundingClientRect());
    const shown = places.filter(({ top, bottom }) => top >= view.top - 2 && bottom <= view.bottom + 2).length;
    const text = shown < places.length ? `${shown} of ${places.length} in sight` : `${places.length} lit`;
    this.tools.textContent = places.length > 0 ? text : "";
  }
}

export class Stages {
  /** @type {Map<string, Stage>} */
  stages = new Map();
  panes = element("div.panes");
  /** @type {number[] | null} */
  chosen = null;
  /** @type {Stage | undefined} */
  origin = undefined;

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    context.root.append(this.panes);
    onPointing(context, (lines, target) => {
      if (this.chosen === null) this.follow(lines, this.stageAt(target));
    });
    this.panes.addEventListener("click", ({ target }) => {
      const row = target instanceof Element ? target.closest(".row") : null;
      if (row instanceof HTMLElement) this.choose(this.stageAt(row), row.ariaSelected === "true" ? undefined : row);
    });
    this.panes.addEventListener("keydown", (event) => this.press(event));
    onResize(this.panes, context.signal, (isFirst) => {
      if (this.chosen?.length) return this.follow(this.chosen, this.origin);
      // SPIR-V opens at its first function, past the declarations.
      for (const { scroll, rows } of isFirst ? this.stages.values() : []) {
        const first = rows.find((row) => row.dataset.block);
        if (first) scroll.scrollTop += first.getBoundingClientRect().top - scroll.getBoundingClientRect().top - 45;
      }
    });
  }

  /** @param {EventTarget | null} target */
  stageAt(target) {
    return [...this.stages.values()].find(({ root }) => target instanceof Node && root.contains(target));
  }

  update() {
    const { data, options } = this.context;
    const listings = new Map(options.source === false ? [] : [["Source", sourceRows(data)]]);
    for (const { name, rows } of data.stages) listings.set(name, stageRows(data, rows));
    if ([...listings.keys()].join() !== [...this.stages.keys()].join()) {
      this.stages = new Map([...listings.keys()].map((name) => [name, new Stage(name)]));
      const made = [...this.stages.values()];
      for (const stage of made) stage.scroll.addEventListener("scroll", () => stage.count());
      const none = element("p.note", "Assembly has no other stage.");
      this.panes.replaceChildren(...(made.length > 0 ? made.map(({ root }) => root) : [none]));
    }
    for (const [name, rows] of listings) this.stages.get(name)?.show(rows);
    this.follow(this.chosen ?? [], this.origin);
  }

  /** @param {number[]} lines */
  showLines(lines) {
    this.chosen = lines.length > 0 ? lines : null;
    this.origin = undefined;
    for (const stage of this.stages.values()) stage.activate(undefined);
    this.follow(lines, undefined);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const stage = this.stageAt(event.target);
    const row = stage?.rowAfter(event.key);
    if (!stage || event.ctrlKey || event.metaKey || event.altKey || (!row && event.key !== "Escape")) return;
    event.preventDefault();
    this.choose(stage, row);
    if (row) reveal(stage.scroll, [row]);
  }

  /**
   * @param {Stage | undefined} origin
   * @param {HTMLElement | undefined} row  is none to let go of the choice.
   */
  choose(origin, row) {
    for (const stage of this.stages.values()) stage.activate(stage === origin ? row : undefined);
    origin?.unfold(row);
    this.chosen = row ? linesAt(row) : null;
    this.origin = origin;
    this.follow(this.chosen ?? [], origin);
    tellHost(this.context, this.chosen ?? [], "choice", true);
  }

  /**
   * Lights the lines, and brings them into sight in each pane but the one that the reader is in.
   * @param {number[]} lines
   * @param {Stage | undefined} origin
   */
  follow(lines, origin) {
    light(this.context, lines);
    for (const stage of this.stages.values()) {
      if (stage !== origin) {
        stage.unfold();
        if (this.chosen !== null) stage.fold();
        reveal(stage.scroll, stage.lit);
      }
      stage.count();
    }
  }
}
