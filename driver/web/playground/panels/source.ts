// The shader's editor and the bar above it, which says whether the work is saved.

import type { App } from "../app.ts";
import { isCompiled } from "../compiler/commands.ts";
import { checksOf, content } from "../content.ts";
import { byId } from "../dom.ts";
import type { LanguageServer } from "../editor/language-server.ts";
import { exerciseOf, languageOf } from "../state/project.ts";
import { nameOf } from "../state/saved.ts";
import type { Saving } from "../state/session.ts";
import { notify } from "./layout.ts";
import { followProblems, showProblems } from "./problems.ts";

const WORDS: Record<Saving, string> = { unchanged: "", saved: "saved", copied: "saved", failed: "not saved" };

export function startSource({ session, editor }: App, server: LanguageServer): void {
  const original = () => content.lessons.find(({ id }) => id === exerciseOf(session.project))?.exercise;
  let saving: Saving = "unchanged";

  byId("pg-restart").onclick = () => {
    const project = original();
    const wasSaved = session.draft.slot !== undefined;
    if (project && session.open({ project: { ...project, page: session.project.page } }) && wasSaved) {
      notify("Your earlier answer stays in My work.");
    }
  };

  session.listen(({ opened }) => {
    const { project } = session;
    if (opened) {
      const more = isCompiled(project) ? [server.open(project.file, checksOf(project)), followProblems(editor)] : [];
      editor.open(project.source, languageOf(project.file), more);
      showProblems(editor);
      byId("pg-check").hidden = byId("pg-restart").hidden = !original();
    }
    const name = nameOf(session.draft);
    if (byId("pg-title").textContent !== name) {
      byId("pg-title").textContent = name;
      document.title = `${name} · gpuc playground`;
    }
    if (session.saving === saving) return;
    saving = session.saving;
    byId("pg-saving").textContent = WORDS[saving];
    byId("pg-saving").className = saving === "failed" ? "pg-bad" : "pg-soft";
    if (saving === "copied")
      notify("Another tab has changed this shader, so this one is now saved as a copy. Both are in My work.");
    if (saving === "failed")
      notify(
        "This browser will not save your work: its storage is full or turned off. Download the source, or delete something in My work.",
      );
  });

  addEventListener("beforeunload", (event) => {
    if (session.saving === "failed") event.preventDefault();
  });
}
