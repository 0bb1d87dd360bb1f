// Arena in headless Chromium. SERVE is the program that builds and serves the page, and ARENA the native game.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, says } from "./chromium.js";

const root = new URL("../../", import.meta.url).pathname;
const scratch = mkdtempSync(`${tmpdir()}/precast-`);
let server, browser, address;

const arena = (...words) => JSON.parse(execFileSync(process.env.ARENA, [...words, "--format", "json"], { cwd: root }));
const ticks = (page) => page.$eval("#status", (status) => Number(status.dataset.ticks));

before(async () => {
  server = spawn(process.env.SERVE, ["0"], { stdio: ["ignore", "pipe", "inherit"] });
  for await (const line of createInterface({ input: server.stdout })) {
    console.log(line);
    if ((address = line.match(/http:\S+/)?.[0])) break;
  }
  assert.ok(address, "the page did not build");
  arena("build", "-o", `${scratch}/arena.pack`);
  browser = await launch();
});

after(async () => {
  server?.kill();
  await browser?.close();
  rmSync(scratch, { recursive: true });
});

/** Opens the page, with some files replaced and a script run first. It has no way to start a thread or wait for one. */
async function open({ query = "", files = {}, prepare = () => {} } = {}) {
  const page = await browser.newPage();
  await page.setViewport({ width: 1040, height: 760 });
  await page.setRequestInterception(true);
  page.on("request", (request) => {
    const body = files[new URL(request.url()).pathname.slice(1)];
    return body ? request.respond({ body }) : request.continue();
  });
  await page.evaluateOnNewDocument(() => ["Worker", "SharedWorker", "SharedArrayBuffer", "Atomics"].forEach((name) => delete globalThis[name]));
  await page.evaluateOnNewDocument(prepare);
  await page.goto(address + query);
  return page;
}

test("it fetches the native game's pack", async () => {
  const served = Buffer.from(await (await fetch(`${address}arena.pack`)).arrayBuffer());
  assert.ok(served.equals(readFileSync(`${scratch}/arena.pack`)));
});

test("frames go on while images are pending, and the game waits for them", async () => {
  const prepare = () => {
    const [decode, gate] = [createImageBitmap, new Promise((open) => (globalThis.openGate = open))];
    globalThis.createImageBitmap = (file) => ((globalThis.asked = true), gate.then(() => decode(file)));
  };
  const page = await open({ prepare });
  await page.waitForFunction(() => globalThis.asked);
  await page.evaluate(async () => {
    for (let frame = 0; frame < 30; frame++) await new Promise(requestAnimationFrame);
  });
  await says(page, "#status", "Loading");
  assert.equal(await ticks(page), 0);
  await page.evaluate(() => globalThis.openGate());
  await says(page, "#status", "first-room");
  await page.close();
});

test("keys move the player through an exit", async () => {
  const page = await open();
  await says(page, "#status", "first-room");
  await page.keyboard.down("ArrowRight");
  await page.keyboard.down("Space");
  await says(page, "#status", "second-room");
  mkdirSync(`${root}target/screenshots`, { recursive: true });
  await page.screenshot({ path: `${root}target/screenshots/browser.png` });
  await page.close();
});

test("a hidden tab runs no ticks, and comes back with no burst", async () => {
  const page = await open();
  await page.waitForFunction(() => document.querySelector("#status").dataset.ticks > 5);
  const other = await browser.newPage();
  await other.bringToFront();
  await page.waitForFunction(() => document.hidden, { polling: 50 });
  const whenHidden = await ticks(page);
  await sleep(1500);
  assert.equal(await ticks(page), whenHidden);
  await page.$eval("#status", (status) => {
    globalThis.firstFrame = new Promise((seen) => new MutationObserver(() => seen(Number(status.dataset.ticks))).observe(status, { attributes: true }));
  });
  await page.bringToFront();
  assert.equal(await page.evaluate(() => globalThis.firstFrame), whenHidden);
  await page.waitForFunction((before) => document.querySelector("#status").dataset.ticks > before, {}, whenHidden);
  await Promise.all([page.close(), other.close()]);
});

test("a damaged pack, and an image that cannot be decoded, show their errors", async () => {
  const pack = readFileSync(`${scratch}/arena.pack`);
  pack[70] ^= 1;
  const damaged = await open({ files: { "arena.pack": pack } });
  await says(damaged, "#error", "damaged");
  await damaged.close();
  const page = await open({ prepare: () => (globalThis.createImageBitmap = () => Promise.reject(new Error())) });
  await says(page, "#error", "could not prepare the asset");
  await page.close();
});

test("a replay ends on the native hash", async () => {
  const replay = `${scratch}/first.replay`;
  const native = arena("run", "--input", "content/arena/scripts/first-room.json", "--ticks", "500", "--record", replay);
  assert.equal(native.level, "second-room");
  const page = await open({ query: "?replay=first.replay", files: { "first.replay": readFileSync(replay) } });
  await says(page, "#status", `ends on ${native.hash}`);
  await page.close();
});
