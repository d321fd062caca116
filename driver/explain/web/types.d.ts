// What a host of the views must know: the data that `gpuc explain FILE --format json` writes, and
// what views.js takes and gives. A host loads views.css too, and gives each view's element a height.
//
//     import { mount } from "./views.js";
//     const lanes = mount(element, JSON.parse(output), { view: "lanes", source: false, onLines });
//     lanes.update(JSON.parse(laterOutput));

/** The lines of all the shader's files are numbered together, from 0. */
export type LineId = number;
/** A block is known by the id of its `OpLabel`, and 0 is no block. */
export type Label = number;

export interface Explanation {
  version: 1;
  path: string;
  /** This is such as "compute shader `main`". In prose, code stands between backticks. */
  title: string;
  status: "valid" | "rejected" | "not structured";
  /** These are the entry point that is explained, and all that the file has. */
  entry: string;
  entries: string[];
  /** This says which lanes are followed, and on what data. */
  run: string;
  files: SourceFile[];
  problems: Problem[];
  /** This says why there is no `view`, if there is none. */
  obstacle: string;
  /** The source is not among these. */
  stages: Stage[];
  /** These are the functions that break a rule of SPIR-V, as they were written. */
  broken: Figure[];
  view: View | null;
  /** Only `--forget-merges` gives this. */
  forgotten: Forgotten | null;
}

export interface SourceFile {
  path: string;
  first: LineId;
  lines: string[];
}

export interface Problem {
  severity: "error" | "warning";
  code: string;
  /** This is as the terminal shows it. */
  text: string;
  line: LineId | null;
}

export interface Row {
  text: string;
  line?: LineId;
  block?: Label;
  /** The row is on an early-exit path. */
  early?: boolean;
}

export interface Stage {
  name: "THIR" | "MIR" | "SPIR-V" | "Mended";
  rows: Row[];
}

export interface Figure {
  function: string;
  /** This is empty if the graph is too large to draw. */
  svg: string;
}

/** A view is a module's structure, and one subgroup's way through it. */
export interface View {
  figures: Figure[];
  outline: Row[];
  blocks: Record<Label, { name: string; function: string }>;
  steps: Step[];
  /** This says why the steps end before the run does, if they do. */
  remark: string;
  variables: Variable[];
  /** The values of variables are known after each of this many steps, from the first. */
  known: number;
}

export interface Step {
  /** This is 0 once the subgroup has ended. */
  block: Label;
  /** This counts the calls that are under way. */
  depth: number;
  /** The step goes on with its block after a call, a barrier or a demotion. */
  resumes: boolean;
  lines: LineId[];
  /** Each lane has a symbol here, as in the terminal's table. */
  lanes: string;
  /** For each lane, this is the block that it runs, waits at or will run. */
  places: Label[];
  operations: Operation[];
  /**
   * These are the variables that differ from the step before, by their place in `variables`. Each
   * has a text for each lane, which is empty where the lane has no such variable.
   */
  values: [variable: number, lanes: string[]][];
}

export interface Operation {
  name: string;
  /** These have a text for each lane, which is empty where there is no value. */
  inputs: string[];
  results: string[];
}

export interface Variable {
  name: string;
  type: string;
  /** This is empty for a variable of the whole module. */
  function: string;
  line: LineId | null;
}

export interface Forgotten {
  view: View;
  verdict: string;
  /** This is "unknown" if no difference was seen in a run that did not end. */
  outcome: "same" | "changed" | "unknown";
  /** These are the subgroup operations that moved or saw other lanes. */
  operations: OperationChange[];
  /** These are the first of the results that changed, of `output_count` in all. */
  outputs: string[];
  output_count: number;
}

export interface OperationChange {
  name: string;
  line: LineId | null;
  /** The first is as written, and the second as rebuilt. */
  sides: { loops: string; runs: number; sightings: { lanes: string; text: string }[] }[];
}

/** A place is a line of a file, counted from 1. The file is named from the shader's folder. */
export interface Place {
  file: string;
  line: number;
}

export interface Options {
  /**
   * "lanes" is the graph, the timeline and the variables; "stages" is THIR, MIR and SPIR-V;
   * "forgotten" is the shader beside its rebuilt twin; "problems" is the diagnostics.
   */
  view: "lanes" | "stages" | "forgotten" | "problems";
  /** If this is false, the view has no pane of source, as the host shows that. */
  source?: boolean;
  /**
   * The view calls this with the lines of the present step, and with those that the reader points at
   * or chooses. The list is empty when there are none any more. Only a "step" or a "choice" that the
   * reader made has `reveal` set, so that a host does not scroll while the reader types.
   */
  onLines?: (places: Place[], cause: "step" | "pointer" | "choice", reveal: boolean) => void;
  /** "lanes" starts at this step, counted from 0, and tells `onStep` of each that the reader goes to. */
  step?: number;
  onStep?: (step: number) => void;
  /** The keys of "lanes" work while the focus is in this, which by default is the view itself. */
  keys?: EventTarget;
}

export interface Mounted {
  /** This shows new data, and keeps the step, the zoom and the scrolling. */
  update(data: Explanation): void;
  /** This lights the counterparts of a line, such as the one with an editor's cursor, or none. */
  showLine(place: Place | null): void;
  /** This empties the element, and stops all timers and listeners. */
  destroy(): void;
}
