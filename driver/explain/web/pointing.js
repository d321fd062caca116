// Whatever stands for a source line has a `data-line`. This lights a line's counterparts in a view,
// and tells the host.
/** @import { Explanation, Options, Place } from "./types.js" */
import { all, markOnly } from "./dom.js";
import { placeOf } from "./listing.js";

/**
 * @typedef {object} Context  is what the parts of one mounted view share.
 * @property {HTMLElement} root
 * @property {Explanation} data
 * @property {Options} options
 * @property {AbortSignal} signal  tells that the view is destroyed.
 */

/** @param {EventTarget | null} target */
export function linesAt(target) {
  const lines = target instanceof Element ? target.closest("[data-line]")?.getAttribute("data-line") : "";
  return lines ? lines.split(" ").map(Number) : [];
}

/**
 * @param {Explanation} data
 * @param {Place | null} place
 */
export function linesOfPlace(data, place) {
  const file = data.files.find(({ path }) => path === place?.file);
  if (!place || !file || place.line < 1 || place.line > file.lines.length) return [];
  return [file.first + place.line - 1];
}

/**
 * Gives the elements that stand for any of these lines.
 * @param {ParentNode} root
 * @param {number[]} lines
 */
export function counterparts(root, lines) {
  return lines.length === 0 ? [] : all(root, lines.map((line) => `[data-line~="${line}"]`).join());
}

/**
 * @param {Context} context
 * @param {number[]} lines
 */
export function light({ root }, lines) {
  markOnly(root, "lit", counterparts(root, lines));
}

/**
 * @param {Context} context
 * @param {number[]} lines
 * @param {"step" | "pointer" | "choice"} cause
 * @param {boolean} reveals
 */
export function tellHost({ data, options }, lines, cause, reveals) {
  options.onLines?.(lines.map((line) => placeOf(data, line)), cause, reveals);
}

/**
 * Calls `act` when the pointer comes to other lines. A pointer that rests while a pane scrolls under
 * it has pointed at nothing.
 * @param {Context} context
 * @param {(lines: number[], target: EventTarget | null) => void} act
 */
export function onPointing(context, act = (lines) => light(context, lines)) {
  const { root, signal } = context;
  let place = "";
  /** @type {Element | null | undefined} */
  let pointedAt = null;
  /** @param {EventTarget | null} target */
  const point = (target) => {
    const row = target instanceof Element ? target.closest("[data-line]") : null;
    if (row === pointedAt) return;
    pointedAt = row;
    act(linesAt(row), row);
    tellHost(context, linesAt(row), "pointer", false);
  };
  /** @param {PointerEvent} event */
  const move = (event) => {
    const now = `${event.clientX} ${event.clientY}`;
    if (event.pointerType !== "touch" && now !== place) point(event.target);
    place = now;
  };
  root.addEventListener("pointermove", move, { signal });
  root.addEventListener("pointerleave", () => point(null), { signal });
}
