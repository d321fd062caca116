// The frame of the page: the tabs of the results, the panes' widths, which pane a phone shows, the
// theme, and the line for messages.

import { button, byId, fill, h } from "../dom.ts";
import { VIEWS, type View } from "../state/project.ts";
import type { Session } from "../state/session.ts";

const TABS: Record<View, { label: string; panel: string }> = {
  lanes: { label: "Lanes", panel: "pg-explained" },
  stages: { label: "Stages", panel: "pg-explained" },
  forgotten: { label: "Forget merges", panel: "pg-explained" },
  output: { label: "Output", panel: "pg-output" },
  compare: { label: "Compare", panel: "pg-compare" },
  tests: { label: "Tests", panel: "pg-tests" },
};

const THEME = "gpuc.theme";

export type Pane = "reader" | "code" | "results";

const switches = () => byId("pg-switch").querySelectorAll("button");

/** A narrow window has room for one pane. A wide one shows them all, whatever this says. */
export function showPane(pane: Pane): void {
  byId("pg-main").dataset.pane = pane;
  for (const each of switches()) each.setAttribute("aria-pressed", String(each.dataset.pane === pane));
}

export function notify(text: string): void {
  const notice = byId("pg-notice");
  fill(
    notice,
    h("p", {}, text),
    button("Dismiss", () => fill(notice)),
  );
}

function startTabs(session: Session): void {
  const tabs = VIEWS.map((view) =>
    h(
      "button",
      {
        type: "button",
        id: `pg-tab-${view}`,
        role: "tab",
        "aria-controls": "pg-panel",
        onclick: () => session.update({ view }),
      },
      TABS[view].label,
    ),
  );
  const list = byId("pg-tabs");
  fill(list, ...tabs);
  list.onkeydown = (event) => {
    const at = VIEWS.indexOf(session.project.view);
    const targets: Partial<Record<string, number>> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 };
    const tab = tabs.at((targets[event.key] ?? NaN) % tabs.length);
    if (targets[event.key] === undefined || !tab) return;
    event.preventDefault();
    tab.focus();
    tab.click();
  };
  session.listen(({ has }) => {
    if (!has("view")) return;
    const { view } = session.project;
    for (const [at, tab] of tabs.entries()) {
      tab.setAttribute("aria-selected", String(VIEWS[at] === view));
      tab.tabIndex = VIEWS[at] === view ? 0 : -1;
    }
    for (const { panel } of Object.values(TABS)) byId(panel).hidden = panel !== TABS[view].panel;
    byId("pg-panel").setAttribute("aria-labelledby", `pg-tab-${view}`);
  });
}

/** The bar sets the width of the pane before it, as a share of the window. */
function startSplit(bar: HTMLElement, pane: HTMLElement): void {
  const share = () => Math.round((100 * pane.offsetWidth) / innerWidth);
  const resize = (percent: number) => pane.style.setProperty("--width", `${Math.min(Math.max(percent, 15), 70)}vw`);
  Object.assign(bar, { role: "separator", tabIndex: 0, ariaOrientation: "vertical" });
  new ResizeObserver(() => (bar.ariaValueNow = String(share()))).observe(pane);
  bar.onpointerdown = (event) => {
    event.preventDefault();
    bar.setPointerCapture(event.pointerId);
  };
  bar.onpointermove = (event) => {
    if (bar.hasPointerCapture(event.pointerId))
      resize((100 * (event.clientX - pane.getBoundingClientRect().left)) / innerWidth);
  };
  bar.onkeydown = ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") resize(share() + (key === "ArrowLeft" ? -2 : 2));
  };
}

function startTheme(): void {
  const { style } = document.documentElement;
  const isDark = () =>
    style.colorScheme === "dark" || (style.colorScheme === "" && matchMedia("(prefers-color-scheme: dark)").matches);
  byId("pg-theme").onclick = () => {
    style.colorScheme = isDark() ? "light" : "dark";
    try {
      localStorage.setItem(THEME, style.colorScheme);
    } catch {
      // The choice then lasts until a reload.
    }
  };
  try {
    style.colorScheme = localStorage.getItem(THEME) ?? "";
  } catch {
    // The system's theme serves.
  }
}

export function startLayout(session: Session): void {
  startTabs(session);
  startSplit(byId("pg-reader-split"), byId("pg-reader"));
  startSplit(byId("pg-code-split"), byId("pg-code"));
  startTheme();
  // A message is about the shader that was open.
  session.listen(({ opened }) => opened && fill(byId("pg-notice")));
  for (const each of switches()) each.onclick = () => showPane(each.dataset.pane as Pane);
  showPane("code");
}
