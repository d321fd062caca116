// What a lane is doing, as a mark and in words. The symbols are those of the terminal's table.
/** @import { Step, View } from "./types.js" */
import { element } from "./dom.js";

export const MEANINGS = new Map([
  ["#", "active"],
  ["h", "helping"],
  [".", "waiting for a turn"],
  ["m", "waiting at a merge"],
  ["c", "waiting at a continue target"],
  ["w", "waiting after a call"],
  ["r", "returned"],
  ["x", "killed"],
  [" ", "empty"],
]);

/** @param {string} state */
export function isRunning(state) {
  return state === "#" || state === "h";
}

/** @param {string} state */
export function laneMark(state) {
  const mark = element("span.lane");
  mark.dataset.state = state;
  return mark;
}

/**
 * Gives a text such as "lanes 0, 2-4".
 * @param {number[]} lanes
 */
function laneList(lanes) {
  const firsts = lanes.filter((lane) => !lanes.includes(lane - 1));
  const lasts = lanes.filter((lane) => !lanes.includes(lane + 1));
  const runs = firsts.map((first, at) => (first === lasts[at] ? first : `${first}-${lasts[at]}`));
  return `lane${lanes.length > 1 ? "s" : ""} ${runs.join(", ")}`;
}

/**
 * Makes a mark for each lane, which all fit in a row of up to 32.
 * @param {string} lanes
 */
export function laneStrip(lanes) {
  const states = [...lanes];
  const strip = element("span.strip", ...states.map(laneMark));
  const running = states.flatMap((state, lane) => (isRunning(state) ? [lane] : []));
  strip.style.setProperty("--lanes", String(Math.min(states.length, 32)));
  strip.role = "img";
  strip.ariaLabel = running.length > 0 ? laneList(running) : "no lane";
  return strip;
}

/**
 * Makes a phrase for each group of lanes that do the same.
 * @param {View} view
 * @param {Step} step
 */
export function describeLanes(view, step) {
  const lanes = [...step.lanes].map((state, lane) => ({ state, lane, at: step.places[lane] }));
  const groups = [...Map.groupBy(lanes, ({ state, at }) => state + at).values()];
  return [...MEANINGS].flatMap(([state, meaning]) =>
    groups
      .filter(([first]) => first.state === state)
      .map((group) => {
        const { at } = group[0];
        const who = element("b", laneList(group.map(({ lane }) => lane)));
        return element("span", laneMark(state), who, `: ${meaning}${at ? ` (${view.blocks[at].name})` : ""} `);
      }),
  );
}
