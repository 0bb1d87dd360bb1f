// What differs between two ticks.
import { ask, game, onRefresh, panel, place, refresh, shownTick } from "./app.js";
import { byId, control, note, pager, show, table } from "./dom.js";
import { brief, entityLink, fieldButton, spell } from "./values.js";

/** @typedef {import("./values.js").Value} Value */
/** @typedef {{ entity: import("./values.js").EntityLink | null, fields: { path: import("./app.js").Path, from: Value, to: Value }[] }} Row */

const form = byId("compare-form", HTMLFormElement);
const [from, to] = ["from", "to"].map((name) => control(form, name));
let asked = /** @type {{ from: number, to: number, offset: number } | null} */ (null);

// Until the reader chooses, it compares the tick that is shown with the one before, and waits for a running game to stop.
let isChosen = false;
form.oninput = () => (isChosen = true);
onRefresh(() => {
  if (isChosen || asked?.to === shownTick()) return;
  const isRunning = game.tick === null && !game.progress.is_paused;
  if (place.tab !== "compare") asked = null;
  else if (!asked || !isRunning) {
    asked = { from: Math.max(shownTick() - 1, game.progress.first), to: shownTick(), offset: 0 };
    [from.valueAsNumber, to.valueAsNumber] = [asked.from, asked.to];
  }
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  isChosen = true;
  asked = { from: from.valueAsNumber, to: to.valueAsNumber, offset: 0 };
  refresh();
});

panel(
  "compare",
  () => [asked, game.progress.version],
  async (element) => {
    const question = asked;
    if (!question) return;
    /** @type {{ spawned: number, despawned: number, changed: number, total: number, rows: Row[] }} */
    const { spawned, despawned, changed, total, rows } = await ask("compare", question);
    const cells = rows.flatMap(({ entity, fields }) =>
      fields.map(({ path, from, to }, at) => [
        at === 0 && (entity ? entityLink(entity) : "world"),
        path.length > 0
          ? fieldButton(spell(path), { entity: entity?.$entity ?? null, path })
          : from
            ? to
              ? "kind"
              : "despawned"
            : "spawned",
        brief(from),
        brief(to),
      ]),
    );
    const pages = pager(question.offset, total, (offset) => {
      asked = { ...question, offset };
      refresh();
    });
    const heading = ["Entity", "Field", `Tick ${question.from}`, `Tick ${question.to}`];
    show(
      element,
      note("Entities: ", changed, " changed, ", spawned, " spawned and ", despawned, " despawned."),
      pages,
      table(heading, cells),
    );
  },
);
