// The field that is picked: its value, a way to set it, and why it has it.
import { ask, game, go, messageOf, moment, onRefresh, panel, place, refresh, seek, shownTick } from "./app.js";
import { byId, control, h, link, note, pager, show, table } from "./dom.js";
import { picked } from "./entities.js";
import { plot } from "./plot.js";
import { command } from "./timeline.js";
import { brief, longLength, mark, members, spell, tree, typed } from "./values.js";

/** @typedef {import("./values.js").Value} Value */
/** @typedef {{ tick: number, system: string, from: Value, to: Value }} Change */
/** @typedef {{ value: Value, since: number, is_all: boolean, changes: Change[] }} Stretch The changes after `since`, and the last value. */

/** The past is run again a stretch at a time. Stretches grow while they are quick, up to this many ticks. */
const LONGEST = 4096;
/** How long one look back goes on for. */
const LOOK_MS = 1500;
/** In a game that rolls back, this many of the last ticks are looked at again. */
const UNCONFIRMED = 64;
const SHOWN_CHANGES = 100;

const [aside, heading] = ["field", "field-name"].map((id) => byId(id, HTMLElement));
const form = byId("edit", HTMLFormElement);
const [text, result] = ["text", "result"].map((name) => control(form, name));

/** What goes with the field that is picked. */
let open = { key: "null", offset: 0, looks: 0, isTyped: false, isList: false, opener: document.activeElement };

/** @param {import("./app.js").Field} field */
const isPicked = (field) => JSON.stringify(field) === open.key;

onRefresh(() => {
  const { field } = place;
  const key = JSON.stringify(field);
  aside.hidden = !field;
  form.hidden = game.tick !== null || open.isList || Boolean(game.progress.is_networked);
  if (field)
    show(heading, field.entity && `${(field.entity === place.entity && picked.name) || field.entity} · `, spell(field.path));
  if (key === open.key) return;
  if (!field && open.opener instanceof HTMLElement) open.opener.focus();
  const opener = aside.contains(document.activeElement) ? open.opener : document.activeElement;
  open = { key, offset: 0, looks: 0, isTyped: false, isList: false, opener };
  result.value = "";
  show(byId("changes", HTMLElement));
  if (field) heading.focus();
});

byId("close", HTMLElement).onclick = () => go({ field: null });
text.onfocus = text.oninput = () => (open.isTyped = true);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  result.value = await ask("set", { field: place.field, text: text.value }).then(() => "", messageOf);
  await command("status");
});

panel(
  "value",
  () => [moment(), place.field, open.offset],
  async (element) => {
    const [{ field }, { tick }, { offset }] = [place, game, open];
    if (!field) return;
    /** @type {Value} */
    const value = await ask("value", { tick, field });
    if (!isPicked(field)) return;
    const length = longLength(value);
    open.isList = length !== undefined;
    if (!open.isTyped) text.value = typed(value);
    if (length === undefined) return show(element, h("p", {}, tree(value, field)));
    /** @type {Value[]} */
    const items = await ask("items", { tick, field, offset });
    const turn = (/** @type {number} */ to) => {
      open.offset = Math.min(Math.max(Math.floor(to) || 0, 0), length - 1);
      refresh();
    };
    const index = h("input", { type: "number", "aria-label": "Index" });
    const jump = h("button", { onclick: () => turn(element.querySelector("input")?.valueAsNumber ?? 0) }, "Go to index");
    show(
      element,
      pager(offset, length, turn),
      h("p", { class: "bar" }, index, jump),
      members(
        items.map((item, at) => [offset + at, item]),
        field,
      ),
    );
  },
);

/** The changes that are known, up to the tick `until`. */
let known = /** @type {(Stretch & { key: string, until: number, looks: number }) | null} */ (null);

/** Changes once a second while a live game runs, since each look at its past takes a core for a while. */
const latest = () =>
  game.tick === null && !game.progress.is_paused ? `${Math.floor(shownTick() / 60)} ${game.scene?.fault}` : shownTick();

panel(
  "changes",
  () => [open.key, latest(), game.progress.version, open.looks],
  async (element) => {
    const [{ field }, tick, { looks }] = [place, shownTick(), open];
    if (!field) return;
    const key = JSON.stringify([field, game.progress.version]);
    /** @type {(from: number, to: number) => Promise<Stretch>} */
    const stretch = (from, to) => ask("changes", { field, from: Math.max(from, 0), to });
    if (known?.key !== key || tick < known.since || tick > known.until + LONGEST) {
      known = { ...(await stretch(tick - 16, tick)), key, until: tick, looks: -1 };
    } else if (tick > known.until) {
      const from = Math.max(known.since, known.until - (game.progress.rolls_back ? UNCONFIRMED : 0));
      const later = await stretch(from, tick);
      const changes = [...known.changes.filter((it) => it.tick <= from), ...later.changes.filter((it) => it.tick > from)];
      const isNewWorld = later.since > from;
      Object.assign(known, isNewWorld ? later : { value: later.value, changes }, { until: tick });
    }

    const started = performance.now();
    for (let length = 64; known.looks !== looks && !known.is_all && isPicked(field);) {
      draw(element, known, true);
      const asked = performance.now();
      const { since, is_all, changes } = await stretch(known.since - length, known.since);
      Object.assign(known, { since, is_all, changes: changes.concat(known.changes) });
      if (performance.now() - asked < LOOK_MS / 4) length = Math.min(2 * length, LONGEST);
      if (performance.now() - started > LOOK_MS) break;
    }
    known.looks = looks;
    if (isPicked(field)) draw(element, known, false);
  },
);

/**
 * @param {HTMLElement} element
 * @param {Stretch & { until: number }} stretch
 * @param {boolean} isLooking
 */
function draw(element, { value, since, until, is_all, changes }, isLooking) {
  if (mark(value, "$items") !== undefined) return show(element, note("Pick an item to see why it has its value."));
  const past = changes.filter((change) => change.tick <= shownTick());
  const rows = past.slice(-SHOWN_CHANGES).reverse();
  const lookFurther = () => {
    open.looks += 1;
    refresh();
  };
  const more = isLooking ? "Looking further back…" : !is_all && link("Look further back", lookFurther);
  const summary = note(past.length, past.length === 1 ? " change" : " changes", " since tick ", since, ". ", more);
  const cells = rows.map(({ tick, system, from, to }) => [link(tick, () => seek(tick)), system, brief(from), brief(to)]);
  const start = { tick: since, to: changes.length > 0 ? changes[0].from : value };
  show(
    element,
    h("div", {}, h("h3", {}, "Over time"), plot([start, ...changes], until)),
    h("div", {}, h("h3", {}, "Why is it this value?"), summary, table(["Tick", "System", "From", "To"], cells)),
  );
}
