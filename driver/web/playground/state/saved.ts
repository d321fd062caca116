// Saved work, which no link, example or second tab may overwrite.
//
// Each piece of work has a key of its own in the browser's storage, so opening something else
// never touches it. Each write stamps it with a new revision. A tab that finds another revision
// than the one it last saw knows that a second tab has written there, and saves a copy instead.

import { type Project, isRecord, readProject, stored } from "./project.ts";

const WORK = "gpuc.work.";
const PASSED = "gpuc.passed.";
const TAB = "gpuc.tab";

/** Where a piece of work is kept, and the revision that this tab last saw there. */
export interface Slot {
  id: string;
  revision: string;
}

const MARKS = ["link", "copy"] as const;
/** Tells that a project came from a link, or was saved beside another tab's changes. No link holds these. */
export type Mark = (typeof MARKS)[number];

/** A project that is open. It has no slot until it is changed. */
export interface Draft {
  project: Project;
  slot?: Slot;
  marks?: Mark[];
}

export interface Work extends Draft {
  slot: Slot;
  /** When it was saved, in milliseconds since 1970. */
  time: number;
}

export type Store = Pick<Storage, "getItem" | "setItem" | "removeItem" | "key" | "length">;

const WORDS: Record<Mark, string> = { link: "from a link", copy: "copy" };

const readMarks = (data: unknown) => MARKS.filter((mark) => Array.isArray(data) && data.includes(mark));

export const isFromLink = ({ marks = [] }: Draft) => marks.includes("link");

export function nameOf({ project, marks = [] }: Draft, ...more: string[]): string {
  const words = [...marks.map((mark) => WORDS[mark]), ...more];
  return words.length > 0 ? `${project.title} (${words.join(", ")})` : project.title;
}

/** A name for each piece of work, newest first, of which no two are alike. */
export function namesOf(works: Work[]): string[] {
  const counts = new Map<string, number>();
  return works.map((work) => {
    const newer = counts.get(nameOf(work)) ?? 0;
    counts.set(nameOf(work), newer + 1);
    return newer === 0 ? nameOf(work) : nameOf(work, newer === 1 ? "earlier" : `earlier ${newer}`);
  });
}

// `crypto.randomUUID` is missing from a page that is served over plain HTTP.
const randomId = () => crypto.getRandomValues(new BigUint64Array(1)).join("");

/** Data that is damaged, or from a later release, is passed over and left as it is. */
function read<T>(store: () => Store, key: string, convert: (data: Record<string, unknown>) => T): T | undefined {
  try {
    const data: unknown = JSON.parse(store().getItem(key) ?? "null");
    return isRecord(data) ? convert(data) : undefined;
  } catch {
    return undefined;
  }
}

/** The stores are functions because a browser that blocks storage throws when they are named. */
export class Saved {
  readonly #shared: () => Store;
  readonly #ofTab: () => Store;

  constructor(shared: () => Store, ofTab: () => Store) {
    this.#shared = shared;
    this.#ofTab = ofTab;
  }

  /** All saved work, newest first. */
  list(): Work[] {
    const works = this.#idsAfter(WORK).flatMap((id) => this.#load(id) ?? []);
    return works.sort((a, b) => b.time - a.time);
  }

  /** The student's newest answer in this file. What came from a link is someone else's. */
  answer(file: string): Work | undefined {
    return this.list().find((work) => work.project.file === file && !isFromLink(work));
  }

  /** Saves the draft, as a copy in a new slot if another tab wrote to the old one. It throws if there is no room. */
  save({ project, slot, marks = [] }: Draft): Work {
    const isOurs = slot !== undefined && this.#load(slot.id)?.slot.revision === slot.revision;
    const work = {
      project,
      slot: { id: isOurs ? slot.id : randomId(), revision: randomId() },
      marks: slot && !isOurs ? readMarks([...marks, "copy"]) : marks,
      time: Date.now(),
    };
    this.restore(work);
    return work;
  }

  remove(work: Work): void {
    this.#shared().removeItem(WORK + work.slot.id);
  }

  restore({ project, slot, marks, time }: Work): void {
    const data = { revision: slot.revision, time, marks, project: stored(project) };
    this.#shared().setItem(WORK + slot.id, JSON.stringify(data));
  }

  /** What this tab had open before it was reloaded. */
  recall(): Draft | undefined {
    return read(this.#ofTab, TAB, ({ project, slot, marks }) => ({
      project: readProject(project),
      marks: readMarks(marks),
      ...(isRecord(slot) && { slot: { id: String(slot.id), revision: String(slot.revision) } }),
    }));
  }

  /** It throws if there is no room, and then leaves nothing older to be recalled. */
  remember({ project, slot, marks }: Draft): void {
    this.#ofTab().removeItem(TAB);
    this.#ofTab().setItem(TAB, JSON.stringify({ slot, marks, project: stored(project) }));
  }

  /** The ids of the lessons whose exercises have passed their checks. */
  passed(): Set<string> {
    return new Set(this.#idsAfter(PASSED));
  }

  markPassed(lesson: string): void {
    this.#shared().setItem(PASSED + lesson, JSON.stringify({ time: Date.now() }));
  }

  #load(id: string): Work | undefined {
    return read(this.#shared, WORK + id, ({ project, revision, marks, time }) => ({
      project: readProject(project),
      marks: readMarks(marks),
      slot: { id, revision: String(revision) },
      time: Number(time),
    }));
  }

  #idsAfter(prefix: string): string[] {
    try {
      const store = this.#shared();
      const keys = Array.from({ length: store.length }, (_, at) => store.key(at) ?? "");
      return keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    } catch {
      return [];
    }
  }
}
