// The errors and warnings, and for an invalid module its graph as it was written.
/** @import { Context } from "./pointing.js" */
/** @import { Problem } from "./types.js" */
import { Pane, all, element, onResize, reveal } from "./dom.js";
import { Graphs } from "./graph.js";
import { showRows, sourceRows } from "./listing.js";
import { light, linesAt, onPointing, tellHost } from "./pointing.js";

/** This is a line such as `  |     ^^^^ it leaves here`, under a line of source. */
const MARKER = /^(\s*\| )([ |]*)([\^-]+)(.*)$/;

/**
 * A narrow screen wraps the source, and the markers under it would then point astray. So it hides
 * them, and shows the same by the underlining that this adds.
 * @param {string} text
 * @param {string | undefined} below
 */
function problemLine(text, below) {
  const marker = MARKER.exec(text);
  if (marker) {
    const [, gutter, gap, marks, label] = marker;
    return element("div.marker", gutter, element("span.marks", gap + marks), element("span.label", label));
  }
  const under = /^\s*\d+ \| /.test(text) ? MARKER.exec(below ?? "") : null;
  if (!under) return element("div", text);
  const begin = under[1].length + under[2].length;
  const end = begin + under[3].length;
  return element("div", text.slice(0, begin), element("span.marked", text.slice(begin, end)), text.slice(end));
}

/** @param {Pick<Problem, "severity" | "text" | "line">} problem */
function problemOf({ severity, text, line }) {
  const [heading, ...rest] = text.trimEnd().split("\n");
  const lines = rest.map((each, at) => problemLine(each, rest.at(at + 1)));
  const made = element(`div.problem.${severity}`, element("div", element("b", heading)), ...lines);
  if (line !== null) made.dataset.line = String(line);
  return made;
}

export class Problems {
  texts = new Pane("texts", "Errors and warnings");
  source = new Pane("source", "Source");

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.graphs = new Graphs("The graph as written", context.signal);
    this.graphs.important = ".has-error";
    this.panes = element("div.panes", this.texts.root, this.graphs.root, this.source.root);
    context.root.append(this.panes);
    onPointing(context);
    onResize(this.source.root, context.signal, () => reveal(this.source.scroll, all(this.source.scroll, ".at-fault")));
    this.panes.addEventListener("click", ({ target }) => {
      if (linesAt(target).length > 0) tellHost(context, linesAt(target), "choice", true);
    });
  }

  update() {
    const { data, options } = this.context;
    const texts = data.problems.map(problemOf);
    if (data.obstacle) texts.push(problemOf({ severity: "warning", text: `note: ${data.obstacle}`, line: null }));
    this.texts.scroll.replaceChildren(...(texts.length > 0 ? texts : [element("p.note", "There are none.")]));
    this.graphs.root.hidden = data.broken.length === 0;
    this.source.root.hidden = data.broken.length === 0 || options.source === false;
    this.panes.classList.toggle("with-graph", !this.graphs.root.hidden);
    this.panes.classList.toggle("with-source", !this.source.root.hidden);
    this.graphs.show(data.broken);
    showRows(this.source.scroll, this.source.root.hidden ? [] : sourceRows(data));
  }

  /** @param {number[]} lines */
  showLines(lines) {
    light(this.context, lines);
  }
}
