// The editor's diagnostics as a list below it, where they and their fixes need no pointer to rest on them.

import { type Diagnostic, forEachDiagnostic, setDiagnosticsEffect } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { button, byId, fill, h, prose } from "../dom.ts";
import type { Editor } from "../editor/editor.ts";

const MOST_SHOWN = 50;

function row(editor: Editor, problem: Diagnostic, from: number, to: number): HTMLElement {
  const { view } = editor;
  const [headline, ...details] = problem.message.split("\n");
  const goThere = () => {
    forEachDiagnostic(view.state, (each, start, end) => each === problem && editor.select(start, end));
  };
  const fixes = (problem.actions ?? []).map((fix) =>
    h(
      "button",
      { type: "button", className: "pg-fix", onclick: () => fix.apply(view, from, to) },
      ...prose(`Fix: ${fix.name}`),
    ),
  );
  return h(
    "li",
    { className: `pg-${problem.severity}` },
    button(`${problem.severity} in line ${view.state.doc.lineAt(from).number}`, goThere, "pg-place"),
    h("b", {}, ...prose(` ${headline} `)),
    ...fixes,
    details.length > 0 && h("p", { className: "pg-soft" }, ...prose(details.join("\n"))),
  );
}

export function showProblems(editor: Editor): void {
  const rows: HTMLElement[] = [];
  forEachDiagnostic(editor.view.state, (problem, from, to) => {
    if (rows.length < MOST_SHOWN) rows.push(row(editor, problem, from, to));
  });
  const list = byId("pg-problems");
  list.hidden = rows.length === 0;
  fill(list, ...rows);
}

export function followProblems(editor: Editor): Extension {
  return EditorView.updateListener.of(({ transactions }) => {
    const effects = transactions.flatMap((transaction) => transaction.effects);
    if (effects.some((effect) => effect.is(setDiagnosticsEffect))) showProblems(editor);
  });
}
