// Plays the simulator's trace on the graph, the source, the timeline and the table of values.
/** @import { Context } from "./pointing.js" */
/** @import { Step, View } from "./types.js" */
import { Pane, all, button, element, markOnly, onResize, reveal, scroller } from "./dom.js";
import { Graphs } from "./graph.js";
import { isRunning } from "./lane_marks.js";
import { showRows, sourceRows, stageRows } from "./listing.js";
import { counterparts, light, linesAt, onPointing, tellHost } from "./pointing.js";
import { Timeline, calleeAt } from "./timeline.js";
import { Values } from "./variables.js";

const MILLISECONDS_PER_STEP = 700;

/**
 * Gives the blocks from which the lanes of a step have come.
 * @param {Step[]} steps
 * @param {number} at
 */
function originsOf(steps, at) {
  const { lanes, resumes, depth } = steps[at];
  const before = steps.slice(0, resumes ? 0 : at);
  return [...lanes].flatMap((state, lane) => {
    const last = isRunning(state) && before.findLast((step) => isRunning(step.lanes[lane]));
    return last && last.depth === depth ? [last.block] : [];
  });
}

/**
 * Says whether the element that has the focus does something of its own with a key.
 * @param {EventTarget | null} target
 * @param {string} key
 */
function keepsKey(target, key) {
  if (!(target instanceof HTMLElement)) return false;
  if (target.isContentEditable || target.matches("select, textarea, input:not([type=range], [type=checkbox])")) return true;
  if (key === " ") return target.matches("button, summary, [type=checkbox]");
  if (key === "Home" || key === "End") return target.matches(".scroll, [type=range]");
  if (!key.startsWith("Arrow")) return false;
  return target.matches("[type=range]") || (target.matches(".scroll") && target.scrollWidth > target.clientWidth);
}

export class Lanes {
  source = new Pane("source", "Source");
  outline = scroller("Structure");
  values = new Values();
  slider = /** @type {HTMLInputElement} */ (element("input"));
  forgets = /** @type {HTMLInputElement} */ (element("input"));
  forgetting = element("label", this.forgets, " Forget the merges");
  position = element("span.position");
  timer = 0;
  prefersOutline = false;

  /** @param {Context} context */
  constructor(context) {
    const { root, options, signal } = context;
    this.context = context;
    this.at = options.step ?? 0;
    /** This is the step that the reader went to, which shorter data for a while does not change. */
    this.wanted = this.at;
    this.graphs = new Graphs("Control flow graph", signal);
    this.timeline = new Timeline(signal);
    this.buttons = {
      first: button("first", "«", "First step (Home)", () => this.jump(0)),
      back: button("back", "‹ Back", "Left arrow", () => this.jump(this.at - 1)),
      play: button("play", "Play", "Space", () => this.setPlaying(this.timer === 0)),
      next: button("next", "Next ›", "Right arrow", () => this.jump(this.at + 1)),
      last: button("last", "»", "Last step (End)", () => this.jump(Infinity)),
      operation: button("operation", "Next operation", "The next subgroup operation (O)", () => this.jumpToOperation()),
      graph: button("graph", "Graph", "The control flow graph (S)", () => this.showOutline(false)),
      outline: button("outline", "Structure", "The same as nested code (S)", () => this.showOutline(true)),
      wide: button("wide", "Wide", "Give the graph the room of the source (W)", () => this.toggleWide()),
    };
    const { first, back, play, next, last, operation, graph, outline, wide } = this.buttons;
    Object.assign(this.slider, { type: "range", min: "0", ariaLabel: "Step" });
    this.forgets.type = "checkbox";
    wide.ariaPressed = "false";
    this.graphs.title.replaceWith(element("span.joined", graph, outline));
    this.graphs.scroll.after(this.outline);
    const hasSource = options.source !== false;
    if (hasSource) this.graphs.tools.prepend(wide);
    const steps = element("span.joined", first, back, play, next, last);
    this.controls = element("div.controls", steps, operation, element("span.progress", this.slider, this.position), this.forgetting);
    this.panes = element("div.panes", this.graphs.root, this.values.root, this.timeline.root);
    if (hasSource) this.panes.append(this.source.root);
    this.panes.classList.toggle("with-source", hasSource);
    this.obstacle = element("p.note");
    root.append(this.controls, this.panes, this.obstacle);

    this.slider.addEventListener("input", () => this.jump(this.slider.valueAsNumber));
    this.forgets.addEventListener("change", () => {
      this.update();
      this.jump(0);
    });
    root.addEventListener("click", (event) => this.click(event), { signal });
    (options.keys ?? root).addEventListener("keydown", (event) => this.press(/** @type {KeyboardEvent} */ (event)), { signal });
    signal.addEventListener("abort", () => this.setPlaying(false));
    onPointing(context);
    onResize(this.values.root, signal, () => this.show(this.at, false));
    onResize(this.source.root, signal, () => reveal(this.source.scroll, all(this.source.scroll, ".now")));
  }

  /** @returns {View | null} */
  get view() {
    const { view, forgotten } = this.context.data;
    return this.forgets.checked && forgotten ? forgotten.view : view;
  }

  get steps() {
    return this.view?.steps ?? [];
  }

  update() {
    const { data, options } = this.context;
    const { view, steps } = this;
    this.forgetting.hidden = !data.forgotten;
    this.controls.hidden = this.panes.hidden = !view;
    this.obstacle.hidden = view !== null;
    this.obstacle.textContent = `There are no lanes to show: ${data.obstacle}`;
    if (!view) return tellHost(this.context, [], "step", false);
    if (options.source !== false) showRows(this.source.scroll, sourceRows(data));
    showRows(this.outline, stageRows(data, view.outline));
    this.showOutline(this.prefersOutline, false);
    this.graphs.show(view.figures);
    this.timeline.show(view);
    this.slider.max = String(Math.max(steps.length - 1, 0));
    const { first, back, play, next, last, operation } = this.buttons;
    for (const control of [first, back, play, next, last, this.slider]) control.disabled = steps.length === 0;
    operation.disabled = steps.every((step) => step.operations.length === 0);
    this.show(this.wanted, false);
  }

  /** @param {number[]} lines */
  showLines(lines) {
    light(this.context, lines);
  }

  /**
   * @param {boolean} prefers
   * @param {boolean} reveals
   */
  showOutline(prefers, reveals = true) {
    const shows = prefers || !this.view?.figures.some(({ svg }) => svg !== "");
    const { graphs, buttons } = this;
    this.prefersOutline = prefers;
    this.outline.hidden = !shows;
    graphs.scroll.hidden = graphs.legend.hidden = graphs.zoomTools.hidden = shows;
    buttons.outline.ariaPressed = String(shows);
    buttons.graph.ariaPressed = String(!shows);
    buttons.graph.disabled = !this.view?.figures.some(({ svg }) => svg !== "");
    buttons.graph.title = buttons.graph.disabled ? "The graph is too large to draw" : "The control flow graph (S)";
    if (reveals) this.show(this.at, true);
  }

  toggleWide() {
    if (this.context.options.source === false) return;
    this.buttons.wide.ariaPressed = String(this.panes.classList.toggle("wide"));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { root, options } = this.context;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      Home: () => this.jump(0),
      ArrowLeft: () => this.jump(this.at - 1),
      ArrowRight: () => this.jump(this.at + 1),
      End: () => this.jump(Infinity),
      " ": () => this.setPlaying(this.timer === 0),
      o: () => this.jumpToOperation(),
      s: () => this.showOutline(!this.prefersOutline),
      w: () => this.toggleWide(),
      "-": () => this.graphs.zoomBy(-1),
      "+": () => this.graphs.zoomBy(1),
      "=": () => this.graphs.zoomBy(1),
    };
    const action = actions[event.key];
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isChord || event.defaultPrevented || keepsKey(event.target, event.key)) return;
    // A key from outside counts only while the view is in sight, and no other view has the focus.
    const { top, bottom } = root.getBoundingClientRect();
    const other = event.target instanceof Element && event.target.closest(".explain-view");
    const isInSight = top < innerHeight * 0.75 && bottom > innerHeight * 0.25;
    if (options.keys && (!isInSight || (other && other !== root))) return;
    event.preventDefault();
    action();
  }

  /** @param {MouseEvent} event */
  click({ target, detail }) {
    if (!(target instanceof Element) || !this.view) return;
    const { view } = this;
    const chosen = target.closest("button, label, [data-step], [data-block], .row");
    // After a click the keys are the player's, so that Space does not press the button again.
    if (chosen && detail > 0 && getSelection()?.isCollapsed !== false) {
      setTimeout(() => this.context.root.focus({ preventScroll: true }));
    }
    if (!(chosen instanceof HTMLElement || chosen instanceof SVGElement)) return;
    const { step, block } = chosen.dataset;
    const lines = linesAt(chosen);
    if (step) return this.jump(Number(step));
    if (!block) return this.jumpToNext((each) => lines.some((line) => each.lines.includes(line)));
    if (target.matches(".site") && target.textContent.startsWith("call ")) {
      /** @type {(step: Step, at: number) => boolean} */
      const entersCall = (_, at) =>
        at > 0 && view.steps[at - 1].block === Number(block) && `call ${calleeAt(view, at - 1)}` === target.textContent;
      if (view.steps.some(entersCall)) return this.jumpToNext(entersCall);
    }
    this.jumpToNext((each) => each.block === Number(block) && !each.resumes);
  }

  /** @param {boolean} plays */
  setPlaying(plays) {
    clearInterval(this.timer);
    this.timer = 0;
    this.buttons.play.textContent = plays ? "Pause" : "Play";
    if (!plays) return;
    if (this.at === this.steps.length - 1) this.show(0, true);
    this.timer = window.setInterval(() => {
      this.show(this.at + 1, true);
      if (this.at >= this.steps.length - 1) this.setPlaying(false);
    }, MILLISECONDS_PER_STEP);
  }

  /** @param {number} at */
  jump(at) {
    this.setPlaying(false);
    this.show(at, true);
  }

  jumpToOperation() {
    this.jumpToNext((step) => step.operations.length > 0);
  }

  /**
   * Goes round to the start if it must.
   * @param {(step: Step, at: number) => boolean} suits
   */
  jumpToNext(suits) {
    const later = this.steps.findIndex((step, at) => at > this.at && suits(step, at));
    const found = later >= 0 ? later : this.steps.findIndex(suits);
    if (found >= 0) this.jump(found);
  }

  /**
   * @param {number} wanted
   * @param {boolean} reveals  says whether each pane scrolls to the step.
   */
  show(wanted, reveals) {
    const { view, steps, context, graphs } = this;
    if (!view) return;
    this.at = Math.max(Math.min(wanted, steps.length - 1), 0);
    if (reveals) this.wanted = this.at;
    const step = steps.at(this.at);
    if (reveals) context.options.onStep?.(this.wanted);
    this.slider.value = String(this.at);
    this.position.textContent = step ? `step ${this.at + 1} of ${steps.length}` : "no steps";
    this.slider.ariaValueText = this.position.textContent;
    this.values.show(context.data, view, this.at);
    tellHost(context, step?.lines ?? [], "step", reveals);
    if (!step) return;

    const block = step.block === 0 ? undefined : view.blocks[step.block];
    this.values.title.textContent = block ? `This step: ${block.name} in ${block.function}` : "The end";
    /** @type {[HTMLElement, Element[]][]} */
    const present = [
      [this.source.scroll, counterparts(this.source.scroll, step.lines)],
      [this.outline, all(this.outline, `[data-block="${step.block}"]`)],
      [graphs.scroll, all(graphs.scroll, `[data-block="${step.block}"]`)],
    ];
    for (const [pane, parts] of present) {
      markOnly(pane, "now", parts);
      if (reveals) reveal(pane, parts);
    }
    if (reveals) light(context, []);
    this.timeline.mark(this.at, reveals);
    const edges = originsOf(steps, this.at).map((from) => `[data-from="${from}"][data-to="${step.block}"]`);
    markOnly(graphs.scroll, "taken", edges.flatMap((edge) => all(graphs.scroll, `${edge}:not(.merge, .continue)`)));
    graphs.drawLanes(step);
  }
}
