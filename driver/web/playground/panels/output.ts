// The Output view: what `gpuc run` leaves in the buffers, or a fragment shader's picture.

import type { RunResult } from "../../engine/api.ts";
import type { App } from "../app.ts";
import { run } from "../compiler/commands.ts";
import { Latest } from "../compiler/compiler.ts";
import { button, byId, fill, h, prose } from "../dom.ts";
import { busy, terminal, verdict } from "./report.ts";

/** This is how gpuc refuses a shader that has no fault, but is of a kind that it does not run. */
const NOT_RUN = /`[^`\n]+` (is .*, and gpuc runs only|makes ray queries, and gpuc) .*/;

export function startOutput({ session, analysis, patient }: App): void {
  const status = h("div", { role: "status", className: "pg-overlay" });
  const body = h("div");
  fill(byId("pg-output"), body, status);
  const latest = new Latest();
  /** A run waits until its view is chosen. */
  let isDue = false;
  let pictureUrl = "";

  function show({ status: exit, stdout, stderr, files }: RunResult): void {
    URL.revokeObjectURL(pictureUrl);
    const png = files["picture.png"] as Uint8Array<ArrayBuffer> | undefined;
    pictureUrl = png ? URL.createObjectURL(new Blob([png], { type: "image/png" })) : "";
    const isEmpty = exit === 0 && !png && stdout === "";
    fill(status);
    const reason = NOT_RUN.exec(stderr)?.[0];
    if (reason !== undefined) {
      const rest = h("p", {}, ...prose(`${reason}. Lanes and Stages still show its structure.`));
      return fill(body, verdict("unsure", "This shader is not run."), rest);
    }
    fill(
      body,
      exit !== 0 && verdict("bad", "The run failed."),
      png && h("img", { src: pictureUrl, className: "pg-picture", alt: "The picture that the fragment shader draws" }),
      terminal(stderr),
      terminal(stdout),
      isEmpty && h("p", { className: "pg-soft" }, "The shader ran, and has no buffer or output to show."),
    );
  }

  function fail(reason: string): void {
    fill(status);
    fill(body, verdict("bad", reason), button("Run again", start));
  }

  function start(): void {
    isDue = false;
    const stop = () => {
      latest.cancel();
      fail("The run was stopped.");
    };
    fill(status, busy("Running…", stop));
    latest.start(async (signal) => show(await patient.run(run(analysis.subject), signal)), fail);
  }

  function follow(): void {
    if (session.project.view === "output") {
      if (isDue) start();
    } else if (status.hasChildNodes()) {
      // A long run that nobody looks at would hold up a comparison or a test.
      latest.cancel();
      fill(status);
      isDue = true;
    }
  }

  analysis.listen({
    outdated(opened) {
      isDue = false;
      latest.cancel();
      fill(status);
      if (opened || session.project.view !== "output")
        fill(body, h("p", { className: "pg-soft" }, "There is no output yet."));
    },
    reflected() {
      isDue = true;
      follow();
    },
  });
  session.listen(({ has }) => has("view") && follow());
}
