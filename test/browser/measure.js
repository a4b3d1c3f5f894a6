// usage: node measure.js PAGE.html
// Prints how long a page takes to open, and its frame rate while it pans, far out and close in.
import { statSync } from "node:fs";
import { launch, open } from "./browser.js";

/**
 * Pans to and fro, a key press to each frame.
 * @param {import("playwright-core").Page} page
 */
function frameRate(page) {
  return page.evaluate(async () => {
    const frames = 120;
    const start = performance.now();
    for (let frame = 0; frame < frames; frame++) {
      dispatchEvent(new KeyboardEvent("keydown", { key: frame % 2 ? "a" : "d" }));
      await new Promise(requestAnimationFrame);
    }
    return Math.round((1000 * frames) / (performance.now() - start));
  });
}

const file = process.argv[2];
const browser = await launch();
try {
  const { page } = await open(browser, file);
  const opened = await page.evaluate(() => performance.now());
  console.log(`${(statSync(file).size / 1e6).toFixed(1)} MB, drawn after ${(opened / 1000).toFixed(2)} s`);
  await page.keyboard.press("0");
  for (const [name, steps] of [
    ["most of the trace", 1],
    ["a tenth", 4],
    ["a thousandth", 10],
  ]) {
    for (let step = 0; step < steps; step++) await page.keyboard.press("w");
    console.log(`${await frameRate(page)} frames a second with ${name} in view`);
  }
} finally {
  await browser.close();
}
