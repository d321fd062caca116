// What the compiler says of the open project, kept up to date as the visitor types. It comes in two
// parts: the entry points, which the inputs and a run need, and then the data of the views.

import type { RunResult } from "../../engine/api.ts";
import type { Project } from "../state/project.ts";
import type { Session } from "../state/session.ts";
import { type Subject, explain, isCompiled, reflect, reflectWith } from "./commands.ts";
import { type Command, type Compiler, Latest } from "./compiler.ts";
import { type EntryPoint, sizingConstants } from "./inputs.ts";

/** Keys that come faster than this are compiled together. */
const PAUSE_MS = 20;
const AS_DATA = ["--format", "json", "--forget-merges"];

interface Listener {
  /** The project has changed, so what was said of it is out of date. */
  outdated?: (opened: boolean) => void;
  /** `entries` and `subject` are up to date. */
  reflected?: () => void;
  /** This is what `gpuc explain` gave. If the worker failed, the status is 70. */
  explained?: (result: RunResult) => void;
}

const entriesIn = ({ stdout }: RunResult) => (JSON.parse(stdout) as { entry_points: EntryPoint[] }).entry_points;

/** Reflection has the workgroup size of the defaults, so this gives the one that the project's constants lead to. */
async function specialised(
  entry: EntryPoint,
  project: Project,
  run: (command: Command) => Promise<RunResult>,
): Promise<EntryPoint> {
  const constants = sizingConstants(entry, project);
  if (constants.size === 0) return entry;
  const result = await run(reflectWith(project, constants));
  const twin = result.status === 0 ? entriesIn(result).find(({ name }) => name === entry.name) : undefined;
  // `-D` reaches no constant of an inner module, which can still be followed where it is the whole size.
  const named = (size: number, axis: number) => {
    const given = Number(constants.get(entry.workgroup_size_from?.[axis] ?? ""));
    return Number.isInteger(given) && given > 0 ? given : size;
  };
  return { ...entry, workgroup_size: twin?.workgroup_size ?? entry.workgroup_size?.map(named) };
}

export class Analysis {
  /** The entry points of the last text that compiled, so that the inputs stay while it has an error. */
  entries: EntryPoint[] = [];
  readonly #session: Session;
  readonly #compiler: Compiler;
  readonly #latest = new Latest();
  readonly #listeners: Listener[] = [];
  #timer: number | undefined;

  constructor(session: Session, compiler: Compiler) {
    this.#session = session;
    this.#compiler = compiler;
    session.listen(({ opened, has }) => {
      if (opened) this.entries = [];
      if (has("source", "entry", "inputs", "filler", "options", "subgroupSize", "workgroup", "subgroup"))
        this.restart(opened);
    });
  }

  get subject(): Subject {
    const { project } = this.#session;
    return { project, entry: this.entries.find(({ name }) => name === project.entry) ?? this.entries.at(0) };
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  restart(opened = false): void {
    this.#latest.cancel();
    for (const each of this.#listeners) each.outdated?.(opened);
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#start(), PAUSE_MS);
  }

  #start(): void {
    let hasReflected = false;
    const reflected = (entries: EntryPoint[]) => {
      this.entries = entries;
      hasReflected = true;
      for (const each of this.#listeners) each.reflected?.();
    };
    const explained = (result: RunResult) => {
      if (!hasReflected) reflected(this.entries);
      for (const each of this.#listeners) each.explained?.(result);
    };
    const analyse = async (signal: AbortSignal) => {
      const { project } = this.#session;
      const run = (command: Command) => this.#compiler.run(command, signal);
      const reflection = isCompiled(project) ? await run(reflect(project)) : undefined;
      const isKnown = reflection?.status === 0;
      const entries: EntryPoint[] = [];
      for (const entry of isKnown ? entriesIn(reflection) : []) entries.push(await specialised(entry, project, run));
      reflected(isKnown ? entries : this.entries);
      const result = await run(explain(this.subject, AS_DATA));
      // A shader that only the early-exit rule rejects has views but no reflection, so its inputs may
      // have changed unseen. Then the old ones are refused, with no diagnostic.
      const isRefused = result.status !== 0 && !result.stderr.includes("error[");
      if (!isRefused || isKnown || this.entries.length === 0) return explained(result);
      reflected([]);
      explained(await run(explain(this.subject, AS_DATA)));
    };
    this.#latest.start(analyse, (reason) => explained({ status: 70, stdout: "", stderr: reason, files: {} }));
  }
}
