// The standalone page, which mounts each view in a section of its own.
/** @import { Explanation, Options } from "./types.js" */
import { element, prose } from "./dom.js";
import { mount } from "./views.js";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {MouseEvent} event */
function switchTheme({ detail }) {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  if (detail > 0) byId("theme").blur();
}

/** @param {Explanation} data */
function showPage(data) {
  byId("title").append(...prose(data.title));
  byId("status").append(data.status);
  byId("status").dataset.status = data.status;
  const others = data.entries.filter((name) => name !== data.entry);
  const names = others.flatMap((name, at) => [at > 0 ? ", " : "", element("code", name)]);
  byId("entries").append(`This file also has the entry point${others.length > 1 ? "s" : ""} `, ...names, ...prose(". `--entry NAME` explains another."));
  byId("entries").hidden = others.length === 0;
  const openings = {
    valid: "From the simulator",
    rejected: "What the rejected shader would do",
    "not structured": "As `gpuc structurize` would mend it",
  };
  byId("run").append(...prose(`${openings[data.status]}: ${data.run}.`));
  byId("theme").addEventListener("click", switchTheme);
  byId("problems").classList.toggle("short", data.broken.length === 0);

  /** @type {[Options["view"], unknown][]} */
  const sections = [["problems", data.problems.length], ["lanes", data.view], ["stages", true], ["forgotten", data.forgotten]];
  for (const [view, isWanted] of sections) {
    if (isWanted) {
      mount(byId(`${view}-view`), data, { view, keys: document });
    } else {
      byId(view).remove();
      document.querySelector(`nav [href="#${view}"]`)?.remove();
    }
  }
}

/** @type {unknown} */
const embedded = JSON.parse(byId("data").textContent);
showPage(/** @type {Explanation} */ (embedded));
