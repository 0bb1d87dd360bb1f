import { execFileSync } from "node:child_process";
import puppeteer from "puppeteer-core";

/** Starts the headless browser that CHROMIUM names, or else the one on the path. */
export const launch = () =>
  puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-component-update",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });

/** Waits until an element's text has these words in it. */
export const says = (page, selector, words) =>
  page
    .waitForFunction((selector, words) => document.querySelector(selector)?.textContent.includes(words), {}, selector, words)
    .catch(async () => {
      const text = await page.evaluate((selector) => document.querySelector(selector)?.textContent, selector);
      throw new Error(`${selector} never says "${words}"; it says "${text}"`);
    });
