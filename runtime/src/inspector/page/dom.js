// Builds the page from nodes and never from markup, so that content's text stays text.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: MouseEvent) => void)>} Attributes */

const SVG_TAGS = new Set(["svg", "path", "rect", "line", "g", "title"]);

/**
 * Makes an element. The only handler that it takes is `onclick`.
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes, ...children) {
  const element = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.onclick = value;
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child || child === 0) element.append(typeof child === "number" ? child.toLocaleString("en") : child);
  }
  return element;
}

/**
 * Gives an element new children. Those that are alike stay, so that a running game takes away neither the focus nor a click.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function show(parent, ...children) {
  update(parent, [...h("div", {}, ...children).childNodes]);
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} wanted
 */
function update(parent, wanted) {
  const present = [...parent.childNodes];
  present.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((node, index) => {
    const old = present[index];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (isElement(old) && isElement(node)) {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      old.onclick = node.onclick;
      update(old, [...node.childNodes]);
    } else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
}

/** @param {Node} node */
const isElement = (node) => node instanceof HTMLElement || node instanceof SVGElement;

/**
 * The page's element with this id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/**
 * A form's field with this name.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export const control = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/**
 * @param {Child} label
 * @param {() => void} onclick
 * @param {boolean} [isCurrent]
 */
export const link = (label, onclick, isCurrent) => h("button", { class: "link", onclick, "aria-current": isCurrent }, label);

/** @param {(Child | Child[])[]} text */
export const note = (...text) => h("p", { class: "dim" }, ...text);

/**
 * @param {string} value
 * @param {string} label
 */
export const option = (value, label = value) => h("option", { value }, label);

/**
 * @param {string[]} heading
 * @param {(Child | Child[])[][]} rows
 */
export function table(heading, rows) {
  const head = h(
    "tr",
    {},
    heading.map((title) => h("th", { scope: "col" }, title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  return rows.length > 0 && h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** How many rows the game sends at a time. */
export const PAGE = 50;

/**
 * Says which rows of a list are shown, with buttons for the others.
 * @param {number} offset
 * @param {number} total
 * @param {(offset: number) => void} turn
 */
export function pager(offset, total, turn) {
  const last = Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
  if (last === 0 && offset === 0) return note(total, " in all");
  /** @type {[string, number][]} */
  const pages = [
    ["First", 0],
    ["Previous", Math.max(0, offset - PAGE)],
    ["Next", Math.min(last, offset + PAGE)],
    ["Last", last],
  ];
  const buttons = pages.map(([label, to]) => h("button", { onclick: () => turn(to), "aria-disabled": to === offset }, label));
  const count = h("span", { class: "dim" }, Math.min(offset + 1, total), " to ", Math.min(offset + PAGE, total), " of ", total);
  return h("p", { class: "bar" }, buttons, count);
}

/**
 * Neighbouring numbers get hues that are far apart. Those five or eight apart have like hues, and differ in lightness.
 * @param {number} index
 */
export const color = (index) =>
  `hsl(${(205 + index * 137.5) % 360} 75% ${[66, 66, 66, 66, 66, 84, 84, 84, 48, 48, 48, 48, 48][index % 13]}%)`;

/**
 * A name in a legend.
 * @param {number} index
 * @param {Child} label
 */
export function swatch(index, label) {
  const square = h(
    "svg",
    { class: "swatch", viewBox: "0 0 1 1", "aria-hidden": true },
    h("rect", { width: 1, height: 1, fill: color(index) }),
  );
  return h("span", {}, square, label);
}
