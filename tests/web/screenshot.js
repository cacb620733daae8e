// Makes docs/playground.png from a running server: node tests/web/screenshot.js URL FILE

import { launch, Playground } from "./browser.js";

const [url = "http://127.0.0.1:7878/", file = "docs/playground.png"] = process.argv.slice(2);
const browser = await launch();
const playground = await Playground.open(browser, url);
await playground.page.setViewport({ width: 1520, height: 680 });
await playground.settle();
// Once more, so that the times do not include the loading of the page.
await playground.choose("#library", "splitmix.kir");
await playground.page.screenshot({ path: /** @type {`${string}.png`} */ (file) });
await browser.close();
