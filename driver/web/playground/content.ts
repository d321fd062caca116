// What the site's build reads from the repository: examples, lessons and their checks.

import { type Project, baseName } from "./state/project.ts";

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
  blankGlsl: Project;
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

/** The files that an exercise or a solution names as its module `checks`, with the helpers that this names. */
export function checksOf({ file }: Project): Record<string, string> {
  const own = file.replace(/^(exercises|solutions)\//, "checks/");
  if (own === file || !Object.hasOwn(content.checks, own)) return {};
  const isNeeded = (path: string) => path === own || content.checks[own].includes(`"${baseName(path)}"`);
  return Object.fromEntries(Object.entries(content.checks).filter(([path]) => isNeeded(path)));
}
