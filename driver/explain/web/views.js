// The views of an explanation, for any host to mount: see types.d.ts.
/** @import { Explanation, Mounted, Options } from "./types.js" */
import { element } from "./dom.js";
import { Comparison } from "./forgotten.js";
import { Lanes } from "./lanes.js";
import { linesOfPlace } from "./pointing.js";
import { Problems } from "./problems.js";
import { Stages } from "./stages.js";

/**
 * @param {HTMLElement} host
 * @param {Explanation} data
 * @param {Options} options
 * @returns {Mounted}
 */
export function mount(host, data, options) {
  const root = element(`div.explain-view.view-${options.view}`);
  root.tabIndex = -1;
  // The layout answers to the width of this outer element.
  host.replaceChildren(element("div.explain.explain-frame", root));
  const life = new AbortController();
  const context = { root, data, options, signal: life.signal };
  const view = new { lanes: Lanes, stages: Stages, forgotten: Comparison, problems: Problems }[options.view](context);
  view.update();
  return {
    update(later) {
      context.data = later;
      view.update();
    },
    showLine: (place) => view.showLines(linesOfPlace(context.data, place)),
    destroy() {
      life.abort();
      host.replaceChildren();
    },
  };
}
