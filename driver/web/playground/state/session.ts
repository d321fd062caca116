// The project that this tab has open. Every part of the page changes it here, and hears here of
// the changes that others make.

import type { Project } from "./project.ts";
import type { Draft, Saved } from "./saved.ts";

/** These say where the visitor looks. Changing them is no work that needs saving. */
const OUTLOOK = new Set<string>(["view", "step", "page"] satisfies (keyof Project)[]);

/** `copied` is a save that left another tab's changes alone. */
export type Saving = "unchanged" | "saved" | "copied" | "failed";

export interface Change {
  /** Whether another project has taken the old one's place. */
  opened: boolean;
  has: (...fields: (keyof Project)[]) => boolean;
}

export class Session {
  saving: Saving = "unchanged";
  #draft: Draft;
  readonly #saved: Saved;
  readonly #mayDiscard: () => boolean;
  readonly #listeners: ((change: Change) => void)[] = [];

  /** `mayDiscard` asks the visitor whether to give up changes that could not be saved. */
  constructor(saved: Saved, draft: Draft, mayDiscard: () => boolean) {
    this.#mayDiscard = mayDiscard;
    this.#saved = saved;
    this.#draft = draft;
  }

  get draft(): Draft {
    return this.#draft;
  }

  get project(): Project {
    return this.#draft.project;
  }

  listen(listener: (change: Change) => void): void {
    this.#listeners.push(listener);
  }

  /** It returns false if the visitor chose to keep the project that was open. */
  open(draft: Draft): boolean {
    if (this.saving === "failed") this.#save();
    if (this.saving === "failed" && !this.#mayDiscard()) return false;
    this.#draft = draft;
    this.saving = draft.slot ? "saved" : "unchanged";
    this.#announce({ opened: true, has: () => true });
    return true;
  }

  /** The project's saved copy is gone, so the next change makes a new one. */
  forgetSlot(): void {
    this.#draft = { ...this.#draft, slot: undefined };
    this.saving = "unchanged";
    this.#announce({ opened: false, has: () => false });
  }

  update(fields: Partial<Project>): void {
    const changed = (Object.keys(fields) as (keyof Project)[]).filter((name) => fields[name] !== this.project[name]);
    if (changed.length === 0) return;
    this.#draft = { ...this.#draft, project: { ...this.project, ...fields } };
    if (this.saving === "copied") this.saving = "saved";
    if (changed.some((name) => !OUTLOOK.has(name))) this.#save();
    this.#announce({ opened: false, has: (...names) => names.some((name) => changed.includes(name)) });
  }

  #save(): void {
    const before = this.#draft.slot;
    try {
      const { slot, marks } = this.#saved.save(this.#draft);
      this.#draft = { ...this.#draft, slot, marks };
      this.saving = before && before.id !== slot.id ? "copied" : "saved";
    } catch {
      this.saving = "failed";
    }
  }

  #announce(change: Change): void {
    try {
      this.#saved.remember(this.#draft);
    } catch {
      // A reload then opens the newest saved work.
    }
    for (const listener of this.#listeners) listener(change);
  }
}
