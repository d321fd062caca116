// Brings the page to life: lights a line's counterparts, and plays the simulator's trace.
// Text from the shader only ever becomes text nodes.
"use strict";

/**
 * @typedef {object} Operation
 * @property {string} name
 * @property {string} saw
 * @property {string[]} inputs  by lane; empty where there is no value
 * @property {string[]} results
 *
 * @typedef {object} Step
 * @property {number} block  its label, or 0 once the subgroup has ended
 * @property {number} depth  of calls
 * @property {string} lines  as in a `data-line` attribute
 * @property {string} lanes  a symbol for each
 * @property {number[]} places  by lane, the block that it runs, waits at or will run
 * @property {Operation[]} operations
 *
 * @typedef {object} Timeline
 * @property {Step[]} steps
 * @property {Record<number, string>} names  of blocks, by label
 * @property {string} remark
 */

const SVG = "http://www.w3.org/2000/svg";
const MILLISECONDS_PER_STEP = 700;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
function all(selector, root = document) {
  return /** @type {(HTMLElement | SVGElement)[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {{timelines: Timeline[], meanings: [string, string][]}} */
const data = JSON.parse(byId("data").textContent ?? "");
const meanings = new Map(data.meanings);

/** @param {string} state */
function laneMark(state) {
  const mark = element("span");
  mark.className = "lane";
  mark.dataset.state = state;
  mark.title = meanings.get(state) ?? "";
  return mark;
}

/**
 * The elements that stand for any of these source lines.
 * @param {string} lines
 * @param {ParentNode} root
 */
function counterparts(lines, root) {
  if (lines === "") return [];
  return all(lines.split(" ").map((line) => `[data-line~="${line}"]`).join(), root);
}

/**
 * Gives a class to these elements alone.
 * @param {string} name
 * @param {Element[]} chosen
 */
function markOnly(name, chosen) {
  for (const old of all(`.${name}`)) old.classList.remove(name);
  for (const one of chosen) one.classList.add(name);
}

/**
 * Scrolls each pane that holds some of these elements, and shows none of them, to its first.
 * @param {Element[]} chosen
 */
function reveal(chosen) {
  const MARGIN = 20;
  const drawn = chosen.filter((one) => one.getClientRects().length > 0);
  for (const [pane, inside] of Map.groupBy(drawn, (one) => one.closest(".graphs, .scroll"))) {
    if (pane === null) continue;
    const view = pane.getBoundingClientRect();
    const places = inside.map((one) => one.getBoundingClientRect());
    const shown = places.find((at) => at.top >= view.top + MARGIN && at.bottom <= view.bottom);
    const at = shown ?? places[0];
    if (!shown) pane.scrollTop += at.top + at.height / 2 - (view.top + view.height / 2);
    if (inside[0] instanceof SVGElement && (at.left < view.left || at.right > view.right)) {
      pane.scrollLeft += at.left + at.width / 2 - (view.left + view.width / 2);
    }
  }
}

function colourListings() {
  const words = new RegExp(
    [
      String.raw`(?<comment>//.*|^\s*;.*)`,
      String.raw`(?<merge>\b(?:Op)?(?:Loop|Selection)Merge\b|\b(?:loop|selection)_merge\b)`,
      String.raw`(?<site>\b(?:subgroup\w+(?=[(:])|(?:subgroup [A-Z]|OpGroupNonUniform)\w+|\w*[bB]arrier\w*))`,
      String.raw`(?<control>\b(?:fn|if|else|match|switch|case|loop|while|do|for|break|continue|continuing|return|kill|discard|goto|Op(?:Label|Branch\w*|Switch|Return\w*|Kill|Function))\b)`,
    ].join("|"),
    "g",
  );
  for (const row of all(".row:not(.file)")) {
    const text = row.textContent ?? "";
    row.style.setProperty("--indent", String(Math.min(Math.max(text.search(/\S/), 0), 24)));
    /** @type {(Node | string)[]} */
    const parts = [];
    let done = 0;
    for (const match of text.matchAll(words)) {
      const word = element("span", match[0]);
      word.className = `word-${Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0]}`;
      parts.push(text.slice(done, match.index), word);
      done = match.index + match[0].length;
    }
    if (done > 0) row.replaceChildren(...parts, text.slice(done));
  }
}

/** Pointing lights a line's counterparts, and a click keeps them lit until the next. */
function linkLines() {
  /** @type {Element | null} */
  let pinned = null;
  /** @param {Event} event */
  const pointedAt = (event) =>
    event.target instanceof Element ? event.target.closest("[data-line]") : null;
  /** @param {Element | null} target */
  const light = (target) => {
    const lit = counterparts(target?.getAttribute("data-line") ?? "", document);
    markOnly("lit", lit);
    const [section, pane] = [target?.closest("section"), target?.closest(".pane")];
    reveal(lit.filter((one) => section?.contains(one) && !pane?.contains(one)));
  };
  document.addEventListener("mouseover", (event) => {
    if (pinned === null) light(pointedAt(event));
  });
  document.addEventListener("click", (event) => {
    const target = pointedAt(event);
    pinned = target === pinned || !target?.closest("#stages") ? null : target;
    light(target);
  });
}

/**
 * Sets the size of each graph in a pane: as large as fits its width, but still legible.
 * @param {Element} pane
 * @param {number} zoom
 */
function fitGraphs(pane, zoom) {
  for (const graph of pane.querySelectorAll("svg")) {
    const { width, height } = graph.viewBox.baseVal;
    const fit = Math.min((pane.clientWidth - 14) / width, (pane.clientHeight - 34) / height);
    const legible = Math.min(Math.max((pane.clientWidth - 14) / width, 0.68), 0.78);
    const scale = zoom * Math.min(Math.max(fit, legible), 1.25);
    graph.style.width = `${width * scale}px`;
    graph.style.height = `${height * scale}px`;
  }
}

/**
 * "lanes 0, 2-4".
 * @param {number[]} lanes
 */
function laneList(lanes) {
  const firsts = lanes.filter((lane) => !lanes.includes(lane - 1));
  const lasts = lanes.filter((lane) => !lanes.includes(lane + 1));
  const runs = firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`));
  return `lane${lanes.length > 1 ? "s" : ""} ${runs.join(", ")}`;
}

class Player {
  section = byId("lanes");
  slider = /** @type {HTMLInputElement} */ (byId("slider"));
  view = 0;
  at = 0;
  zoom = 1;
  timer = 0;

  get timeline() {
    return data.timelines[this.view];
  }

  constructor() {
    /** @type {[string, string, () => void][]} */
    const actions = [
      ["first", "Home", () => this.jump(0)],
      ["back", "ArrowLeft", () => this.jump(this.at - 1)],
      ["next", "ArrowRight", () => this.jump(this.at + 1)],
      ["last", "End", () => this.jump(Infinity)],
      ["play", " ", () => this.setPlaying(this.timer === 0)],
      ["operation", "o", () => this.jumpToNext((step) => step.operations.length > 0)],
      ["wide", "w", () => this.toggleWide()],
      ["smaller", "-", () => this.setZoom(this.zoom / 1.25)],
      ["larger", "+", () => this.setZoom(this.zoom * 1.25)],
    ];
    for (const [id, , act] of actions) byId(id).addEventListener("click", act);
    document.addEventListener("keydown", (event) => {
      const action = actions.find(([, key]) => key === event.key);
      if (!action || !this.takesKey(event)) return;
      event.preventDefault();
      action[2]();
    });
    this.slider.addEventListener("input", () => this.jump(this.slider.valueAsNumber));
    const forget = /** @type {HTMLInputElement} */ (byId("forget"));
    forget.addEventListener("change", () => this.setView(forget.checked ? 1 : 0));
    for (const block of all("#graph .block")) {
      const label = Number(block.dataset.block);
      block.addEventListener("click", () => this.jumpToNext((step) => step.block === label));
    }
    addEventListener("resize", () => this.setZoom(this.zoom));
    forget.checked = false;
    this.setView(0);
  }

  /**
   * Keys are the player's while it is in sight, but a space still presses what has the focus.
   * @param {KeyboardEvent} event
   */
  takesKey(event) {
    const { top, bottom } = this.section.getBoundingClientRect();
    const presses = event.key === " " && document.activeElement?.matches("button, [type=checkbox]");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    return top < innerHeight * 0.75 && bottom > innerHeight * 0.25 && !presses && !isChord;
  }

  /** @param {number} zoom */
  setZoom(zoom) {
    this.zoom = Math.min(Math.max(zoom, 0.1), 4);
    fitGraphs(byId("graph"), this.zoom);
    reveal(all("#graph .now"));
  }

  /** Gives the graph the room of the source and the structure, or gives it back. */
  toggleWide() {
    byId("wide").ariaPressed = String(this.section.classList.toggle("wide"));
    this.setZoom(this.zoom);
  }

  /** @param {number} view */
  setView(view) {
    this.view = view;
    for (const part of all("[data-view]", this.section)) {
      part.toggleAttribute("hidden", Number(part.dataset.view) !== view);
    }
    const { steps } = this.timeline;
    this.slider.max = String(Math.max(steps.length - 1, 0));
    byId("play").toggleAttribute("disabled", steps.length === 0);
    byId("operation").toggleAttribute("disabled", steps.every((step) => !step.operations.length));
    this.drawTimeline();
    this.setZoom(this.zoom);
    this.jump(0);
  }

  /** @param {boolean} plays */
  setPlaying(plays) {
    const last = this.timeline.steps.length - 1;
    clearInterval(this.timer);
    this.timer = 0;
    byId("play").textContent = plays ? "Pause" : "Play";
    if (!plays) return;
    if (this.at === last) this.show(0);
    this.timer = window.setInterval(() => {
      this.show(this.at + 1);
      if (this.at >= last) this.setPlaying(false);
    }, MILLISECONDS_PER_STEP);
  }

  /** @param {number} at */
  jump(at) {
    this.setPlaying(false);
    this.show(at);
  }

  /**
   * Goes round to the start if it must.
   * @param {(step: Step) => boolean} suits
   */
  jumpToNext(suits) {
    const { steps } = this.timeline;
    const later = steps.findIndex((step, at) => at > this.at && suits(step));
    const found = later >= 0 ? later : steps.findIndex(suits);
    if (found >= 0) this.jump(found);
  }

  drawTimeline() {
    const { steps, names, remark } = this.timeline;
    const numbers = [...(steps[0]?.lanes ?? "")].map((_, lane) => element("span", String(lane)));
    const head = ["step", "block"].map((text) => element("th", text));
    const rows = steps.map((step, at) => {
      const row = element(
        "tr",
        element("td", String(at + 1)),
        element("td", "› ".repeat(step.depth) + (names[step.block] ?? "end")),
        element("td", ...[...step.lanes].map(laneMark)),
        element("td", step.operations.map(({ name }) => name.replace("subgroup ", "")).join(", ")),
      );
      row.addEventListener("click", () => this.jump(at));
      return row;
    });
    byId("timeline").replaceChildren(
      element(
        "table",
        element("thead", element("tr", ...head, element("th", ...numbers), element("th"))),
        element("tbody", ...rows),
      ),
      ...(remark === "" ? [] : [element("p", remark)]),
    );
    const seen = data.meanings.filter(([state]) => steps.some(({ lanes }) => lanes.includes(state)));
    byId("states").replaceChildren(
      ...seen.map(([state, meaning]) => element("span", laneMark(state), meaning)),
    );
  }

  /** @param {number} wanted */
  show(wanted) {
    const { steps, remark } = this.timeline;
    if (steps.length === 0) return byId("now").replaceChildren(element("p", remark));
    this.at = Math.min(Math.max(wanted, 0), steps.length - 1);
    const step = steps[this.at];
    this.slider.value = String(this.at);
    byId("position").textContent = `step ${this.at + 1} of ${steps.length}`;

    const shown = `[data-view="${this.view}"]`;
    const now = [
      ...counterparts(step.lines, all(".source", this.section)[0]),
      ...all(`${shown} [data-block="${step.block}"]`, this.section),
      ...all(`#timeline tbody tr:nth-child(${this.at + 1})`),
    ];
    markOnly("now", now);
    reveal(now);
    const edges = this.sources().map((from) => `[data-from="${from}"][data-to="${step.block}"]`);
    markOnly("taken", edges.flatMap((edge) => all(`#graph ${shown} ${edge}:not(.merge, .continue)`)));
    this.drawLanesOnGraph(step);
    byId("now").replaceChildren(...this.describe(step), ...step.operations.flatMap(valuesOf));
  }

  /** The blocks from which the lanes of the present step have come. */
  sources() {
    const { steps } = this.timeline;
    /** @type {(step: Step, lane: number) => boolean} */
    const runs = (step, lane) => "#h".includes(step.lanes[lane]);
    const before = steps.slice(0, this.at);
    const lanes = [...steps[this.at].lanes].map((_, lane) => lane);
    return lanes
      .filter((lane) => runs(steps[this.at], lane))
      .map((lane) => before.findLast((step) => runs(step, lane))?.block ?? 0);
  }

  /**
   * Puts a row of lanes in each block at which some run or wait.
   * @param {Step} step
   */
  drawLanesOnGraph(step) {
    for (const old of all("#graph circle")) old.remove();
    const states = [...step.lanes];
    const places = step.places.map((label, lane) => ("rx ".includes(states[lane]) ? 0 : label));
    for (const label of new Set(places)) {
      const [block] = all(`#graph [data-view="${this.view}"] [data-block="${label}"]`);
      const box = block?.querySelector("rect");
      if (!box) continue;
      const pitch = Math.min(13, (box.width.baseVal.value - 14) / states.length);
      states.forEach((state, lane) => {
        const dot = document.createElementNS(SVG, "circle");
        dot.dataset.state = places[lane] === label ? state : " ";
        dot.setAttribute("cx", String(box.x.baseVal.value + 7 + pitch * (lane + 0.5)));
        dot.setAttribute("cy", String(box.y.baseVal.value + box.height.baseVal.value - 11));
        dot.setAttribute("r", String(pitch * 0.33));
        block.append(dot);
      });
    }
  }

  /**
   * A sentence for each group of lanes that do the same.
   * @param {Step} step
   */
  describe(step) {
    const lanes = [...step.lanes].map((state, lane) => ({ state, lane, at: step.places[lane] }));
    const groups = Map.groupBy(lanes, ({ state, at }) => ("rx".includes(state) ? state : state + at));
    return data.meanings.flatMap(([state, meaning]) =>
      [...groups.values()]
        .filter(([first]) => first.state === state)
        .map((group) => {
          const block = "rx".includes(state) ? undefined : this.timeline.names[group[0].at];
          const who = element("b", laneList(group.map(({ lane }) => lane)));
          return element("p", laneMark(state), who, `: ${meaning}${block ? ` (${block})` : ""}`);
        }),
    );
  }
}

/**
 * Each lane's input to a subgroup operation, and its result.
 * @param {Operation} operation
 */
function valuesOf({ name, saw, inputs, results }) {
  const lanes = results.flatMap((result, lane) => (result === "" ? [] : [lane]));
  /** @type {(title: string, values: string[]) => HTMLElement} */
  const row = (title, values) =>
    element("tr", element("th", title), ...values.map((value) => element("td", value)));
  const table = element("table", row("lane", lanes.map(String)));
  if (inputs.some(Boolean)) table.append(row("input", lanes.map((lane) => inputs[lane])));
  table.append(row("result", lanes.map((lane) => results[lane])));
  table.title = `saw ${saw}`;
  return [element("h4", name), table];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function fitStillGraphs() {
  for (const pane of all(".graphs, #problems .scroll")) fitGraphs(pane, 1);
}

colourListings();
linkLines();
for (const strip of all("[data-lanes]")) strip.append(...[...(strip.dataset.lanes ?? "")].map(laneMark));
byId("theme").addEventListener("click", switchTheme);
fitStillGraphs();
addEventListener("resize", fitStillGraphs);
if (data.timelines.length > 0) new Player();

// Each pane opens at what matters most in it.
reveal(all(".at-fault, .has-error"));
reveal(counterparts(all(".operation")[0]?.dataset.line ?? "", byId("forgotten")).filter((one) => one.matches(".block")));
for (const listing of all("#stages .stage")) {
  const first = all("[data-block]", listing)[0];
  const top = listing.getBoundingClientRect().top;
  if (first) listing.parentElement?.scrollTo(0, first.getBoundingClientRect().top - top - 45);
}
