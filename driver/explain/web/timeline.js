// The steps of a run as rows of lanes. A run has thousands, so rows are made as they come into sight.
/** @import { View } from "./types.js" */
import { Pane, all, element, markOnly, reveal } from "./dom.js";
import { MEANINGS, laneMark, laneStrip } from "./lane_marks.js";

const STEPS_IN_CHUNK = 64;
const STEP_HEIGHT = 21;

/**
 * Gives the function that a step ends by calling, if it does.
 * @param {View} view
 * @param {number} at
 */
export function calleeAt({ steps, blocks }, at) {
  const next = steps.at(at + 1);
  return next && next.depth > steps[at].depth ? blocks[next.block].function : undefined;
}

/**
 * Makes a step's row, after a heading if the step is in another function than the last.
 * @param {View} view
 * @param {number} at
 */
function stepRows(view, at) {
  const step = view.steps[at];
  const block = step.block === 0 ? undefined : view.blocks[step.block];
  const callee = calleeAt(view, at);
  const work = step.operations.map(({ name }) => name.replace("subgroup ", ""));
  const row = element(
    "div.step",
    element("span.number", String(at + 1)),
    element("span.label", block?.name ?? "end"),
    laneStrip(step.lanes),
    element("span.work", [...work, ...(callee ? [`call ${callee}`] : [])].join(", ")),
  );
  row.dataset.step = String(at);
  if (!block || (at > 0 && view.steps[at - 1].depth === step.depth)) return [row];
  const heading = element("div.function", `${"› ".repeat(step.depth)}${step.resumes ? "back in" : "fn"} ${block.function}`);
  return [heading, row];
}

export class Timeline extends Pane {
  legend = element("div.legend");
  /** @type {HTMLElement[]} */
  chunks = [];
  view = /** @type {View | null} */ (null);

  /** @param {AbortSignal} signal */
  constructor(signal) {
    super("timeline", "Timeline");
    this.root.append(this.legend);
    this.observer = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries) {
          if (isIntersecting) this.fill(this.chunks.findIndex((chunk) => chunk === target));
        }
      },
      { root: this.scroll, rootMargin: "300px" },
    );
    signal.addEventListener("abort", () => this.observer.disconnect());
  }

  /** @param {View} view */
  show(view) {
    const { scrollTop } = this.scroll;
    const { steps, remark } = view;
    this.view = view;
    this.observer.disconnect();
    this.chunks = Array.from({ length: Math.ceil(steps.length / STEPS_IN_CHUNK) }, (_, at) => {
      const chunk = element("div");
      chunk.style.minHeight = `${Math.min(steps.length - at * STEPS_IN_CHUNK, STEPS_IN_CHUNK) * STEP_HEIGHT}px`;
      this.observer.observe(chunk);
      return chunk;
    });
    const names = steps.map(({ block }) => (block === 0 ? 3 : view.blocks[block].name.length));
    this.scroll.style.setProperty("--label", `${Math.min(names.reduce((a, b) => Math.max(a, b), 3), 12)}ch`);
    this.scroll.style.setProperty("--number", `${String(steps.length).length}ch`);
    this.scroll.replaceChildren(...this.chunks, ...(remark ? [element("p.remark", remark)] : []));
    this.fill(0);
    this.scroll.scrollTop = scrollTop;
    const seen = [...MEANINGS].filter(([state]) => steps.some(({ lanes }) => lanes.includes(state)));
    this.legend.replaceChildren(...seen.map(([state, meaning]) => element("span", laneMark(state), meaning)));
  }

  /** @param {number} number */
  fill(number) {
    const { view } = this;
    const chunk = this.chunks[number];
    if (!view || !chunk || chunk.hasChildNodes()) return;
    const first = number * STEPS_IN_CHUNK;
    chunk.append(...view.steps.slice(first, first + STEPS_IN_CHUNK).flatMap((_, at) => stepRows(view, first + at)));
  }

  /**
   * @param {number} at
   * @param {boolean} reveals
   */
  mark(at, reveals) {
    // Rows that were made later would move this one.
    for (const near of [-1, 0, 1]) this.fill(Math.floor(at / STEPS_IN_CHUNK) + near);
    const row = all(this.scroll, `[data-step="${at}"]`);
    markOnly(this.scroll, "now", row);
    if (reveals) reveal(this.scroll, row);
  }
}
