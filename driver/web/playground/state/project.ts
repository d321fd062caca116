// Everything that a visitor can set, as one value. Links and saved work both hold it, and must
// open in every later release: a field may be added with a default, and any other change needs
// a new `FORMAT` and a reader for the old one.

export const FORMAT = 1;

/** The most bytes that a project may take as JSON, in a link or from a file. */
export const MOST_BYTES = 1_000_000;

export const MOST_TITLE_LENGTH = 200;

export const VIEWS = ["lanes", "stages", "forgotten", "output", "compare", "tests"] as const;
export type View = (typeof VIEWS)[number];

export const SUBGROUP_SIZES = [4, 8, 16, 32, 64, 128];

export interface Project {
  title: string;
  /** The shader's path. Its extension gives the language, and its folder marks an exercise. */
  file: string;
  source: string;
  /** The text of the second editor. */
  glsl: string;
  /** The entry point, or "" to leave the choice to the compiler. */
  entry: string;
  /** Values by option and place, such as `{"--buffer 0:0": "u32:1,2", "--groups": "4"}`. */
  inputs: Record<string, string>;
  /** What an input holds if `inputs` does not give it. */
  filler: "numbers" | "zeros";
  /** Further options, as they would stand on a command line. */
  options: string;
  subgroupSize: number;
  /** The lanes view follows subgroup `subgroup` of workgroup `workgroup`. */
  workgroup: number;
  subgroup: number;
  view: View;
  step: number;
  /** The page of the course or the manual that is open beside the editor, or "". */
  page: string;
}

const DEFAULTS: Project = {
  title: "Untitled",
  file: "shader.gpu",
  source: "",
  glsl: "",
  entry: "",
  inputs: {},
  filler: "numbers",
  options: "",
  subgroupSize: 8,
  workgroup: 0,
  subgroup: 0,
  view: "lanes",
  step: 0,
  page: "",
};

/** The reason that stored data cannot be opened, as a sentence for the visitor. */
export class Unreadable extends Error {}

const FILE = /^(exercises\/|solutions\/)?\w[\w.-]{0,99}\.(gpu|rs|spvasm|comp|vert|frag)$/;
const INPUT = /^--((buffer|texture|spec|input) [\w:[\]]{1,100}|push|groups|size|vertices)$/;

export const isShaderFile = (file: string) => FILE.test(file);
export const isInputKey = (key: string) => INPUT.test(key);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const isText = (value: unknown) => typeof value === "string";
const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;

const CHECKS: Record<keyof Project, (value: unknown) => boolean> = {
  title: (value) => isText(value) && value.length <= MOST_TITLE_LENGTH,
  file: (value) => isText(value) && isShaderFile(value),
  source: isText,
  glsl: isText,
  entry: isText,
  inputs: (value) =>
    isRecord(value) &&
    Object.keys(value).length <= 200 &&
    Object.entries(value).every(([key, text]) => isInputKey(key) && isText(text)),
  filler: (value) => value === "numbers" || value === "zeros",
  options: isText,
  subgroupSize: (value) => SUBGROUP_SIZES.includes(value as number),
  workgroup: isCount,
  subgroup: isCount,
  view: (value) => VIEWS.includes(value as View),
  step: isCount,
  page: isText,
};

export function newProject(fields: Partial<Project>): Project {
  return { ...DEFAULTS, ...fields };
}

/** The project as plain data with its format's version. */
export function stored(project: Project): Record<string, unknown> {
  return { format: FORMAT, ...project };
}

/** The inverse of `stored`, for data from anywhere. */
export function readProject(data: unknown): Project {
  if (!isRecord(data) || !isCount(data.format) || !isText(data.source)) {
    throw new Unreadable("It holds no shader.");
  }
  if (data.format !== FORMAT) {
    throw new Unreadable("It was made by a later release of the playground.");
  }
  const fields: Record<string, unknown> = {};
  for (const [name, isValid] of Object.entries(CHECKS)) {
    if (!(name in data)) continue;
    if (!isValid(data[name])) throw new Unreadable(`Its “${name}” is not valid.`);
    fields[name] = data[name];
  }
  return newProject(fields);
}

export type Language = "gpu" | "spvasm" | "glsl";

export function languageOf(file: string): Language {
  if (/\.(gpu|rs)$/.test(file)) return "gpu";
  return file.endsWith(".spvasm") ? "spvasm" : "glsl";
}

/** The language that a text is plainly in, if any. */
export function languageOfText(text: string): Language | undefined {
  const code = text.replace(/\/\/.*|\/\*[^]*?(\*\/|$)/g, "");
  if (/^\s*#[ \t]*version[ \t]+\d/.test(code)) return "glsl";
  if (/^\s*OpCapability\s/.test(text.replace(/;.*/g, ""))) return "spvasm";
  return code.includes("#[spirv(") ? "gpu" : undefined;
}

export const baseName = (file: string) => file.slice(file.lastIndexOf("/") + 1);
export const stemOf = (file: string) => baseName(file).replace(/\.\w+$/, "");

/** The id of the lesson whose exercise the project answers, if any. */
export function exerciseOf(project: Project): string | undefined {
  return project.file.startsWith("exercises/") ? stemOf(project.file) : undefined;
}
