// The repository's shaders, and the commands that its pages run on them, as projects to open.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { splitOptions, unknownOptions } from "../compiler/options.ts";
import {
  type Project,
  SUBGROUP_SIZES,
  type View,
  baseName,
  isInputKey,
  isShaderFile,
  newProject,
  stemOf,
} from "../state/project.ts";

export const ROOT = path.resolve(import.meta.dirname, "../../../..");

/** Paths are from the repository's root. A checkout on Windows may have changed the line ends. */
export const read = (file: string) => readFileSync(path.join(ROOT, file), "utf8").replaceAll("\r\n", "\n");

/** It is undefined unless the file is a whole shader that the playground can run. */
export function projectOfFile(file: string): Project | undefined {
  const folder = path.posix.basename(path.posix.dirname(file));
  if (!isShaderFile(baseName(file)) || folder === "checks" || !existsSync(path.join(ROOT, file))) return undefined;
  const kind = { exercises: "Exercise", solutions: "Solution" }[folder];
  const twins = ["comp", "frag"].map((extension) => file.replace(/\.gpu$/, `.${extension}`));
  const twin = twins.find((each) => each !== file && existsSync(path.join(ROOT, each)));
  return newProject({
    title: kind
      ? `${kind} ${stemOf(file)
          .replace(/^0-(.*)/, "($1)")
          .replace(/^(\d+)-.*/, "$1")}`
      : baseName(file),
    file: kind ? `${folder}/${baseName(file)}` : baseName(file),
    source: read(file),
    glsl: twin ? read(twin) : "",
  });
}

const VIEW_OF: Partial<Record<string, View>> = {
  build: "stages",
  check: "lanes",
  compare: "compare",
  explain: "lanes",
  run: "output",
  structurize: "forgotten",
  test: "tests",
};

/** These choose a form of output, for which the playground has its views. */
const PASSED_OVER = ["-o", "--emit", "--guess", "--deny-warnings", "--steps"];

function applyOption(project: Project, [name, ...values]: string[]): void {
  const [place, ...rest] = values.join(" ").split("=");
  if (name === "--forget-merges") project.view = "forgotten";
  else if (name === "--entry") project.entry = place;
  else if (name === "--subgroup") project.subgroup = Number(place);
  else if (name === "--subgroup-size" && SUBGROUP_SIZES.includes(Number(place))) project.subgroupSize = Number(place);
  else if (isInputKey(name)) project.inputs[name] = place;
  else if (isInputKey(`${name} ${place}`) && /^[\d:]+$/.test(place))
    project.inputs[`${name} ${place}`] = rest.join("=");
  else if (!PASSED_OVER.includes(name)) project.options = [project.options, name, ...values].join(" ").trim();
}

/** The project that shows what `gpuc COMMAND FILE OPTIONS` prints, if the playground can do that. */
export function projectOfCommand(line: string): Project | undefined {
  const [[program, command, file = "", other], ...options] = splitOptions(line);
  const view = VIEW_OF[command];
  const opened = projectOfFile(file);
  if (program !== "gpuc" || !view || !opened || /[|<>'"@]/.test(line)) return undefined;
  const project: Project = { ...opened, view, inputs: {} };
  if (command === "run") Object.assign(project, { filler: "zeros", subgroupSize: 32 });
  if (command === "compare") {
    if (!/\.(comp|frag|vert)$/.test(other ?? "") || !projectOfFile(other)) return undefined;
    project.glsl = read(other);
  }
  for (const option of options) applyOption(project, option);
  return unknownOptions(project.options).length === 0 ? project : undefined;
}
