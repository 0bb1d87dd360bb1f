// Plots a field over time.
import { seek, shownTick } from "./app.js";
import { color, h, note, swatch } from "./dom.js";

/** @typedef {import("./values.js").Value} Value */

/** The width and the height of a chart, in its own units. */
export const [WIDTH, HEIGHT] = [600, 100];

/**
 * @param {string} label
 * @param {((fraction: number) => void)} pick It is told how far along the chart was clicked.
 * @param {Element[]} shapes
 */
export function chart(label, pick, shapes) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    pick(Math.min(Math.max((event.clientX - left) / width, 0), 0.9999));
  };
  return h(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label, onclick },
    shapes,
  );
}

/**
 * The labels at the two ends of a chart, and one between them.
 * @param {import("./dom.js").Child[][]} labels
 */
export const ends = (...labels) =>
  h(
    "p",
    { class: "ends" },
    labels.map((label) => h("span", {}, label)),
  );

/**
 * A number or a boolean has one lane, and a vector several.
 * @param {Value} value
 */
function lanes(value) {
  const items = Array.isArray(value) && value.length <= 4 ? value : [value];
  return items.map((item) => (typeof item === "number" || typeof item === "boolean" ? Number(item) : NaN));
}

/**
 * @param {{ tick: number, to: Value }[]} steps Each value and its first tick, in order.
 * @param {number} until
 */
export function plot(steps, until) {
  const values = steps.map(({ to }) => lanes(to));
  const numbers = values.flat().filter(Number.isFinite);
  if (numbers.length === 0) return note("Only numbers, vectors and booleans are plotted.");
  const [least, most] = [Math.min, Math.max].map((choose) => numbers.reduce((a, b) => choose(a, b)));
  const since = steps[0].tick;
  const x = (/** @type {number} */ tick) => Math.round(((tick - since) / Math.max(until - since, 1)) * WIDTH);
  const y = (/** @type {number} */ value) =>
    Math.round(most > least ? HEIGHT * (0.95 - (0.9 * (value - least)) / (most - least)) : HEIGHT / 2);

  const count = values.reduce((longest, value) => Math.max(longest, value.length), 0);
  const lines = Array.from({ length: count }, (_, lane) => {
    // Many changes fall on one point, and are drawn once.
    const strokes = new Set();
    steps.forEach(({ tick }, at) => {
      const [value, next] = [values[at][lane], values[at + 1]?.[lane]];
      const joined = Number.isFinite(next) ? `V${y(next)}` : "";
      if (Number.isFinite(value)) strokes.add(`M${x(tick)} ${y(value)}H${x(steps[at + 1]?.tick ?? until)}${joined}`);
    });
    return h("path", { d: [...strokes].join(""), stroke: color(lane), "stroke-width": 1.5 });
  });
  const cursor = h("line", { x1: x(shownTick()), x2: x(shownTick()), y2: HEIGHT, stroke: "white" });
  const range = `least ${least}, most ${most}`;
  return h(
    "div",
    {},
    chart(`The field over time: ${range}`, (fraction) => seek(since + fraction * (until - since)), [...lines, cursor]),
    ends([since], [range], [until]),
    count > 1 &&
      h(
        "div",
        { class: "legend" },
        lines.map((_, lane) => swatch(lane, "xyzw"[lane])),
      ),
  );
}
