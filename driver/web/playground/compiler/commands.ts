// A project as the command lines of gpuc. Everything that the playground shows is one's output.

import type { Files } from "../../engine/api.ts";
import { checksOf } from "../content.ts";
import { type Project, exerciseOf, languageOf } from "../state/project.ts";
import type { Command } from "./compiler.ts";
import { type EntryPoint, inputsOf, threadsOf, valueOf, workgroupOf } from "./inputs.ts";
import { type CommandName, hasFlag, optionsFor, withFlag } from "./options.ts";

/** A project, with the entry point that it chooses if the compiler has told of one. */
export interface Subject {
  project: Project;
  entry?: EntryPoint;
}

export const PICTURE_SIZE = "160x160";

const GLSL_EXTENSIONS: Partial<Record<string, string>> = {
  vertex: "vert",
  fragment: "frag",
  geometry: "geom",
  tessellation_control: "tesc",
  tessellation_evaluation: "tese",
  task: "task",
  mesh: "mesh",
  ray_generation: "rgen",
  intersection: "rint",
  any_hit: "rahit",
  closest_hit: "rchit",
  miss: "rmiss",
  callable: "rcall",
};

export function stageOf({ project, entry }: Subject): string {
  if (project.file.endsWith(".frag")) return "fragment";
  return entry?.stage ?? (project.file.endsWith(".vert") ? "vertex" : "compute");
}

export const glslFileOf = (subject: Subject) => `original.${GLSL_EXTENSIONS[stageOf(subject)] ?? "comp"}`;

function command(name: CommandName, project: Project, args: string[], more: Files = {}): Command {
  return {
    args: [name, project.file, ...args, ...optionsFor(name, project.options)],
    files: { ...checksOf(project), ...more, [project.file]: project.source },
  };
}

function entryArguments({ project, entry }: Subject): string[] {
  const name = entry?.name ?? project.entry;
  return name === "" ? [] : [`--entry=${name}`];
}

/** A value whose input has gone from the shader is kept in the project, but not passed. */
function inputArguments(subject: Subject): string[] {
  const { project, entry } = subject;
  const values = entry
    ? inputsOf(entry, project).map((input) => [input.key, valueOf(input, project)])
    : Object.entries(project.inputs).filter(([key]) => key.includes(" ") || key === "--push");
  const stage = stageOf(subject);
  if (stage === "compute") values.push(["--groups", project.inputs["--groups"] ?? ""]);
  if (stage === "vertex") values.push(["--vertices", project.inputs["--vertices"] ?? String(project.subgroupSize)]);
  const given = values.filter(([, value]) => value.trim() !== "");
  const args = given.map(([key, value]) => `${key.replace(" ", "=")}=${value}`);
  return [...entryArguments(subject), ...args];
}

/** The optimiser changes no interface, so it is not loaded for this. */
export const reflect = (project: Project) =>
  command("build", { ...project, options: withFlag(project.options, "-O", false) }, ["--emit", "reflect", "-o", "-"]);

/** Reflects the shader as if these were the defaults of its constants, which are by name. */
export function reflectWith(project: Project, constants: Map<string, string>): Command {
  const { args, files } = reflect(project);
  return { args: [...args, ...[...constants].flatMap(([name, value]) => ["-D", `${name}=${value}`])], files };
}

export const build = (project: Project, emit: string, output: string) =>
  command("build", project, ["--emit", emit, "-o", output]);

/** `output` are the arguments that say what to write. */
export function explain(subject: Subject, output: string[]): Command {
  const { project, entry } = subject;
  const args = [...output, ...inputArguments(subject), `--subgroup-size=${project.subgroupSize}`];
  const perWorkgroup = entry?.workgroup_size ? Math.ceil(threadsOf(entry) / project.subgroupSize) : 0;
  if (stageOf(subject) === "fragment") {
    // The pixels fill one subgroup, and spread over the whole picture.
    const width = 2 ** Math.ceil(Math.log2(project.subgroupSize) / 2);
    args.push(`--size=${width}x${project.subgroupSize / width}`);
  } else if (perWorkgroup > 0) {
    args.push(`--subgroup=${workgroupOf(project) * perWorkgroup + Math.min(project.subgroup, perWorkgroup - 1)}`);
  } else {
    args.push(`--subgroup=${project.subgroup}`);
  }
  return command("explain", project, args);
}

export function run(subject: Subject): Command {
  const { project } = subject;
  const size = project.inputs["--size"] ?? PICTURE_SIZE;
  const picture = stageOf(subject) === "fragment" ? [`--size=${size}`, "--image", "picture.png"] : [];
  const lanes = hasFlag(project.options, "--subgroup-size") ? [] : [`--subgroup-size=${project.subgroupSize}`];
  return command("run", project, [...inputArguments(subject), ...lanes, ...picture]);
}

export function compare(subject: Subject): Command {
  const original = glslFileOf(subject);
  const file = subject.project.file === original ? `other_${original}` : original;
  return command("compare", subject.project, [file, ...entryArguments(subject)], { [file]: subject.project.glsl });
}

/** The module that holds an exercise's checks as it is graded. */
export const GRADER = "exercise_checks";

/**
 * The checks are named here, whatever has become of the lines that name them in the exercise. The
 * constant takes any attribute that the text ends with. There are no options, as one such as
 * `--allow data_race` would let a wrong answer pass.
 */
function graded(project: Project, exercise: string): Project {
  const declaration = /#\[cfg\(test\)\]\s*#\[path = "\.\.\/checks\/[\w.-]+"\]\s*mod checks;/;
  const answer = project.source.replace(declaration, (text) => text.replace(/./g, ""));
  const source = `${answer}\nconst _: () = ();\n#[path = "../checks/${exercise}.gpu"]\nmod ${GRADER};\n`;
  return { ...project, source, options: "" };
}

export function test(project: Project): Command {
  const exercise = exerciseOf(project);
  return command("test", exercise ? graded(project, exercise) : project, ["--message-format", "json"]);
}

/** gpuc compiles only its own language; it takes the others just to run and explain them. */
export const isCompiled = (project: Project) => languageOf(project.file) === "gpu";
