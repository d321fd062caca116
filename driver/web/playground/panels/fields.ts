// The form below the editor: the entry point's inputs, and how it is run. It is made anew only when
// the shader's interface changes, so a field keeps its focus while the views follow what is typed in it.

import type { App } from "../app.ts";
import { PICTURE_SIZE, type Subject, stageOf } from "../compiler/commands.ts";
import { type Input, groupsOf, inputsOf, threadsOf, workgroupOf } from "../compiler/inputs.ts";
import { hasFlag, unknownOptions, withFlag } from "../compiler/options.ts";
import { byId, fill, h } from "../dom.ts";
import { type Project, SUBGROUP_SIZES } from "../state/project.ts";

/** A control, and the function that makes it show a project. */
interface Field {
  element: HTMLElement;
  show: (subject: Subject) => void;
}

const FLAGS = [
  ["-O", "Optimise"],
  ["--unchecked", "Unchecked"],
  ["--fast-math", "Fast maths"],
  ["--checks", "Show the checks for panics"],
];

function labelled(label: string | Node, control: HTMLElement, className = ""): HTMLElement {
  return h("label", { className }, h("span", {}, label), control);
}

function choice(
  label: string,
  options: string[][],
  get: (subject: Subject) => string,
  set: (value: string) => void,
): Field {
  const select = h("select", { name: label }, ...options.map(([value, text]) => h("option", { value }, text ?? value)));
  select.onchange = () => set(select.value);
  return { element: labelled(label, select), show: (subject) => (select.value = get(subject)) };
}

function tick(label: string, get: (subject: Subject) => boolean, set: (isOn: boolean) => void): Field {
  const box = h("input", { type: "checkbox", name: label });
  box.onchange = () => set(box.checked);
  return { element: h("label", { className: "pg-flag" }, box, label), show: (subject) => (box.checked = get(subject)) };
}

function typed(name: string, get: (subject: Subject) => string, set: (value: string) => void) {
  const input = h("input", { name, spellcheck: false, autocomplete: "off", autocapitalize: "off" });
  input.oninput = () => set(input.value);
  const show = (subject: Subject) => {
    if (document.activeElement !== input) input.value = get(subject);
  };
  return { input, show };
}

function count(
  label: string,
  last: (subject: Subject) => number,
  get: (subject: Subject) => number,
  set: (value: number) => void,
): Field {
  const { input, show } = typed(
    label,
    (subject) => String(get(subject)),
    () => {
      if (input.value !== "" && input.checkValidity()) set(input.valueAsNumber);
    },
  );
  Object.assign(input, { type: "number", min: "0", onblur: () => (input.value ||= "0") });
  const element = labelled(label, input);
  return {
    element,
    show(subject) {
      element.hidden = last(subject) < 1;
      input.max = String(last(subject));
      show(subject);
    },
  };
}

/** Where `threads(…)` of this entry point has its numbers. */
function threadsIn(source: string, entry: string): { from: number; to: number } | undefined {
  const matches = [...source.matchAll(/\bthreads\(([^()]{1,80})\)[^{};]{0,400}?\bfn\s+(\w+)/dg)];
  const place = matches.find((match) => match[2] === entry.split("::").at(-1))?.indices?.[1];
  return place && { from: place[0], to: place[1] };
}

class Form {
  readonly #app: App;

  constructor(app: App) {
    this.#app = app;
  }

  /** The rows of fields, by the id of the element that holds them. */
  rows(subject: Subject, inputs: Input[]): Record<string, Field[][]> {
    return {
      "pg-inputs": [this.#run(subject), inputs.map((input) => this.#input(input))],
      "pg-options": [this.#options()],
    };
  }

  #update = (fields: Partial<Project>) => this.#app.session.update(fields);

  #value(key: string) {
    return typed(
      key,
      ({ project }) => project.inputs[key] ?? "",
      (value) => {
        const inputs = { ...this.#app.session.project.inputs, [key]: value };
        if (value.trim() === "") delete inputs[key];
        this.#update({ inputs });
      },
    );
  }

  #input({ key, name, type }: Input): Field {
    const { input, show } = this.#value(key);
    const label = h("span", {}, h("code", {}, name), " ", h("code", { className: "pg-soft" }, type));
    const filling = ({ entry, project }: Subject) => entry && inputsOf(entry, project).find((each) => each.key === key);
    // An empty field offers what it holds, so that one number can be changed without typing the rest.
    input.onfocus = () => (input.value ||= filling(this.#app.analysis.subject)?.filling ?? "");
    input.onblur = () => (input.value = this.#app.session.project.inputs[key] ?? "");
    return {
      element: labelled(label, input, "pg-wide"),
      show(subject) {
        const { filling: value, hint } = filling(subject) ?? {};
        input.placeholder = value && hint ? `${value} (${hint})` : (value ?? hint ?? "");
        show(subject);
      },
    };
  }

  #setting(label: string, key: string, placeholder: string): Field {
    const { input, show } = this.#value(key);
    input.placeholder = placeholder;
    return { element: labelled(label, input), show };
  }

  /** The size stands in the source, so this field edits that. */
  #workgroupSize(entry: string): Field {
    const { view } = this.#app.editor;
    const place = () => threadsIn(view.state.doc.toString(), entry);
    const { input, show } = typed(
      "threads",
      () => view.state.sliceDoc(place()?.from ?? 0, place()?.to ?? 0),
      (insert) => {
        const range = place();
        if (range && /^[\w, ]+$/.test(insert)) view.dispatch({ changes: { ...range, insert } });
      },
    );
    return { element: labelled("Workgroup size", input), show };
  }

  #run(subject: Subject): Field[] {
    const { entries } = this.#app.analysis;
    const { entry, project } = subject;
    const stage = stageOf(subject);
    const sizes = SUBGROUP_SIZES.map((size) => [String(size)]);
    const names = entries.map(({ name }) => [name]);
    const lastSubgroup = ({ entry, project }: Subject) =>
      entry?.workgroup_size ? Math.ceil(threadsOf(entry) / project.subgroupSize) - 1 : 1_000_000;
    const fields = [
      names.length > 1 &&
        choice(
          "Entry point",
          names,
          (now) => now.entry?.name ?? "",
          (name) => this.#update({ entry: name, step: 0 }),
        ),
      choice(
        "Subgroup size",
        sizes,
        (now) => String(now.project.subgroupSize),
        (size) => this.#update({ subgroupSize: Number(size) }),
      ),
      entry && stage === "compute" && threadsIn(project.source, entry.name) && this.#workgroupSize(entry.name),
      stage === "compute" && this.#setting("Workgroups", "--groups", "1"),
      stage === "vertex" && this.#setting("Vertices", "--vertices", "a subgroup"),
      stage === "fragment" && this.#setting("Picture size", "--size", PICTURE_SIZE),
      entry &&
        stage === "compute" &&
        count(
          "Follow workgroup",
          (now) => groupsOf(now.project) - 1,
          (now) => workgroupOf(now.project),
          (workgroup) => this.#update({ workgroup }),
        ),
      stage !== "fragment" &&
        count(
          "Follow subgroup",
          lastSubgroup,
          (now) => Math.min(now.project.subgroup, lastSubgroup(now)),
          (subgroup) => this.#update({ subgroup }),
        ),
    ];
    return fields.filter((field) => typeof field === "object");
  }

  #options(): Field[] {
    const flags = FLAGS.map(([flag, label]) =>
      tick(
        label,
        ({ project }) => hasFlag(project.options, flag),
        (isOn) => {
          this.#update({ options: withFlag(this.#app.session.project.options, flag, isOn) });
        },
      ),
    );
    const zeros = tick(
      "Empty inputs hold zeros",
      ({ project }) => project.filler === "zeros",
      (isOn) => {
        this.#update({ filler: isOn ? "zeros" : "numbers" });
      },
    );
    const { input, show } = typed(
      "options",
      ({ project }) => project.options,
      (options) => this.#update({ options }),
    );
    input.placeholder = "such as --reconvergence portable";
    const warning = h("p", { role: "status", className: "pg-bad pg-wide" });
    const warn = ({ project }: Subject) => {
      const unknown = unknownOptions(project.options);
      warning.textContent =
        unknown.length > 0 ? `The playground does not take ${unknown.join(", ")}. Help lists its options.` : "";
    };
    return [
      ...flags,
      zeros,
      { element: labelled("Options", input, "pg-wide"), show },
      { element: warning, show: warn },
    ];
  }
}

/** Without reflection, as for GLSL, the form has the inputs that the project already gives. */
function inputsFor({ entry, project }: Subject, known: Input[]): Input[] {
  if (entry) return inputsOf(entry, project);
  const keys = new Set([...known.map(({ key }) => key), ...Object.keys(project.inputs)]);
  return [...keys]
    .filter((key) => key.includes(" ") || key === "--push")
    .map((key) => ({ key, name: key.slice(2), type: "" }));
}

export function startFields(app: App): void {
  const { analysis } = app;
  const form = new Form(app);
  let inputs: Input[] = [];
  let fields: Field[] = [];
  let shape = "";

  function show(): void {
    const { subject } = analysis;
    inputs = inputsFor(subject, inputs);
    const names = analysis.entries.map(({ name }) => name);
    const wanted = JSON.stringify([
      names,
      subject.entry?.name,
      stageOf(subject),
      inputs.map(({ key, name, type }) => [key, name, type]),
    ]);
    if (wanted !== shape) {
      shape = wanted;
      const container = byId("pg-fields");
      const focused = container.querySelector<HTMLInputElement>(":focus")?.name;
      const rows = form.rows(subject, inputs);
      fields = Object.values(rows).flat(2);
      for (const [id, part] of Object.entries(rows)) {
        fill(byId(id), ...part.map((row) => row.length > 0 && h("div", {}, ...row.map(({ element }) => element))));
      }
      for (const field of fields) field.show(subject);
      [...container.querySelectorAll<HTMLInputElement>("[name]")].find(({ name }) => name === focused)?.focus();
    }
    for (const field of fields) field.show(subject);
    const entry = subject.entry ? `${subject.entry.name}, ` : "";
    byId("pg-inputs-summary").textContent = `${entry}${subject.project.subgroupSize} lanes a subgroup`;
    byId("pg-options-summary").textContent = subject.project.options.slice(0, 80);
  }

  analysis.listen({
    outdated(opened) {
      if (opened) [inputs, shape] = [[], ""];
      show();
    },
    reflected: show,
  });
}
