// The table of one step, with a column for each lane: what each subgroup operation was given and gave
// back, and each variable's value.
/** @import { Explanation, Step, View } from "./types.js" */
import { Pane, element } from "./dom.js";
import { describeLanes, isRunning, laneMark } from "./lane_marks.js";
import { placeOf } from "./listing.js";

/** These are in pixels, and go with the table's style. */
const CHARACTER = 7.6;
const CELL_PADDING = 8;
const LONGEST_LABEL = 22;
/** A longer value that every lane has is written once. */
const LONGEST_REPEATED = 8;

/**
 * @typedef {object} LaneRow  is a row with a text for each lane, or else a heading.
 * @property {string} label
 * @property {string} kind
 * @property {string} [detail]
 * @property {string[]} [texts]
 * @property {string[]} [before]  has the texts of the step before.
 * @property {number | null} [line]
 */

/**
 * Gives each variable's texts once this many steps have run.
 * @param {View} view
 * @param {number} count
 */
function valuesAfter(view, count) {
  /** @type {Map<number, string[]>} */
  const values = new Map();
  for (const step of view.steps.slice(0, count)) {
    for (const [variable, texts] of step.values) values.set(variable, texts);
  }
  return values;
}

/**
 * @param {Step} step
 * @returns {LaneRow[]}
 */
function operationRows(step) {
  return step.operations.flatMap(({ name, inputs, results }) => [
    { label: name, kind: "operation" },
    ...(inputs.some(Boolean) ? [{ label: "input", kind: "input", texts: inputs }] : []),
    { label: "result", kind: "result", texts: results },
  ]);
}

/**
 * Gives the function that runs, and then each that has called it.
 * @param {View} view
 * @param {number} at
 */
function callsAt(view, at) {
  /** @type {string[]} */
  const calls = [];
  for (const step of view.steps.slice(0, at + 1)) {
    if (step.block !== 0) calls.splice(step.depth, Infinity, view.blocks[step.block].function);
  }
  return calls.reverse();
}

/**
 * @param {Explanation} data
 * @param {View} view
 * @param {number} at
 * @returns {LaneRow[]}
 */
function variableRows(data, view, at) {
  if (at > view.known || view.known === 0) {
    return [{ label: "The variables are not known here, as the shader goes another way when it keeps them.", kind: "note" }];
  }
  const [before, after] = [valuesAfter(view, at), valuesAfter(view, at + 1)];
  const shown = view.variables
    .map((variable, id) => ({ ...variable, texts: after.get(id) ?? [], before: before.get(id) ?? [] }))
    .filter(({ texts }) => texts.some(Boolean));
  const calls = callsAt(view, at);
  return [...new Set([...calls, ...shown.map((each) => each.function)])].flatMap((owner) => {
    const own = shown.filter((each) => each.function === owner);
    const rows = own.map(({ name, type, line, texts, before }) => {
      const isShadowed = line !== null && own.filter((other) => other.name === name).length > 1;
      const detail = isShadowed ? `line ${placeOf(data, line).line}` : type;
      return { label: name, kind: "variable", detail, texts, before, line };
    });
    const when = at === view.known ? "before" : "after";
    const label = `${owner === "" ? "Inputs, outputs and globals" : `In ${owner}`}, ${when} this step`;
    return rows.length > 0 ? [{ label, kind: "function" }, ...rows] : [];
  });
}

/** @param {LaneRow} row */
function isWrittenOnce({ kind, texts = [] }) {
  return kind === "variable" && texts[0].length > LONGEST_REPEATED && texts.every((text) => text === texts[0]);
}

/**
 * Shares out the lanes that have a text among as few tables as fit. A value may break at a space.
 * @param {LaneRow[]} rows
 * @param {Step} step
 * @param {number} width
 */
function bandsOf(rows, step, width) {
  const filled = rows.filter((row) => row.texts);
  const labels = filled.map(({ label, detail = "" }) => Math.min(label.length + detail.length + 1, LONGEST_LABEL));
  const room = width - Math.min(Math.max(9, ...labels) * CHARACTER + 14, width / 3);
  const words = filled.flatMap((row) => (isWrittenOnce(row) ? [] : (row.texts ?? []))).flatMap((text) => text.split(" "));
  const column = words.reduce((most, word) => Math.max(most, word.length), 2) * CHARACTER + CELL_PADDING;
  const present = [...step.lanes].flatMap((state, lane) => (state === " " ? [] : [lane]));
  if (width <= 0 || present.length * column <= room) return [present];
  const lanes = present.filter((lane) => filled.some(({ texts }) => texts?.[lane]));
  const count = Math.ceil(lanes.length / Math.max(Math.floor(room / column), 1));
  const size = Math.ceil(lanes.length / count);
  return Array.from({ length: count }, (_, band) => lanes.slice(band * size, (band + 1) * size));
}

/**
 * @param {LaneRow} row
 * @param {Step} step
 * @param {number[]} lanes
 */
function tableRow(row, step, lanes) {
  const { label, kind, detail, texts, before, line } = row;
  const head = element(texts ? "th" : "td", label, ...(detail ? [" ", element("small", detail)] : []));
  const made = element(`tr.${kind}`, head);
  if (typeof line === "number") made.dataset.line = String(line);
  if (!texts) {
    head.setAttribute("colspan", String(lanes.length + 1));
    return made;
  }
  head.setAttribute("scope", "row");
  for (const lane of isWrittenOnce(row) ? lanes.slice(0, 1) : lanes) {
    const cell = element("td", texts[lane]);
    cell.classList.toggle("changed", before !== undefined && texts[lane] !== "" && texts[lane] !== before[lane]);
    cell.classList.toggle("idle", !isRunning(step.lanes[lane]) && !isWrittenOnce(row));
    if (isWrittenOnce(row)) {
      cell.setAttribute("colspan", String(lanes.length));
      cell.append(element("small", " in every lane"));
    }
    made.append(cell);
  }
  return made;
}

/**
 * @param {LaneRow[]} rows
 * @param {Step} step
 * @param {number[]} lanes
 */
function tableOf(rows, step, lanes) {
  const heads = lanes.map((lane) => element("th", laneMark(step.lanes[lane]), String(lane)));
  const table = element(
    "table",
    element("thead", element("tr", element("th", "lane"), ...heads)),
    element("tbody", ...rows.map((row) => tableRow(row, step, lanes))),
  );
  table.style.setProperty("--lanes", String(lanes.length));
  return table;
}

export class Values extends Pane {
  summary = element("p.summary");
  tables = element("div.tables");

  constructor() {
    super("values", "This step");
    this.summary.ariaLive = "polite";
    this.scroll.append(this.summary, this.tables);
  }

  /**
   * @param {Explanation} data
   * @param {View} view
   * @param {number} at
   */
  show(data, view, at) {
    const step = view.steps.at(at);
    const isLast = at >= view.steps.length - 1;
    const remark = step && isLast && view.remark ? [element("span.remark", view.remark)] : [];
    this.summary.replaceChildren(...(step ? describeLanes(view, step) : []), ...remark);
    if (!step) return this.tables.replaceChildren();
    const width = this.scroll.clientWidth - 24;
    // If the lanes take several tables, those of the operations still come first.
    const parts = [operationRows(step), variableRows(data, view, at)];
    const fits = bandsOf(parts.flat(), step, width).length <= 1;
    const groups = (fits ? [parts.flat()] : parts).filter((rows) => rows.length > 0);
    const tables = groups.flatMap((rows) => bandsOf(rows, step, width).map((lanes) => tableOf(rows, step, lanes)));
    this.tables.replaceChildren(...tables);
  }
}
