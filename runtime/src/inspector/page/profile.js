// How long each system takes, and how full each pool has been.
import { ask, game, panel, seek } from "./app.js";
import { color, h, link, note, show, swatch, table } from "./dom.js";
import { chart, ends, HEIGHT, WIDTH } from "./plot.js";

/** @typedef {{ ms: number, tick: number, system: string }} Worst */
/** @typedef {{ tick: number, means: number[], worst: Worst }} Column The last mean is that of all the other systems. */
/** @typedef {{ name: string, peak: number, capacity: number, bytes: number, tick: number | null, line: string | null, is_tight: boolean }} Pool */

/** A running game's figures are asked for once a second. */
function progress() {
  const { last, is_paused, indexed, version } = game.progress;
  return [is_paused ? last : Math.floor(last / 60), indexed, version, game.scene?.fault];
}

const ms = (/** @type {number} */ time) => time.toFixed(3);
const tickLink = (/** @type {number} */ tick) => link(tick, () => seek(tick));

/**
 * A chart of stacked bars, in which a click goes to the worst tick of a column.
 * @param {string} title
 * @param {Column[]} columns
 * @param {(column: Column) => number[]} partsOf
 */
function bars(title, columns, partsOf) {
  const tallest = Math.max(...columns.map((column) => partsOf(column).reduce((a, b) => a + b)), 1e-6);
  const width = WIDTH / columns.length;
  const stacks = columns.map((column, at) => {
    let y = HEIGHT;
    const parts = partsOf(column).map((time, series) => {
      const height = (time / tallest) * HEIGHT;
      return h("rect", { x: at * width, y: (y -= height), width, height, fill: color(series) });
    });
    return h("g", {}, h("title", {}, `Tick ${column.worst.tick} took ${ms(column.worst.ms)} ms`), parts);
  });
  const pick = (/** @type {number} */ fraction) => seek(columns[Math.floor(fraction * columns.length)].worst.tick);
  return [
    h("h3", {}, title),
    chart(title, pick, stacks),
    ends([columns[0].tick], [`up to ${ms(tallest)} ms`], [game.progress.indexed ?? game.progress.last]),
  ];
}

panel("times", progress, async (element) => {
  /** @type {{ systems: { name: string, mean: number, worst: Worst }[], columns: Column[], worst: Worst[] }} */
  const { systems, columns, worst } = await ask("times");
  if (columns.length === 0) return show(element, h("h2", {}, "Systems"), note("No tick has run yet."));
  const series = [...systems.slice(0, columns[0].means.length - 1).map(({ name }) => name), "the rest"];
  show(
    element,
    h("h2", {}, "Systems"),
    game.progress.source === "replay" &&
      note("These are the times of playing the replay here, and not of the run that was recorded."),
    bars("Mean time of a tick", columns, (column) => column.means),
    h(
      "div",
      { class: "legend" },
      series.map((name, at) => swatch(at, name)),
    ),
    bars("Worst ticks", columns, (column) => [column.worst.ms]),
    table(
      ["Tick", "ms", "Slowest system"],
      worst.map((it) => [tickLink(it.tick), ms(it.ms), it.system]),
    ),
    h("h3", {}, "Each system"),
    table(
      ["System", "Mean ms", "Worst ms", "At tick"],
      systems.map((it) => [it.name, ms(it.mean), ms(it.worst.ms), tickLink(it.worst.tick)]),
    ),
  );
});

panel("pools", progress, async (element) => {
  /** @type {Pool[]} */
  const pools = await ask("pools");
  const rows = pools.map(({ name, peak, capacity, bytes, tick, line, is_tight }) => [
    [
      name.replaceAll("`", ""),
      is_tight && h("div", { class: "error" }, "nearly full; set ", h("span", { class: "value" }, line)),
    ],
    h("meter", {
      value: peak,
      max: capacity,
      low: is_tight ? 0 : capacity,
      high: is_tight ? 0 : capacity,
      optimum: 0,
      "aria-label": name,
    }),
    [peak, tick !== null && h("div", { class: "dim" }, "at ", tickLink(tick))],
    capacity,
    Math.ceil(bytes / 1024),
  ]);
  show(element, h("h2", {}, "Pools"), table(["Pool", "Use", "Peak", "Capacity", "KiB"], rows));
});
