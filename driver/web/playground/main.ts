// Starts the playground. The parts know each other only through the session, which holds the open
// project, and the analysis, which holds what the compiler says of it.

import type { App } from "./app.ts";
import { Analysis } from "./compiler/analysis.ts";
import { Compiler } from "./compiler/compiler.ts";
import { content } from "./content.ts";
import { byId, messageOf } from "./dom.ts";
import { Editor } from "./editor/editor.ts";
import { LanguageServer } from "./editor/language-server.ts";
import { startCompare } from "./panels/compare.ts";
import { startDialogs } from "./panels/dialogs.ts";
import { startExplained } from "./panels/explained.ts";
import { startFields } from "./panels/fields.ts";
import { notify, showPane, startLayout } from "./panels/layout.ts";
import { startOtherLanguage } from "./panels/other-language.ts";
import { startOutput } from "./panels/output.ts";
import { READ_PREFIX, Reader } from "./panels/reader.ts";
import { startSource } from "./panels/source.ts";
import { startTests } from "./panels/tests.ts";
import { LINK_PREFIX, readLink } from "./state/link.ts";
import { exerciseOf } from "./state/project.ts";
import { Saved } from "./state/saved.ts";
import { Session } from "./state/session.ts";

const QUICK_SECONDS = 15;
const PATIENT_SECONDS = 120;

const saved = new Saved(
  () => localStorage,
  () => sessionStorage,
);
const first = saved.recall() ?? saved.list().at(0) ?? { project: content.welcome };
const session = new Session(saved, first, () => confirm("Your changes could not be saved. Discard them?"));
const quick = new Compiler(QUICK_SECONDS);
const app: App = {
  session,
  saved,
  editor: new Editor(byId("pg-editor"), "Shader source", (source) => session.update({ source })),
  quick,
  analysis: new Analysis(session, quick),
  patient: new Compiler(PATIENT_SECONDS),
};

startLayout(session);
startSource(app, new LanguageServer(quick));
startOtherLanguage(app);
startFields(app);
startExplained(app);
startOutput(app);
startDialogs(app);
const reader = new Reader(app);
const compare = startCompare(app);
const test = startTests(app, (lesson) => {
  try {
    saved.markPassed(lesson);
  } catch {
    notify("This browser will not save your progress: its storage is full or turned off.");
  }
  reader.showProgress();
});

function check(): void {
  session.update({ view: "tests" });
  showPane("results");
  test();
}

byId("pg-check").onclick = check;
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  const { project } = session;
  if (project.view === "compare") compare();
  else if (project.view === "tests" || exerciseOf(project)) check();
  else session.update({ view: "output" });
  showPane("results");
});

async function follow(hash: string): Promise<void> {
  if (hash.startsWith(READ_PREFIX)) return reader.visit(hash.slice(READ_PREFIX.length));
  if (!hash.startsWith(LINK_PREFIX)) return;
  // A reload must show the visitor's later changes, and not the link again.
  history.replaceState(null, "", location.pathname + location.search);
  try {
    session.open({ project: await readLink(hash), marks: ["link"] });
  } catch (error) {
    notify(`This link cannot be opened. ${messageOf(error)}`);
  }
}

const { hash } = location;
byId("pg-no-script").remove();
session.open(first);
void follow(hash);
addEventListener("hashchange", () => {
  if (location.hash === "") session.update({ page: "" });
  else void follow(location.hash);
});
