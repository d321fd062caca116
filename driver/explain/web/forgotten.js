// The shader beside the twin that is rebuilt from its bare graph, and what that changed.
/** @import { Context } from "./pointing.js" */
/** @import { Explanation, Forgotten, OperationChange } from "./types.js" */
import { counted, element, prose, scroller } from "./dom.js";
import { Graphs } from "./graph.js";
import { laneStrip } from "./lane_marks.js";
import { placeOf } from "./listing.js";
import { light, onPointing } from "./pointing.js";

const OUTPUTS_SHOWN = 3;
const SIGHTINGS_SHOWN = 4;

/**
 * Gives the first few items, and the others behind a summary that opens.
 * @param {HTMLElement[]} items
 * @param {number} shown
 * @param {number} total  also counts those that the data leaves out.
 */
function withMore(items, shown, total) {
  if (total <= shown) return items;
  const missing = total > items.length ? [element("span.note", `The last ${total - items.length} are not listed.`)] : [];
  const rest = scroller("The others");
  rest.append(...items.slice(shown), ...missing);
  const summary = element("summary", `and ${(total - shown).toLocaleString("en")} more`);
  return [...items.slice(0, shown), element("details", summary, rest)];
}

/**
 * @param {Explanation} data
 * @param {OperationChange} change
 * @param {number} side
 */
function operationOn(data, { name, line, sides }, side) {
  const { loops, runs, sightings } = sides[side];
  const place = line === null ? "" : `, line ${placeOf(data, line).line}`;
  const rows = sightings.map(({ lanes, text }) => element("div.sighting", laneStrip(lanes), element("span", `saw ${text}`)));
  const made = element(
    "div.change",
    element("p", element("b", name + place), ` is ${loops}, and ran ${runs === 1 ? "once" : counted(runs, "time")}.`),
    ...withMore(rows, SIGHTINGS_SHOWN, runs),
  );
  if (line !== null) made.dataset.line = String(line);
  return made;
}

/** @param {Forgotten} forgotten */
function verdictOf({ verdict, outputs, output_count }) {
  const changes = withMore(outputs.map((text) => element("code", text)), OUTPUTS_SHOWN, output_count);
  return [element("b", ...prose(verdict)), ...(changes.length > 0 ? [element("span", " So the results change: "), ...changes] : [])];
}

export class Comparison {
  verdict = element("div.verdict");

  /** @param {Context} context */
  constructor(context) {
    this.context = context;
    this.sides = ["As written", "Rebuilt from the bare graph"].map((title) => {
      const graphs = new Graphs(title, context.signal);
      const changes = scroller(`${title}: the operations`);
      changes.classList.add("changes");
      graphs.root.append(changes);
      return { graphs, changes };
    });
    this.panes = element("div.panes", ...this.sides.map(({ graphs }) => graphs.root));
    context.root.append(this.verdict, this.panes);
    onPointing(context);
  }

  update() {
    const { data } = this.context;
    const { view, forgotten } = data;
    this.panes.hidden = !view || !forgotten;
    this.verdict.dataset.outcome = forgotten?.outcome ?? "unknown";
    if (!view || !forgotten) {
      const reason = data.status === "not structured" ? "The module's merges must be valid first." : "This takes `--forget-merges`.";
      return this.verdict.replaceChildren(...prose(reason));
    }
    this.verdict.replaceChildren(...verdictOf(forgotten));
    const line = forgotten.operations.at(0)?.line ?? -1;
    this.sides.forEach(({ graphs, changes }, side) => {
      changes.hidden = forgotten.operations.length === 0;
      changes.replaceChildren(...forgotten.operations.map((change) => operationOn(data, change, side)));
      graphs.important = `.block[data-line~="${line}"]`;
      graphs.show((side === 0 ? view : forgotten.view).figures);
    });
  }

  /** @param {number[]} lines */
  showLines(lines) {
    light(this.context, lines);
  }
}
