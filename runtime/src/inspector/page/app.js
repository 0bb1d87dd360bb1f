// What the page is looking at, and how its panels keep up with that.
import { byId, h, show } from "./dom.js";

/** @typedef {(string | number)[]} Path */
/** @typedef {{ entity: string | null, path: Path }} Field A field of the entity with that handle, or of the world. */
/** @typedef {{ table: string, key: string }} Definition */
/**
 * @typedef {object} Progress
 * @property {"live" | "replay" | "content"} source
 * @property {number} first
 * @property {number} last
 * @property {boolean} [is_paused]
 * @property {boolean} [is_networked]
 * @property {boolean} [rolls_back]
 * @property {string} [version] It changes when a live game is edited, or has a new world.
 * @property {number | null} [indexed] How far a replay has been played through, until that is done.
 * @property {string | null} [error]
 */
/** @typedef {{ kinds: string[], fields: string[], tables: string[], levels: string[], has_z: boolean }} Schema */
/**
 * @typedef {object} Scene
 * @property {number} tick
 * @property {number} tick_rate
 * @property {string | null} hash
 * @property {string} level
 * @property {number} living
 * @property {string[]} grids
 * @property {string | null} fault
 * @property {string[]} migrations
 */

/** Where the reader is. The browser's Back button undoes a change of it. */
export const place = {
  tab: "entities",
  entity: /** @type {string | null} */ (null),
  field: /** @type {Field | null} */ (null),
  definition: /** @type {Definition | null} */ (null),
  /** The definition whose users the list of entities is narrowed to. */
  uses: /** @type {Definition | null} */ (null),
  grid: /** @type {string | null} */ (null),
};

/** What is known of the game. */
export const game = {
  /** The tick that is shown, or `null` for a live game's present. */
  tick: /** @type {number | null} */ (null),
  content: "",
  progress: /** @type {Progress} */ ({ source: "content", first: 0, last: 0 }),
  schema: /** @type {Schema} */ ({ kinds: [], fields: [], tables: [], levels: [], has_z: false }),
  scene: /** @type {Scene | null} */ (null),
};

/** The number of the tick that is shown. */
export const shownTick = () => game.tick ?? game.progress.last;

/** Changes whenever the state that is shown may have. */
export const moment = () => [game.tick === null, shownTick(), game.progress.version];

/**
 * Asks the game. `requests.rs` lists the questions.
 * @param {string} question
 * @param {object} [details]
 * @returns {Promise<any>}
 */
export async function ask(question, details) {
  const request = { method: "POST", body: JSON.stringify({ ask: question, ...details }) };
  const response = await fetch(new URL("ask", import.meta.url), request).catch(() => null);
  if (!response) throw new Error("the game has stopped");
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if ("error" in answer) throw new Error(answer.error);
  return answer.ok;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** How long an error stays before its panel asks again. */
const RETRY_MS = 2000;

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onRefresh = (listener) => void listeners.push(listener);

export const refresh = () => listeners.forEach((listener) => listener());

/**
 * Keeps an element up to date while it is in view. `draw` runs whenever what `depends` gives has changed, and never twice
 * at once, so a slow answer only makes this panel skip some ticks.
 * @param {string} id
 * @param {() => unknown} depends
 * @param {(element: HTMLElement) => Promise<void>} draw
 */
export function panel(id, depends, draw) {
  const element = byId(id, HTMLElement);
  let [drawn, isBusy] = ["", false];
  const update = async () => {
    const wanted = JSON.stringify(depends());
    if (element.closest("[hidden]")) drawn = "";
    if (isBusy || wanted === drawn || element.closest("[hidden]")) return;
    [drawn, isBusy] = [wanted, true];
    await draw(element).catch((error) => {
      show(element, h("p", { class: "error" }, messageOf(error)));
      setTimeout(() => (drawn = ""), RETRY_MS);
    });
    isBusy = false;
    await update();
  };
  onRefresh(update);
}

/** @param {Partial<typeof place>} change */
export function go(change) {
  history.pushState(Object.assign(place, change), "");
  refresh();
}

// A reload keeps the place.
history.replaceState(Object.assign(place, history.state), "");
addEventListener("popstate", (event) => {
  Object.assign(place, event.state);
  refresh();
});

/**
 * Shows a tick, or as near as there is one.
 * @param {number} tick
 */
export function seek(tick) {
  const { source, first, last } = game.progress;
  const nearest = Math.min(Math.max(Math.round(tick), first), last);
  game.tick = source === "live" && nearest === last ? null : nearest;
  refresh();
}
