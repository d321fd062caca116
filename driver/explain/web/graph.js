// A pane of graphs that can be zoomed, with the lanes drawn on their blocks.
/** @import { Figure, Step } from "./types.js" */
import { Pane, all, button, element, onResize, reveal } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const ZOOM_STEP = 1.25;
/** Unless the reader zooms, the text of 12 px is no smaller than that, and not much larger. */
const LEAST_SCALE = 1;
const GREATEST_SCALE = 1.3;
// graph.cpp keeps room for the lanes by these three.
const LANES_IN_ROW = 16;
const LANE_PITCH = 12;
const ROW_HEIGHT = 16;

const EDGE_KINDS = [
  ["break", "break"],
  ["back", "back edge"],
  ["merge", "declared merge"],
  ["continue", "continue target"],
  ["bad", "at fault"],
];

/** @param {Figure} figure */
function figureOf(figure) {
  // gpuc has escaped the user's text in this, and nothing else in the data is taken for markup.
  const drawing = figure.svg && new DOMParser().parseFromString(figure.svg, "image/svg+xml").documentElement;
  const caption = element("figcaption", `fn ${figure.function}`);
  return element("figure", caption, drawing || element("p.note", "Its graph is too large to draw."));
}

/**
 * Gives the `x` of the middle of a graph's topmost block, in the graph's own units.
 * @param {SVGSVGElement} drawing
 */
function entryOf(drawing) {
  const boxes = /** @type {SVGRectElement[]} */ ([...drawing.querySelectorAll(".block rect")]);
  const top = boxes.sort((a, b) => a.y.baseVal.value - b.y.baseVal.value).at(0);
  return top ? top.x.baseVal.value + top.width.baseVal.value / 2 : 0;
}

export class Graphs extends Pane {
  legend = element("div.legend");
  /** This is null until the reader zooms. */
  zoom = /** @type {number | null} */ (null);
  scale = 1;
  /** This is the pane's width when it was last on show. */
  room = Infinity;
  /** These are the blocks that should stay in sight. */
  important = ".block.now";

  /**
   * @param {string} title
   * @param {AbortSignal} signal
   */
  constructor(title, signal) {
    super("graphs", title);
    this.root.append(this.legend);
    this.zoomTools = element(
      "span.joined",
      button("smaller", "−", "Zoom out (−)", () => this.zoomBy(-1)),
      button("fit", "Fit", "Show the graph's whole width, or go back to the usual size", () => this.toggleFit()),
      button("larger", "+", "Zoom in (+)", () => this.zoomBy(1)),
    );
    this.tools.append(this.zoomTools);
    onResize(this.scroll, signal, (isFirst) => {
      this.resize();
      if (isFirst) this.moveEntryTo(undefined);
      this.revealImportant();
    });
  }

  /** @param {Figure[]} figures */
  show(figures) {
    const { scrollTop } = this.scroll;
    const { entry } = this;
    this.scroll.replaceChildren(...figures.map(figureOf));
    const kinds = EDGE_KINDS.filter(([kind]) => this.scroll.querySelector(`.edge.${kind}`));
    this.legend.replaceChildren(...kinds.map(([kind, name]) => element("span", element(`span.sample.${kind}`), name)));
    this.resize();
    this.scroll.scrollTop = scrollTop;
    this.moveEntryTo(entry);
  }

  /** This is how far the first graph's entry is from the window's left edge. */
  get entry() {
    const first = this.drawings.at(0);
    return first && first.getBoundingClientRect().x + entryOf(first) * this.scale;
  }

  /** @param {number | undefined} place  is as `entry` gives it, or undefined for the pane's middle. */
  moveEntryTo(place) {
    const { x, width } = this.scroll.getBoundingClientRect();
    this.scroll.scrollBy((this.entry ?? 0) - (place ?? x + width / 2), 0);
  }

  get drawings() {
    return [...this.scroll.querySelectorAll("svg")];
  }

  /** At this scale the widest graph fits the pane, and if the reader can still read it, so does the first. */
  get fittingScale() {
    const sizes = this.drawings.map((drawing) => drawing.viewBox.baseVal);
    const across = (this.scroll.clientWidth - 8) / Math.max(1, ...sizes.map(({ width }) => width));
    const down = (this.scroll.clientHeight - 32) / (sizes[0]?.height ?? 1);
    return Math.min(across, Math.max(down, 0.5));
  }

  resize() {
    this.scale = this.zoom ?? Math.min(Math.max(this.fittingScale, LEAST_SCALE), GREATEST_SCALE);
    const { drawings } = this;
    for (const drawing of drawings) {
      drawing.style.width = `${drawing.viewBox.baseVal.width * this.scale}px`;
      drawing.style.height = `${drawing.viewBox.baseVal.height * this.scale}px`;
      drawing.style.marginLeft = "";
    }
    this.room = this.scroll.clientWidth || this.room;
    if (drawings.every((drawing) => drawing.viewBox.baseVal.width * this.scale <= this.room)) return;
    // The graphs scroll sideways as one, so each begins straight below the start of the one before.
    const offsets = drawings.map((drawing) => entryOf(drawing) * this.scale);
    const column = Math.max(...offsets);
    drawings.forEach((drawing, at) => (drawing.style.marginLeft = `${column - offsets[at]}px`));
  }

  /** @param {number} steps */
  zoomBy(steps) {
    this.setZoom(Math.min(Math.max(this.scale * ZOOM_STEP ** steps, 0.1), 4));
  }

  toggleFit() {
    const fit = Math.min(this.fittingScale, GREATEST_SCALE);
    this.setZoom(this.zoom === fit ? null : fit);
  }

  /**
   * Keeps a block where it is: an important one that is in sight, or else the one nearest the middle.
   * @param {number | null} zoom
   */
  setZoom(zoom) {
    /** @param {Element} one */
    const middleOf = (one) => {
      const { x, y, width, height } = one.getBoundingClientRect();
      return [x + width / 2, y + height / 2];
    };
    const [x, y] = middleOf(this.scroll);
    /** @param {Element} block */
    const distance = (block) => {
      const [across, down] = middleOf(block);
      const isInSight = Math.abs(across - x) < this.scroll.clientWidth / 2 && Math.abs(down - y) < this.scroll.clientHeight / 2;
      return isInSight && block.matches(this.important) ? 0 : Math.hypot(across - x, down - y);
    };
    const blocks = all(this.scroll, ".block").map((block) => ({ block, far: distance(block) }));
    const anchor = blocks.sort((a, b) => a.far - b.far).at(0)?.block ?? this.scroll;
    const before = middleOf(anchor);
    this.zoom = zoom;
    this.resize();
    const after = middleOf(anchor);
    this.scroll.scrollBy(after[0] - before[0], after[1] - before[1]);
  }

  revealImportant() {
    reveal(this.scroll, all(this.scroll, this.important));
  }

  /**
   * Puts a row of lanes in each block at which some run or wait.
   * @param {Step} step
   */
  drawLanes(step) {
    for (const old of all(this.scroll, "circle")) old.remove();
    const states = [...step.lanes];
    const rows = Math.ceil(states.length / LANES_IN_ROW);
    for (const label of new Set(step.places)) {
      const box = this.scroll.querySelector(`[data-block="${label}"] rect`);
      if (!(box instanceof SVGRectElement)) continue;
      const top = box.y.baseVal.value + box.height.baseVal.value - rows * ROW_HEIGHT + 4;
      states.forEach((state, lane) => {
        const dot = document.createElementNS(SVG, "circle");
        const isHere = step.places[lane] === label;
        dot.dataset.state = isHere ? state : " ";
        dot.setAttribute("cx", String(box.x.baseVal.value + 7 + LANE_PITCH * ((lane % LANES_IN_ROW) + 0.5)));
        dot.setAttribute("cy", String(top + ROW_HEIGHT * Math.floor(lane / LANES_IN_ROW)));
        dot.setAttribute("r", isHere ? "4" : "1.6");
        box.parentElement?.append(dot);
      });
    }
  }
}
