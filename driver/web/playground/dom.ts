// The page is made of elements, never of HTML text, so what a link holds cannot become markup.

type Child = Node | string | false | undefined;

/** Makes an element. A `data-`, `aria-` or `role` key is an attribute, and any other a property. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  fields: Partial<HTMLElementTagNameMap[Tag]> & Record<`aria-${string}` | `data-${string}`, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(fields)) {
    if (name === "role" || name.includes("-")) element.setAttribute(name, value as string);
    else Object.assign(element, { [name]: value as unknown });
  }
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return h("button", { type: "button", className, onclick }, label);
}

/** The element of index.html with this id. */
export function byId(id: string): HTMLElement;
export function byId<T extends HTMLElement>(id: string, kind: new () => T): T;
export function byId(id: string, kind: new () => HTMLElement = HTMLElement): HTMLElement {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`index.html has no ${kind.name} #${id}`);
  return element;
}

/** The compiler's prose has its code between backticks. */
export function prose(text: string): Child[] {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 === 1 ? h("code", {}, part) : part));
}

export const plural = (count: number, noun: string) => `${String(count)} ${noun}${count === 1 ? "" : "s"}`;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
