// Lines of source, of a stage or of the outline, each of which knows the source line that it is for.
/** @import { Explanation, Row } from "./types.js" */
import { element } from "./dom.js";

const WORDS = new RegExp(
  [
    String.raw`(?<comment>//.*|^\s*;.*)`,
    String.raw`(?<merge>\b(?:Op)?(?:Loop|Selection)Merge\b|\b(?:loop|selection)_merge\b)`,
    String.raw`(?<site>\b(?:subgroup\w+(?=[(:])|(?:subgroup [A-Z]|OpGroupNonUniform)\w+|\w*[bB]arrier\w*))`,
    String.raw`(?<control>(?<!%)\b(?:fn|if|else|match|switch|case|loop|while|do|for|break|continue|continuing|return|kill|discard|goto|Op(?:Label|Branch\w*|Switch|Return\w*|Kill|Function))\b)`,
  ].join("|"),
  "g",
);

/** @param {string} text */
function coloured(text) {
  /** @type {(Node | string)[]} */
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(WORDS)) {
    const kind = Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0];
    parts.push(text.slice(done, match.index), element(`span.word-${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

/**
 * Gives a line's file, and its number there.
 * @param {Explanation} data
 * @param {number} line
 */
export function placeOf(data, line) {
  const file = data.files.findLast(({ first }) => first <= line);
  return { file: file?.path ?? "", line: line - (file?.first ?? 0) + 1 };
}

/**
 * @param {Explanation} data
 * @param {Row} row
 */
function rowOf(data, { text, line, block, early }) {
  const made = element(early ? "div.row.early" : "div.row", ...coloured(text));
  made.style.setProperty("--indent", String(Math.min(Math.max(text.search(/\S/), 0), 16)));
  if (block !== undefined) made.dataset.block = String(block);
  if (line !== undefined) {
    made.dataset.line = String(line);
    made.dataset.number = String(placeOf(data, line).line);
  }
  return made;
}

/**
 * Fills a pane with rows.
 * @param {HTMLElement} pane
 * @param {HTMLElement[]} rows
 */
export function showRows(pane, rows) {
  // A long listing has more rows than a call takes arguments.
  const fragment = document.createDocumentFragment();
  for (const row of rows) fragment.append(row);
  pane.classList.add("listing");
  pane.replaceChildren(fragment);
}

/**
 * @param {Explanation} data
 * @param {Row[]} rows
 */
export function stageRows(data, rows) {
  return rows.map((row) => rowOf(data, row));
}

/** @param {Explanation} data */
export function sourceRows(data) {
  const atFault = data.problems.flatMap(({ severity, line }) => (severity === "error" ? [line] : []));
  return data.files.flatMap(({ path, first, lines }) => {
    const rows = lines.map((text, at) => {
      const row = rowOf(data, { text, line: first + at });
      row.classList.toggle("at-fault", atFault.includes(first + at));
      return row;
    });
    return data.files.length > 1 ? [element("div.row.file", path), ...rows] : rows;
  });
}
