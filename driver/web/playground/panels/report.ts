// The pieces from which the results of a command are shown.

import { button, h } from "../dom.ts";

export type Verdict = "good" | "bad" | "unsure";

export const verdict = (kind: Verdict, text: string) => h("p", { className: `pg-verdict pg-${kind}` }, text);

const MOST_LINES = 2000;
const MOST_CHARACTERS = 200_000;

function lineOf(text: string): HTMLElement {
  const tint = text.startsWith("error") ? "pg-bad" : text.startsWith("warning") ? "pg-unsure" : "";
  // A quoted line of source, or a row of a table, must keep its columns. Any other line may wrap.
  return h("span", { className: / [|<>]( |$)/.test(text) ? "pg-columns" : tint }, `${text}\n`);
}

/** What gpuc printed. */
export function terminal(text: string): HTMLElement | false {
  if (text.trim() === "") return false;
  const lines = text.slice(0, MOST_CHARACTERS).trimEnd().split("\n");
  const isCut = lines.length > MOST_LINES || text.length > MOST_CHARACTERS;
  const shown = lines.slice(0, MOST_LINES).map(lineOf);
  return h("pre", { className: "pg-terminal", tabIndex: 0 }, ...shown, isCut && "… (the rest is too long to show)");
}

export const busy = (text: string, stop: () => void) =>
  h("p", { className: "pg-busy" }, h("span", {}, text), button("Stop", stop));
