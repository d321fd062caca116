// The few ways in which the views make and find elements. Text only ever becomes text nodes.

/**
 * @param {string} kind  a tag and its classes, such as "div.row.file"
 * @param {(Node | string)[]} children
 */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  if (classes.length > 0) made.className = classes.join(" ");
  made.append(...children);
  return made;
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export function all(root, selector) {
  return /** @type {(HTMLElement | SVGElement)[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * @param {string} action  what tests and styles know it by
 * @param {string} text
 * @param {string} title  also its name, if the text is only a sign
 * @param {() => void} act
 */
export function button(action, text, title, act) {
  const made = /** @type {HTMLButtonElement} */ (element("button", text));
  made.type = "button";
  made.dataset.action = action;
  made.title = title;
  if (!/\w/.test(text)) made.ariaLabel = title;
  made.addEventListener("click", act);
  return made;
}

/**
 * Gives a text's parts, with `code` for what stands in backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split("`").map((part, at) => (at % 2 === 1 ? element("code", part) : part));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Gives a class to these elements alone.
 * @param {ParentNode} root
 * @param {string} name
 * @param {Element[]} chosen
 */
export function markOnly(root, name, chosen) {
  for (const old of all(root, `.${name}`)) old.classList.remove(name);
  for (const one of chosen) one.classList.add(name);
}

/**
 * Makes a part that scrolls, by the keyboard too.
 * @param {string} name
 */
export function scroller(name) {
  const made = element("div.scroll");
  made.tabIndex = 0;
  made.role = "group";
  made.ariaLabel = name;
  return made;
}

/** A pane has a title, some tools beside that, and a part that scrolls. */
export class Pane {
  tools = element("span.tools");

  /**
   * @param {string} kind
   * @param {string} title
   */
  constructor(kind, title) {
    this.title = element("span.title", title);
    this.scroll = scroller(title);
    this.root = element(`div.pane.${kind}`, element("div.bar", this.title, this.tools), this.scroll);
  }
}

/**
 * Scrolls a pane, if it must, to show these elements; or the first, if they do not all fit.
 * @param {Element} pane
 * @param {Element[]} chosen
 */
export function reveal(pane, chosen) {
  const MARGIN = 28;
  const places = chosen.map((one) => one.getBoundingClientRect()).filter((at) => at.height > 0);
  if (places.length === 0) return;
  const view = pane.getBoundingClientRect();
  /** @type {(from: "top" | "left", to: "bottom" | "right", size: number, margin: number) => number} */
  const shift = (from, to, size, margin) => {
    let begin = Math.min(...places.map((at) => at[from])) - view[from];
    let end = Math.max(...places.map((at) => at[to])) - view[from];
    if (end - begin > size) [begin, end] = [places[0][from] - view[from], places[0][to] - view[from]];
    if (begin >= Math.min(margin, size - (end - begin)) && end <= size) return 0;
    return end - begin > size ? begin - margin : (begin + end - size) / 2;
  };
  pane.scrollBy(shift("left", "right", pane.clientWidth, 0), shift("top", "bottom", pane.clientHeight, MARGIN));
}

/**
 * Calls `act` whenever an element that is on show has changed its width, and when it first is.
 * @param {Element} watched
 * @param {AbortSignal} signal
 * @param {(isFirst: boolean) => void} act
 */
export function onResize(watched, signal, act) {
  let width = 0;
  const observer = new ResizeObserver(() => {
    const now = watched.getBoundingClientRect().width;
    if (now === 0 || now === width) return;
    const isFirst = width === 0;
    width = now;
    act(isFirst);
  });
  observer.observe(watched);
  signal.addEventListener("abort", () => observer.disconnect());
}
