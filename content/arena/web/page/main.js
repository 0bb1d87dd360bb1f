import load, { Arena, Rerun } from "./arena_web.js";
import { draw } from "./draw.js";
import { Images } from "./images.js";

const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const context = /** @type {CanvasRenderingContext2D} */ (document.querySelector("canvas")?.getContext("2d"));

/** @returns {Promise<number>} */
const nextFrame = () => new Promise(requestAnimationFrame);

/** @param {string} name */
async function fetchBytes(name) {
  const response = await fetch(encodeURIComponent(name));
  if (!response.ok) throw new Error(`cannot fetch ${name}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** @param {Uint8Array} pack */
async function play(pack) {
  const images = new Images();
  const arena = new Arena(pack, images);
  /** @type {number | undefined} */
  let last;
  addEventListener("keydown", (event) => {
    if (event.code.startsWith("Arrow") || event.code === "Space") event.preventDefault();
    arena.key(event.code, true);
  });
  addEventListener("keyup", (event) => arena.key(event.code, false));
  addEventListener("blur", () => arena.release_keys());
  // A hidden tab gets no frames. Its time away is never simulated.
  document.addEventListener("visibilitychange", () => {
    last = undefined;
    arena.release_keys();
  });
  for (;;) {
    const now = await nextFrame();
    const loaded = arena.frame(now - (last ?? now));
    last = now;
    status.dataset.ticks = String(arena.ticks());
    status.textContent =
      loaded === undefined
        ? `${arena.level()}, health ${arena.probe("health")}, score ${arena.probe("score")}`
        : `Loading, ${Math.round(100 * loaded)}%`;
    draw(context, arena.figures(), images);
  }
}

/**
 * @param {Uint8Array} pack
 * @param {Uint8Array} replay
 */
async function rerun(pack, replay) {
  const playback = new Rerun(pack, replay);
  status.textContent = "Replaying";
  let hash;
  while ((hash = playback.advance(100)) === undefined) await nextFrame();
  status.textContent = `The replay holds, and ends on ${hash}`;
}

try {
  const [pack] = await Promise.all([fetchBytes("arena.pack"), load()]);
  const replay = new URLSearchParams(location.search).get("replay");
  await (replay ? rerun(pack, await fetchBytes(replay)) : play(pack));
} catch (error) {
  status.textContent = "Stopped";
  document.querySelector("#error")?.replaceChildren(error instanceof Error ? error.message : String(error));
}
