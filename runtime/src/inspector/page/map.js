// The world from above.
import { ask, game, go, moment, onRefresh, panel, place, refresh } from "./app.js";
import { byId, color, note, option, show, swatch } from "./dom.js";
import { picked } from "./entities.js";
import { command } from "./timeline.js";

/** @typedef {[x: number, y: number, kind: number, slot: number, generation: number]} Point */
/** @typedef {{ origin: number[], cell_size: number[], size: number[], first: number[], columns: number, stride: number, cells: number[] }} Cells */

/** How near to a point a click must be, in pixels. */
const REACH = 10;

const canvas = byId("map", HTMLCanvasElement);
const [levels, grids] = ["level", "grid"].map((id) => byId(id, HTMLSelectElement));
const plane = byId("plane", HTMLInputElement);

/** The point in the middle, and the pixels to a unit. It is `null` until it has been fitted to the world. */
let camera = /** @type {{ x: number, y: number, zoom: number } | null} */ (null);
let shown = { level: "", points: /** @type {Point[]} */ ([]), grid: /** @type {Cells | null} */ (null) };

/** Y goes up the screen, and Z down it. */
const up = () => (plane.checked ? 1 : -1);
const gridId = () => place.grid ?? game.scene?.grids[0] ?? "";

/**
 * @param {number} x
 * @param {number} y
 */
function toScreen(x, y) {
  if (!camera) return [0, 0];
  return [canvas.clientWidth / 2 + (x - camera.x) * camera.zoom, canvas.clientHeight / 2 + up() * (y - camera.y) * camera.zoom];
}

/**
 * @param {number} left
 * @param {number} top
 */
function toWorld(left, top) {
  if (!camera) return [0, 0];
  const [across, down] = [left - canvas.clientWidth / 2, top - canvas.clientHeight / 2];
  return [camera.x + across / camera.zoom, camera.y + (up() * down) / camera.zoom];
}

/** The bounds of what is in view. */
function view() {
  if (!camera || shown.level !== game.scene?.level) return null;
  const [across, down] = [canvas.clientWidth / 2 / camera.zoom, canvas.clientHeight / 2 / camera.zoom];
  return [camera.x - across, camera.y - down, camera.x + across, camera.y + down];
}

/**
 * @param {number[]} bounds
 * @param {Cells | null} grid
 */
function fit([left, bottom, right, top], grid) {
  if (grid) {
    const [[x, y], [toX, toY]] = [grid.origin, grid.origin.map((start, axis) => start + grid.size[axis] * grid.cell_size[axis])];
    [left, bottom, right, top] = [Math.min(left, x), Math.min(bottom, y), Math.max(right, toX), Math.max(top, toY)];
  }
  const zoom = 0.9 * Math.min(canvas.clientWidth / Math.max(right - left, 1), canvas.clientHeight / Math.max(top - bottom, 1));
  camera = zoom > 0 ? { x: (left + right) / 2, y: (bottom + top) / 2, zoom } : null;
}

panel(
  "legend",
  () => [moment(), view(), gridId(), plane.checked, game.scene?.level],
  async (legend) => {
    const [level, bounds] = [game.scene?.level, view()];
    if (level === undefined) return;
    /** @type {{ grid: Cells | null, entities: { bounds: number[], total: number, points: Point[] } }} */
    const { grid, entities } = await ask("map", { tick: game.tick, view: bounds, grid: gridId(), shows_z: plane.checked });
    // The rarest kinds are drawn last, and so on top.
    const counts = Map.groupBy(entities.points, ([, , kind]) => kind);
    shown = { level, points: [...counts.values()].sort((a, b) => b.length - a.length).flat(), grid };
    const kinds = [...counts.keys()].sort((a, b) => a - b);
    const thinned =
      shown.points.length < entities.total &&
      note(shown.points.length, " of ", entities.total, " are drawn; zoom in for the rest.");
    show(legend, game.schema.kinds.length > 0 && kinds.map((kind) => swatch(kind, game.schema.kinds[kind])), thinned);
    if (!bounds) fit(entities.bounds, grid);
    paint();
  },
);

function paint() {
  const context = canvas.getContext("2d");
  if (!context || !camera) return;
  [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
  context.scale(devicePixelRatio, devicePixelRatio);
  if (shown.grid) paintCells(context, shown.grid, camera.zoom);
  const size = shown.points.length > 5000 ? 2 : shown.points.length > 300 ? 4 : 7;
  for (const [x, y, kind] of shown.points) {
    const [left, top] = toScreen(x, y);
    context.fillStyle = color(kind);
    context.fillRect(left - size / 2, top - size / 2, size, size);
  }
  context.strokeStyle = "white";
  if (picked.position) {
    const [left, top] = toScreen(picked.position[0], picked.position[plane.checked ? 2 : 1]);
    context.strokeRect(left - 7, top - 7, 14, 14);
  }
  // Enter picks what is under this.
  if (canvas.matches(":focus-visible"))
    context.stroke(new Path2D(`M${canvas.clientWidth / 2 - 6} ${canvas.clientHeight / 2}h12m-6-6v12`));
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Cells} grid
 * @param {number} zoom
 */
function paintCells(context, { origin, cell_size, first, columns, stride, cells }, zoom) {
  const [width, height] = cell_size.map((size) => size * stride * zoom);
  const [left, top] = toScreen(origin[0] + first[0] * cell_size[0], origin[1] + first[1] * cell_size[1]);
  cells.forEach((cell, index) => {
    if (cell === 0) return;
    const row = Math.floor(index / columns);
    context.fillStyle = `hsl(${(cell * 67) % 360} 22% ${17 + (cell % 4) * 4}%)`;
    context.fillRect(left + (index % columns) * width, top + (up() > 0 ? row : -row - 1) * height, width + 0.5, height + 0.5);
  });
}

/**
 * Picks the nearest entity, or else the cell.
 * @param {number} left
 * @param {number} top
 */
function pick(left, top) {
  let nearest = { distance: REACH, entity: "" };
  for (const [x, y, , slot, generation] of shown.points) {
    const [across, down] = toScreen(x, y);
    const distance = Math.hypot(across - left, down - top);
    if (distance <= nearest.distance) nearest = { distance, entity: `${slot}v${generation}` };
  }
  const { grid } = shown;
  const cell = grid && toWorld(left, top).map((at, axis) => Math.floor((at - grid.origin[axis]) / grid.cell_size[axis]));
  if (nearest.entity) go({ entity: nearest.entity });
  else if (grid && cell?.every((at, axis) => at >= 0 && at < grid.size[axis]))
    go({ field: { entity: null, path: ["grids", gridId(), ...cell] } });
}

/**
 * Moves the view by some pixels, and zooms about a point on the screen.
 * @param {number[]} by
 * @param {number} factor
 */
function move([across, down], factor = 1, [left, top] = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
  if (!camera) return;
  const [x, y] = toWorld(left + across, top + down);
  camera.zoom = Math.min(Math.max(camera.zoom * factor, 1e-6), 1e6);
  const [nowX, nowY] = toWorld(left, top);
  Object.assign(camera, { x: camera.x + x - nowX, y: camera.y + y - nowY });
  paint();
  refresh();
}

let dragged = 0;
canvas.addEventListener("pointerdown", (event) => {
  dragged = 0;
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  move([-event.movementX, -event.movementY]);
});
canvas.addEventListener("click", (event) => dragged < 4 && pick(event.offsetX, event.offsetY));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  move([0, 0], event.deltaY < 0 ? 1.25 : 0.8, [event.offsetX, event.offsetY]);
});
canvas.addEventListener("keydown", (event) => {
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => move([-REACH, 0]),
    ArrowRight: () => move([REACH, 0]),
    ArrowUp: () => move([0, -REACH]),
    ArrowDown: () => move([0, REACH]),
    "+": () => move([0, 0], 1.25),
    "=": () => move([0, 0], 1.25),
    "-": () => move([0, 0], 0.8),
    Enter: () => pick(canvas.clientWidth / 2, canvas.clientHeight / 2),
  };
  const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
  if (action) event.preventDefault();
  action?.();
});
canvas.onfocus = canvas.onblur = paint;
new ResizeObserver(() => move([0, 0])).observe(canvas);

byId("fit", HTMLElement).onclick = plane.onchange = () => {
  camera = null;
  refresh();
};
grids.onchange = () => go({ grid: grids.value });
byId("load", HTMLElement).onclick = () => command("load", { level: levels.value });

let marked = picked.position;
let offered = game.scene?.level;
onRefresh(() => {
  show(
    grids,
    option("", "none"),
    game.scene?.grids.map((id) => option(id)),
  );
  show(
    levels,
    game.schema.levels.map((id) => option(id)),
  );
  grids.value = gridId();
  if (offered !== game.scene?.level) levels.value = game.scene?.level ?? "";
  offered = game.scene?.level;
  byId("level-label", HTMLElement).hidden = game.progress.source !== "live" || Boolean(game.progress.is_networked);
  byId("plane-label", HTMLElement).hidden = !game.schema.has_z;
  if (marked !== picked.position) paint();
  marked = picked.position;
});
