// Opens files in the system's Chromium or Firefox, and notes whatever a self-contained page must not do.
import { execSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const isFirefox = process.env.TIMEHIST_BROWSER === "firefox";

/** The environment's CHROMIUM or FIREFOX names the browser, if it is not on the PATH under Debian's name. */
export function launch() {
  /** @param {string} name */
  const onPath = (name) => execSync(`command -v ${name}`, { encoding: "utf8" }).trim();
  if (isFirefox) {
    // This channel drives an ordinary Firefox by WebDriver BiDi. package.json pins Playwright, because later versions
    // send commands that Firefox ESR lacks.
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX ?? onPath("firefox-esr"),
      firefoxUserPrefs: { "network.dns.disabled": true },
    });
  }
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    args: ["--disable-gpu", "--disable-quic"],
    ignoreDefaultArgs: ["--hide-scrollbars"],
  });
}

/**
 * Resolves once the page has drawn. `faults` collects console messages, exceptions, dialogs and requests.
 * @param {import("playwright-core").Browser} browser
 * @param {string} file
 * @param {{fragment?: string} & import("playwright-core").BrowserContextOptions} options
 */
export async function open(browser, file, { fragment = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width: 1500, height: 860 }, ...options });
  const address = pathToFileURL(file).href;
  /** @type {string[]} */
  const faults = [];
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().split("#")[0] !== address && faults.push(`request: ${request.url()}`));
  await page.goto(address + fragment);
  if (file.endsWith(".html")) {
    await page.waitForSelector("body[data-view]").catch((error) => {
      throw new Error(`the page did not draw: ${faults.join("\n")}`, { cause: error });
    });
  }
  return { page, faults };
}

/**
 * Waits until what was done to the page has been drawn.
 * @param {import("playwright-core").Page} page
 */
export function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}
