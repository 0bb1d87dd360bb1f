// Pause, step, and the slider. Looking at a live game's past does not stop it.
import { ask, game, messageOf, onRefresh, refresh, seek, shownTick } from "./app.js";
import { byId, show } from "./dom.js";

const [play, back, step, now] = ["play", "back", "step", "now"].map((id) => byId(id, HTMLButtonElement));
const [slider, number] = ["slider", "tick"].map((id) => byId(id, HTMLInputElement));

/** The timer that plays the past in real time, while it does. */
let playing = /** @type {number | null} */ (null);
let isDragging = false;
let afterCommand = /** @type {(error: string) => Promise<void>} */ (async () => {});

/** @param {typeof afterCommand} listener */
export const onCommand = (listener) => void (afterCommand = listener);

/**
 * Tells a live game to do something.
 * @param {string} order
 * @param {object} [details]
 */
export const command = async (order, details) => afterCommand(await ask(order, details).then(() => "", messageOf));

function stopPlaying() {
  if (playing !== null) clearInterval(playing);
  playing = null;
}

/** @param {number} tick */
function jump(tick) {
  stopPlaying();
  seek(tick);
}

function playPast() {
  const [start, since] = [shownTick() < game.progress.last ? shownTick() : game.progress.first, performance.now()];
  playing = setInterval(() => {
    const tick = start + ((performance.now() - since) / 1000) * (game.scene?.tick_rate ?? 60);
    (tick < game.progress.last ? seek : jump)(tick);
  }, 50);
}

play.onclick = () => {
  if (game.tick === null) return command("pause", { is_paused: !game.progress.is_paused });
  if (playing === null) playPast();
  else stopPlaying();
  return refresh();
};
back.onclick = () => jump(shownTick() - 1);
step.onclick = () => (game.tick === null ? command("step") : jump(game.tick + 1));
now.onclick = () => jump(Infinity);
slider.oninput = () => jump(slider.value === slider.max ? Infinity : slider.valueAsNumber);
number.onchange = () => {
  if (number.value) jump(number.valueAsNumber);
  number.valueAsNumber = shownTick();
};
slider.onpointerdown = () => (isDragging = true);
slider.onpointerup = slider.onpointercancel = () => (isDragging = false);

onRefresh(() => {
  const { source, first, last, is_paused, is_networked, indexed } = game.progress;
  byId("timeline", HTMLElement).hidden = source === "content";
  play.textContent = (game.tick === null ? is_paused : playing === null) ? "Play" : "Pause";
  play.disabled = step.disabled = game.tick === null && Boolean(is_networked) && !is_paused;
  now.hidden = source !== "live";
  now.ariaCurrent = String(game.tick === null);
  if (!isDragging) Object.assign(slider, { min: first, max: last, value: shownTick() });
  // What the reader is typing stays.
  if (document.activeElement !== number) number.valueAsNumber = shownTick();
  show(
    byId("range", HTMLElement),
    "of ",
    last,
    typeof indexed === "number" && `, read as far as ${indexed.toLocaleString("en")}`,
  );
});
