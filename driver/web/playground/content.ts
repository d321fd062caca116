// What the site's build reads from the repository: examples, lessons and their checks.

import type { Project } from "./state/project.ts";

export interface Example {
  about: string;
  project: Project;
}

export interface Lesson {
  id: string;
  title: string;
  /** The text that the student starts from. A primer may have none. */
  exercise?: Project;
}

export interface Content {
  welcome: Project;
  blank: Project;
  examples: Example[];
  lessons: Lesson[];
  /** The names of the pages, which are their paths from `docs` without `.md`. */
  pages: string[];
  /** The files that grade the exercises, by their paths from `examples/lessons`. */
  checks: Record<string, string>;
}

/** A page of the course or the manual, which is fetched as `pages/NAME.json` when it is opened. */
export interface Page {
  title: string;
  html: string;
  /** What a button of the page opens, by its `data-project`. */
  projects: Project[];
  /** The place in `projects` of the shader that the page is about, if it has one. */
  shader?: number;
}

/** The bundler puts the value here. */
declare const GPUC_CONTENT: Content;

export const content = GPUC_CONTENT;
