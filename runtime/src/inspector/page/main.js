// Starts the page, and asks the game a few times a second how it stands.
import { ask, game, go, messageOf, moment, onRefresh, panel, place, refresh } from "./app.js";
import { byId, h, show } from "./dom.js";
import { onCommand } from "./timeline.js";
import "./compare.js";
import "./definitions.js";
import "./entities.js";
import "./field.js";
import "./map.js";
import "./profile.js";
import "./world.js";

const POLL_MS = 250;
const TABS = { entities: "Entities", world: "World", definitions: "Definitions", compare: "Compare", profile: "Profile" };

/** What has gone wrong with the last question about the game, and with the last thing that it was told to do. */
const errors = { status: "", command: "" };
let name = "";

const tabs = () => Object.entries(TABS).filter(([tab]) => game.progress.source !== "content" || tab === "definitions");

onRefresh(() => {
  const buttons = tabs().map(([tab, label], index) =>
    h("button", { onclick: () => go({ tab }), "aria-current": tab === place.tab, "aria-keyshortcuts": index + 1 }, label),
  );
  show(byId("tabs", HTMLElement), buttons);
  const focused = document.activeElement;
  for (const tab of Object.keys(TABS)) byId(`${tab}-tab`, HTMLElement).hidden = tab !== place.tab;
  // A link to another tab would take the focus with it as it hides.
  if (focused?.closest("section[hidden]"))
    /** @type {HTMLElement | null} */ (document.querySelector("#tabs [aria-current=true]"))?.focus();
  const fault = game.scene?.fault && `The world has faulted: ${game.scene.fault}`;
  const replay = game.progress.error && `The replay stops early: ${game.progress.error}`;
  const alerts = [errors.status, errors.command, fault, replay].filter(Boolean);
  show(
    byId("alerts", HTMLElement),
    alerts.map((text) => h("p", {}, text)),
  );
});

panel(
  "title",
  () => [name, moment()],
  async (title) => {
    const scene = game.progress.source === "content" ? null : await ask("scene", { tick: game.tick });
    // In another level, the handle that was picked is another entity's.
    if (game.scene && scene?.level !== game.scene.level) {
      history.replaceState(Object.assign(place, { entity: null, field: place.field?.entity ? null : place.field }), "");
    }
    game.scene = scene;
    show(
      title,
      name,
      scene &&
        h("span", { class: "dim" }, ` · ${scene.level} · `, scene.living, " entities", scene.hash && ` · hash ${scene.hash}`),
    );
    refresh();
  },
);

async function poll() {
  try {
    const status = await ask("status");
    if (status.content !== game.content) game.schema = await ask("schema");
    Object.assign(game, { content: status.content, progress: { first: 0, last: 0, ...status.progress } });
    const { source, first, last } = game.progress;
    // The past that is kept moves on, and a replay may turn out to stop early.
    if (source === "replay" || game.tick !== null) game.tick = Math.min(Math.max(game.tick ?? first, first), last);
    if (source === "content") place.tab = "definitions";
    name = status.game;
    document.title = `${name} · Precast inspector`;
    errors.status = "";
  } catch (error) {
    errors.status = `No answer: ${messageOf(error)}`;
  }
  if (name) refresh();
  else show(byId("alerts", HTMLElement), h("p", {}, errors.status));
}

onCommand(async (error) => {
  errors.command = error;
  await poll();
});

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=range]), select");
  if (event.key === "Escape" && isTyping && event.target instanceof HTMLElement) event.target.blur();
  else if (event.key === "Escape" && place.field) byId("close", HTMLElement).click();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = document.querySelector(`button[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (button instanceof HTMLElement && !button.closest("[hidden]")) button.click();
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector("section:not([hidden])")?.querySelector("input")?.focus();
  }
});

for (;;) {
  if (!document.hidden || !name) await poll();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
