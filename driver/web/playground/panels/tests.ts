// The Tests view: `gpuc test` on the shader's `#[test]` functions, which also grades an exercise.

import type { RunResult } from "../../engine/api.ts";
import type { App } from "../app.ts";
import { GRADER, test } from "../compiler/commands.ts";
import { Latest } from "../compiler/compiler.ts";
import { content } from "../content.ts";
import { button, byId, fill, h, plural } from "../dom.ts";
import { exerciseOf } from "../state/project.ts";
import { busy, terminal, verdict } from "./report.ts";

interface Outcome {
  event: "ok" | "failed" | "ignored";
  name: string;
  message?: string;
  /** What the test printed, and where and at which subgroup sizes it failed. */
  stdout?: string;
}

const WORDS = { ok: ["✓ passed", "pg-good"], failed: ["✗ failed", "pg-bad"], ignored: ["– ignored", "pg-soft"] };

/** Each line of either stream is a test's outcome, a diagnostic, or text from before the options were read. */
function readLines({ stdout, stderr }: RunResult): { outcomes: Outcome[]; diagnostics: string } {
  const outcomes: Outcome[] = [];
  let diagnostics = "";
  for (const line of `${stderr}\n${stdout}`.split("\n").filter((each) => each !== "")) {
    const data = line.startsWith("{")
      ? (JSON.parse(line) as Outcome & { type?: string; rendered?: string })
      : undefined;
    if (data?.type === "test") outcomes.push(data);
    else if (data?.type === undefined) diagnostics += `${data?.rendered ?? line}\n`;
  }
  return { outcomes, diagnostics };
}

function row({ event, name, message, stdout }: Outcome): HTMLElement {
  const [word, className] = WORDS[event];
  const details = stdout !== undefined && h("details", {}, h("summary", {}, "Details"), terminal(stdout));
  return h("li", {}, h("b", { className }, word), " ", h("code", {}, name), terminal(message ?? ""), details);
}

const isCheck = ({ name }: Outcome) => name.startsWith(`${GRADER}::`);

function rows(outcomes: Outcome[], exercise: string | undefined): HTMLElement[] {
  const list = (some: Outcome[]) => h("ul", { className: "pg-outcomes" }, ...some.map(row));
  if (exercise === undefined) return [list(outcomes)];
  const checks = outcomes.filter(isCheck).map((each) => ({ ...each, name: each.name.replace(GRADER, "checks") }));
  const own = outcomes.filter((each) => !isCheck(each));
  const heading = h("p", { className: "pg-soft" }, "These tests are your own, and do not count:");
  return own.length > 0 ? [list(checks), heading, list(own)] : [list(checks)];
}

function nextLesson(id: string): HTMLElement | undefined {
  const next = content.lessons.at(content.lessons.findIndex((lesson) => lesson.id === id) + 1);
  return next && h("p", {}, h("a", { href: `#read=course/${next.id}` }, `Go on to “${next.title}”`));
}

/** It returns the function that runs the tests. `onPassed` hears of each exercise that passes. */
export function startTests({ session, patient }: App, onPassed: (lesson: string) => void): () => void {
  const report = h("div", { role: "status" });
  const run = button("", start);
  const checks = h("details");
  fill(byId("pg-tests"), h("p", {}, run), report, checks);
  const latest = new Latest();

  function invite(): void {
    latest.cancel();
    const text = exerciseOf(session.project)
      ? "The checks try your answer on several inputs, in subgroups of every size."
      : "This runs each function that is marked #[test]. In it, use assert! and assert_eq!.";
    fill(report, h("p", { className: "pg-soft" }, text));
  }

  function show(result: RunResult, exercise: string | undefined): void {
    const { outcomes, diagnostics } = readLines(result);
    const ran = outcomes.filter((each) => each.event !== "ignored" && (exercise === undefined || isCheck(each)));
    const failed = ran.filter(({ event }) => event === "failed").length;
    let summary: (HTMLElement | undefined)[];
    if (failed > 0) {
      summary = [
        verdict(
          "bad",
          `${exercise ? "Not yet: " : ""}${failed} of ${plural(ran.length, exercise ? "check" : "test")} failed.`,
        ),
      ];
    } else if (result.status !== 0 && !outcomes.some(({ event }) => event === "failed")) {
      summary = [verdict("bad", "Nothing could be run.")];
    } else if (exercise === undefined) {
      summary = [
        ran.length > 0
          ? verdict("good", `${plural(ran.length, "test")} passed.`)
          : verdict("unsure", "The shader has no #[test] function."),
      ];
    } else if (ran.length > 0) {
      summary = [verdict("good", "Your answer passes every check."), nextLesson(exercise)];
      onPassed(exercise);
    } else {
      summary = [verdict("unsure", "The checks did not run.")];
    }
    fill(report, ...summary, terminal(diagnostics), ...rows(outcomes, exercise));
  }

  function start(): void {
    const { project } = session;
    fill(report, busy("Running…", invite));
    latest.start(
      async (signal) => show(await patient.run(test(project), signal), exerciseOf(project)),
      (reason) => fill(report, verdict("bad", reason)),
    );
  }

  session.listen(({ opened, has }) => {
    if (has("source", "options")) invite();
    if (!opened) return;
    const exercise = exerciseOf(session.project);
    const text = exercise && (content.checks[`checks/${exercise}.gpu`] as string | undefined);
    run.textContent = exercise ? "Check answer" : "Run tests";
    run.className = exercise ? "" : "pg-primary";
    checks.hidden = !text;
    fill(checks, h("summary", {}, "Read the checks"), terminal(text ?? ""));
  });
  return start;
}
