// The Compare view: GLSL in a second editor, and what `gpuc compare` says of the two shaders.

import type { RunResult } from "../../engine/api.ts";
import type { App } from "../app.ts";
import { compare } from "../compiler/commands.ts";
import { Latest } from "../compiler/compiler.ts";
import { byId, fill, h } from "../dom.ts";
import { Editor } from "../editor/editor.ts";
import { busy, terminal, verdict } from "./report.ts";

function verdictOf({ status, stdout }: RunResult): HTMLElement {
  if (status === 0) return verdict("good", "No difference was found. That is evidence, and not a proof.");
  if (status === 3) return verdict("unsure", "The runs say too little to judge.");
  return verdict("bad", status === 1 && stdout.includes("result:") ? "They differ." : "They could not be compared.");
}

/** It returns the function that starts a comparison. */
export function startCompare({ session, analysis, patient }: App): () => void {
  const report = byId("pg-comparison");
  const editor = new Editor(byId("pg-glsl"), "GLSL to compare with", (glsl) => session.update({ glsl }));
  const latest = new Latest();
  const invite = (text: string) => {
    latest.cancel();
    fill(report, h("p", { className: "pg-soft" }, text));
  };

  function start(): void {
    if (session.project.glsl.trim() === "")
      return invite("Write or paste a GLSL shader above, and then press Compare.");
    fill(
      report,
      busy("Comparing…", () => invite("The comparison was stopped.")),
    );
    latest.start(
      async (signal) => {
        const result = await patient.run(compare(analysis.subject), signal);
        fill(report, verdictOf(result), terminal(result.stderr), terminal(result.stdout));
      },
      (reason) => fill(report, verdict("bad", reason)),
    );
  }

  byId("pg-compare-run").onclick = start;
  session.listen(({ opened, has }) => {
    const { glsl } = session.project;
    if (opened) editor.open(glsl, "glsl");
    else if (has("glsl") && glsl !== editor.view.state.doc.toString()) editor.replace(glsl);
    // A verdict on an earlier text would be a false one.
    if (has("source", "glsl", "entry", "options")) {
      invite("Compare runs both shaders on inputs that it makes up, and looks for a difference.");
    }
  });
  return start;
}
