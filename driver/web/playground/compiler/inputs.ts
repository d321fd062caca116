// The inputs that an entry point takes, from `--emit reflect`, and a value for each that the visitor
// leaves empty. `explain` would make up numbers and `run` would take zeros, so the playground gives
// both the same.

import { plural } from "../dom.ts";
import type { Project } from "../state/project.ts";

interface Layout {
  type: string;
  size: number;
  members?: Layout[];
  length?: number | null;
  array_stride?: number;
  element?: Layout;
}

/** The part of docs/reflection.md that the playground reads. */
export interface EntryPoint {
  name: string;
  stage: string;
  workgroup_size?: number[];
  workgroup_size_from?: (string | null)[];
  bindings: (Layout & { name: string; set: number; binding: number; descriptor_type: string; count: number | null })[];
  push_constants: (Layout & { name: string })[];
  spec_constants: { name: string; type: string; id: number; default: unknown }[];
  inputs: { name: string; type: string; location?: number }[];
}

export interface Input {
  /** Its key in `Project.inputs`. */
  key: string;
  name: string;
  type: string;
  /** What is passed if the visitor gives nothing. */
  filling?: string;
  /** What the compiler does without a value, or how to read `filling`. */
  hint?: string;
}

/** These are the numbers of `gpuc explain`, so the lanes do what the course says. */
const NUMBERS = [3, 1, 2, 1, 3, 4, 1, 2];
/** An array of descriptors has a field for each of its first few. */
const MOST_DESCRIPTORS = 8;
const MOST_LISTED = 256;
const MOST_ELEMENTS = 1 << 16;
const SCALAR = /^([uif](8|16|32|64)|bf16|f8e4m3|f8e5m2)$/;

const product = (numbers: number[]) => numbers.reduce((a, b) => a * b, 1);

export const threadsOf = (entry: EntryPoint) => product(entry.workgroup_size ?? [1]);

/** The values, by name, that the project gives to the constants from which the workgroup's size follows. */
export function sizingConstants(entry: EntryPoint, { inputs }: Project): Map<string, string> {
  const words = entry.workgroup_size_from?.join(" ").split(/\W+/) ?? [];
  const given = entry.spec_constants.filter(({ name, id }) => words.includes(name) && `--spec ${id}` in inputs);
  return new Map(given.map(({ name, id }) => [name, inputs[`--spec ${id}`].replace(/^\s*\w+:/, "").trim()]));
}

export function groupsOf(project: Project): number {
  return product((project.inputs["--groups"] ?? "1").split(",").map((count) => Number(count) || 1));
}

/** The workgroup to follow, which must be one of the run's. */
export const workgroupOf = (project: Project) => Math.max(Math.min(project.workgroup, groupsOf(project) - 1), 0);

function listOf(scalar: string, count: number): string {
  const scale = /^b?f/.test(scalar) ? 0.25 : 1;
  const numbers = Array.from({ length: count }, (_, at) => scale * NUMBERS[(at + (at >> 3)) % 8]);
  return `${scalar}:${numbers.join(",")}`;
}

/** A slice gets `elements` elements. Only numbers of one type, with no padding, can be counted one by one. */
function fillingOf(layout: Layout, elements: number, filler: Project["filler"]): Pick<Input, "filling" | "hint"> {
  const last = layout.members?.at(-1) ?? layout;
  const bytes = layout.size + (last.length === null ? elements * (last.array_stride ?? 0) : 0);
  const many = (count: number) => (filler === "zeros" ? `zeros:${count}` : `random:${count}:1..5`);
  const { type, size } = layout.element ?? layout;
  if (!SCALAR.test(type) || (layout.array_stride ?? size) !== size) {
    const words = Math.ceil(bytes / 4);
    const length = last.length === null ? elements : layout.length;
    return { filling: many(words), hint: plural(words, "word") + (length ? `, for ${plural(length, "element")}` : "") };
  }
  const count = bytes / size;
  if (filler === "numbers" && count <= MOST_LISTED) return { filling: listOf(type, count) };
  return { filling: size === 4 ? many(count) : `${type}:${many(count)}` };
}

function vertexFilling(type: string, vertices: number): string | undefined {
  const scalar = scalarOf(type);
  if (scalar === undefined || /Mat|\[/.test(type)) return undefined;
  return listOf(scalar, Number(/Vec(\d)/.exec(type)?.[1] ?? 1) * vertices);
}

/** What is passed for an input. Bare numbers are given the input's type, where it has just one. */
export function valueOf({ key, type, filling = "" }: Input, project: Project): string {
  const value = project.inputs[key] ?? filling;
  const scalar = key.startsWith("--spec") ? undefined : scalarOf(type);
  return scalar !== undefined && /^\s*[-\d]/.test(value) ? `${scalar}:${value}` : value;
}

function scalarOf(type: string): string | undefined {
  const name = type.replace(/^\[+|[;\]].*/g, "");
  const vector = /^([UI]?)(Vec|Mat)[234]$/.exec(name);
  return vector ? `${vector[1].toLowerCase() || "f"}32` : SCALAR.exec(name)?.[0];
}

export function inputsOf(entry: EntryPoint, project: Project): Input[] {
  const { filler, subgroupSize } = project;
  const invocations = entry.workgroup_size ? threadsOf(entry) * groupsOf(project) : subgroupSize;
  const elements = Math.min(Math.max(invocations, NUMBERS.length), MOST_ELEMENTS);
  const inputs: Input[] = [];
  for (const each of entry.bindings) {
    const { type, count, descriptor_type: kind } = each;
    for (let at = 0; at < Math.min(count ?? MOST_DESCRIPTORS, MOST_DESCRIPTORS); at++) {
      const index = count === 1 ? "" : `[${at}]`;
      const [name, place] = [each.name + index, `${each.set}:${each.binding}${index}`];
      if (kind === "storage_buffer" || kind === "uniform_buffer") {
        inputs.push({ key: `--buffer ${place}`, name, type, ...fillingOf(each, elements, filler) });
      } else if (kind.includes("image")) {
        inputs.push({ key: `--texture ${place}`, name, type: "image", hint: "such as 2x1:f32:1,0,0,1,0,0,1,1" });
      }
    }
  }
  for (const each of entry.push_constants) {
    inputs.push({ key: "--push", name: each.name, type: each.type, ...fillingOf(each, 0, filler) });
  }
  for (const { name, type, id, default: value } of entry.spec_constants) {
    inputs.push({ key: `--spec ${id}`, name, type, hint: String(value) });
  }
  for (const { name, type, location } of entry.inputs) {
    if (location === undefined) continue;
    const isVertex = entry.stage === "vertex";
    const filling = isVertex && filler === "numbers" ? vertexFilling(type, subgroupSize) : undefined;
    inputs.push({
      key: `--input ${location}`,
      name,
      type,
      filling,
      ...(filling === undefined && { hint: isVertex ? "zeros" : "from 0 to 1 across the pixels" }),
    });
  }
  return inputs;
}
