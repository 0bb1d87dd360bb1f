// The inspector's page in headless Chromium. PROGRAMS is the folder that has `arena`, `precast` and `workshop`.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { launch, says } from "./chromium.js";

const root = new URL("../../", import.meta.url).pathname;
const scratch = mkdtempSync(`${tmpdir()}/precast-`);
const replay = `${scratch}/first.replay`;
let browser;

const options = { cwd: root, env: { ...process.env, TEST_PROGRAM: "hoard", HEADROOM: "20" } };
const run = (program, ...words) => execFileSync(`${process.env.PROGRAMS}/${program}`, words, options);

before(async () => {
  run("arena", "run", "--input", "content/arena/scripts/first-room.json", "--ticks", "500", "--record", replay);
  mkdirSync(`${root}target/screenshots`, { recursive: true });
  browser = await launch();
});

after(async () => {
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

/** Starts a command line that serves, and opens its page. The test fails if the page has an error, or asks anything of another server. */
async function open(t, [program, ...words], viewport = { width: 1300, height: 800 }) {
  const server = spawn(`${process.env.PROGRAMS}/${program}`, [...words, "--format", "json"], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
  });
  t.after(() => server.kill());
  const { value } = await createInterface({ input: server.stdout })[Symbol.asyncIterator]().next();
  const url = new URL(JSON.parse(value).url);
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) => request.url().startsWith(url.origin) || request.url().startsWith("data:") || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.setViewport(viewport);
  await page.goto(url.href);
  return Object.assign(page, { server });
}

/** Clicks the first button inside an element that has exactly this text. */
async function click(page, within, text) {
  const find = (within, text) =>
    [...document.querySelectorAll(`${within} button`)].find((it) => it.textContent === text && it.checkVisibility());
  await (await page.waitForFunction(find, {}, within, text)).click();
}

async function type(page, selector, text) {
  await page.click(selector, { count: 3 });
  await page.keyboard.type(`${text}\n`);
}

const rows = (page, within, count) =>
  page.waitForFunction((within, count) => document.querySelectorAll(`${within} tbody tr`).length === count, {}, within, count);
const tick = (page, number) =>
  page.waitForFunction((number) => document.querySelector("#slider").valueAsNumber === number, {}, number);

/** Writes a content root with one level of these entities. */
function content(name, files, entities) {
  const folder = `${scratch}/${name}`;
  mkdirSync(folder);
  const project = {
    version: 1,
    id: name,
    schema: "schema.json",
    ...(entities && { levels: ["main.json"] }),
    ...files["precast.json"],
  };
  const settings = { bounds: { min: [-9, -9], max: [9, 9] }, camera: { center: [0, 0], vertical_extent: 18 } };
  const level = { version: 1, id: "main", seed: 1, settings, collision: [], entities };
  for (const [file, json] of Object.entries({ ...files, "precast.json": project, ...(entities && { "main.json": level }) })) {
    writeFileSync(`${folder}/${file}`, JSON.stringify(json));
  }
  return folder;
}

test("an entity is found, its links are followed, and a field says why it has its value", async (t) => {
  const page = await open(t, ["arena", "view", replay]);
  await type(page, "#tick", 40);
  await page.type("#filter [name=id]", "door");
  await rows(page, "#entities", 2);
  await click(page, "#entities", "doorman");
  await click(page, "#entity", "hero");
  await says(page, "#entity h2", "hero");
  await says(page, "#referrers", "doorman");
  for (let time = 0; time < 2; time++) {
    await page.keyboard.press("Escape");
    await click(page, "#entity", "position");
    await says(page, "#changes", "changes since tick 0");
    await says(page, "#changes tbody tr", "arena::");
  }
  assert.equal(await page.$$eval("#changes svg.chart path", (lines) => lines.length), 2);
  await page.screenshot({ path: `${root}target/screenshots/inspector.png` });
  await click(page, "#changes", "30");
  await tick(page, 30);
  await page.goBack();
  await page.waitForSelector("#field", { hidden: true });
});

test("the timeline is dragged into another level, and two ticks are compared", async (t) => {
  const page = await open(t, ["arena", "view", replay]);
  await click(page, "#entities", "hero");
  await says(page, "#entity h2", "hero");
  const { x, y, width, height } = await (await page.$("#slider")).boundingBox();
  await page.mouse.move(x + 5, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width, y + height / 2, { steps: 8 });
  await page.mouse.up();
  await tick(page, 500);
  await says(page, "#title", "second-room");
  await says(page, "#entity", "Pick an entity");
  await click(page, "#tabs", "Compare");
  await type(page, "#compare-form [name=from]", 10);
  await type(page, "#compare-form [name=to]", 20);
  await says(page, "#compare", "Tick 20");
  await says(page, "#compare", "transform.position");
});

test("a live game is paused, stepped, picked from the map and edited", async (t) => {
  const page = await open(t, ["arena", "run", "--view"]);
  await click(page, "#timeline", "Pause");
  await says(page, "#play", "Play");
  const paused = await page.$eval("#slider", (slider) => slider.valueAsNumber);
  await click(page, "#timeline", "Step");
  await tick(page, paused + 1);

  await click(page, "#entities", "hero");
  await click(page, "#entity", "position");
  await says(page, "#field-name", "transform.position");
  await type(page, "#edit input", "[1, 2, 3, 4, 5]");
  await says(page, "#edit output", "it takes 2 numbers");
  await type(page, "#edit input", "[-50, 0]");
  await says(page, "#value", "[-50, 0]");
  await says(page, "#changes tbody tr", "edit");

  // The hero is now the leftmost of all, so a fitted map has it at the left end of one row.
  await click(page, "#entities", "doorman");
  await says(page, "#entity h2", "doorman");
  await click(page, "#map-card", "Fit");
  const { x, y, width, height } = await (await page.$("#map")).boundingBox();
  const isHero = () => page.$eval("#entity h2", (heading) => heading.textContent.includes("hero"));
  for (let down = 0; down < 4 * height && !(await isHero()); down += 8)
    await page.mouse.click(x + width * 0.05, y + (down % height));
  await says(page, "#entity h2", "hero");
});

test("definitions, the world, times and pools are shown", async (t) => {
  const page = await open(t, ["arena", "view", replay]);
  await click(page, "#tabs", "World");
  await says(page, "#world", "phase");
  await click(page, "#tabs", "Definitions");
  await (await page.waitForSelector("#definitions tbody button")).click();
  await says(page, "#definition", ".json:");
  await says(page, "#definition", "What refers to it");
  await click(page, "#tabs", "Profile");
  await says(page, "#pools", "menu entities");
  await says(page, "#range", "of 500");
  await page.waitForFunction(() => !document.querySelector("#range").textContent.includes("read as far"));
  await says(page, "#times", "arena::");
  const worst = await page.$("#times tbody button");
  await worst.click();
  await page.waitForFunction(() => document.querySelector("#slider").valueAsNumber > 0);
});

test("it works by keyboard alone, in a narrow window", async (t) => {
  const page = await open(t, ["arena", "view", replay], { width: 380, height: 700 });
  const tabTo = async (text) => {
    for (let presses = 0; presses < 80; presses++) {
      await page.keyboard.press("Tab");
      if (await page.evaluate((text) => document.activeElement.textContent === text, text)) return page.keyboard.press("Enter");
    }
    assert.fail(`Tab never reaches ${text}`);
  };
  await says(page, "#entities", "hero");
  for (const key of "lllj") await page.keyboard.press(key);
  await tick(page, 2);
  await page.keyboard.type("/hero");
  await rows(page, "#entities", 1);
  await tabTo("hero");
  await says(page, "#entity", "position");
  await tabTo("position");
  await says(page, "#changes", "since tick 0");
  assert.equal(await page.evaluate(() => document.activeElement.id), "field-name");
  await page.screenshot({ path: `${root}target/screenshots/inspector-narrow.png`, fullPage: true });
  await page.keyboard.press("Escape");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "position");
  for (const [key, panel] of ["#entity", "#world", "#definitions", "#compare", "#pools"].entries()) {
    await page.keyboard.press(String(key + 1));
    await page.waitForSelector(`${panel} > *`, { visible: true });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), panel);
  }
});

test("a faulted world shows its fault, and the page says when the game has gone", async (t) => {
  const folder = content("things", {}, []);
  run("workshop", "schema", folder);
  const page = await open(t, ["workshop", "run", folder, "--view"]);
  await says(page, "#alerts", "the pool of `stone` entities is full at 20");
  await rows(page, "#entities", 20);
  await type(page, "#tick", 7);
  await rows(page, "#entities", 7);
  page.server.kill();
  await says(page, "#alerts", "the game has stopped");
});

test("content's text stays text, in content that has no level", async (t) => {
  const markup = `<img src=x onerror="document.title='run'"></td><script>alert(1)</script>`;
  const properties = [
    { id: "id", type: "string" },
    { id: "line", type: "string" },
  ];
  const schema = { version: 1, id: "talk", definitions: [{ id: "saying", key: "id", properties }] };
  const files = {
    "schema.json": schema,
    "sayings.json": [{ id: "<b>hail</b>", line: markup }],
    "precast.json": { definitions: { saying: ["sayings.json"] } },
  };
  const page = await open(t, ["precast", "view", content("talk", files)]);
  await click(page, "#definitions", "<b>hail</b>");
  await says(page, "#definition", JSON.stringify(markup));
  assert.equal(await page.$$eval("main :is(img, script, b)", (found) => found.length), 0);
});
