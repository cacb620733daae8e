// Reaching the playground: with a token, through an outage, by keyboard, and on a phone.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { inflateSync } from "node:zlib";
import { FIRST, SECOND } from "./browser.js";
import { assertCommandsGiveTheDownload, check, GUARDED_SERVER, OPEN_SERVER, READER_TOKEN, TOKEN } from "./check.js";
import * as shaders from "./shaders.js";

/** An address of the server that can be cut off. */
async function startRelay() {
  const { hostname, port } = new URL(OPEN_SERVER);
  /** @type {import("node:net").Socket[]} */
  const sockets = [];
  let isUp = true;
  const server = createServer((near) => {
    if (!isUp) return near.destroy();
    const far = connect(Number(port), hostname);
    sockets.push(near, far);
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`,
    /** @param {boolean} up */
    set(up) {
      isUp = up;
      for (const socket of sockets.splice(0)) socket.destroy();
    },
  };
}

await check(
  "a server with tokens asks for one, and a wrong one can be put right",
  async (it) => {
    await it.page.waitForSelector("#token:focus");
    assert.match(await it.text("#connection"), /needs a token/);
    for (const [token, answer] of [
      ["wröng", "does not know"],
      [READER_TOKEN, "has only read"],
    ]) {
      await it.page.keyboard.type(`${token}\n`);
      await it.page.waitForSelector(`#connection::-p-text(${answer})`);
    }
    await it.page.keyboard.type(` ${TOKEN}\n`);
    await it.page.waitForSelector("#connection:empty");
    await it.settle();
    await it.reload();
    await assertCommandsGiveTheDownload(it);
    await it.drop(shaders.LIT_FILES);
    await assertCommandsGiveTheDownload(it);
    const [address = "", view = ""] = (await it.link()).split("#view=");
    assert.equal(address, `${GUARDED_SERVER}/`);
    assert(!inflateSync(Buffer.from(view, "base64url")).includes(TOKEN));
  },
  GUARDED_SERVER,
);

const relay = await startRelay();
await check(
  "a server that is down is said to be, and the page compiles the edits when it is back",
  async (it) => {
    relay.set(false);
    await it.page.waitForSelector("#connection::-p-text(cannot be reached)");
    await it.paste(shaders.FOG_GLSL);
    await it.page.select("#library", "saxpy.kir");
    await it.settle();
    assert.match(await it.text("#library option:checked"), /^untitled.glsl/);
    assert.match(await it.text(`${FIRST} .status`), /cannot be reached/);

    relay.set(true);
    await it.page.waitForSelector("#connection:empty");
    await it.settle();
    await it.assertCompiled();
    assert.match(await it.text(`${FIRST} .reflection`), /main fragment/);
  },
  relay.url,
);
relay.set(false);

await check("the live view counts hits and times requests", async (it) => {
  await it.reload();
  await it.page.waitForFunction(() =>
    /^[1-9]\d*% hits of/.test(document.querySelector("#hit-rate")?.textContent ?? ""),
  );
  assert.match(await it.text("#tiers li"), /^memory [1-9]\d*%\nin-flight \d+%\ndisk \d+%\nmiss [1-9]\d*%$/);
  assert.match(await it.text("#latency"), /^half within [\d.]+ [µm]?s$/);
});

await check("the keyboard alone opens a file, chooses an entry point and a target, and shares", async (it) => {
  const { keyboard } = it.page;
  /** @type {(selector: string, key: import("puppeteer-core").KeyInput) => Promise<void>} */
  const press = async (selector, key) => {
    await it.tabTo(selector);
    await keyboard.press(key);
    await it.settle();
  };
  await it.tabTo("#open");
  await it.pick({ "water.hlsl": shaders.WATER_HLSL }, () => keyboard.press("Enter"));
  await press("#entries input", "ArrowRight");
  assert.deepEqual(await it.values("#entries :focus, #entry"), ["WaterPS", "WaterPS"]);
  await press(`${FIRST} [value=Float16]`, "Space");
  assert.equal(await it.value(`${FIRST} .features`), "Int64,Float16");
  await press(`${FIRST} .tabs input`, "ArrowRight");
  assert.match(await it.text(`${FIRST} .view:not([hidden])`), /^WaterPS fragment/);
  await press(`${SECOND} .device`, "ArrowDown");
  assert.match(await it.value(`${SECOND} .device:focus`), /^VP_/);

  await press("#share", "Enter");
  await it.page.waitForSelector("#copy-link:focus");
  await keyboard.press("Enter");
  await it.page.waitForSelector("#copy-link::-p-text(Copied)");
  assert.equal(await it.page.evaluate(() => navigator.clipboard.readText()), await it.text("#link"));
  await keyboard.press("Escape");
  await it.page.waitForSelector("#share:focus");
});

await check("it fits a phone, and follows the colour scheme", async (it) => {
  const { page } = it;
  await page.setViewport({ width: 340, height: 700, isMobile: true, hasTouch: true });
  await it.settle();
  const files = { [`${"water_".repeat(12)}.hlsl`]: shaders.WATER_HLSL, "a.json": shaders.deviceFile({ a: true }) };
  await it.pick(files, () => page.tap("#open"));
  for (const control of ["#more summary", "#entries [value=WaterPS]", `${FIRST} [value=reflection]`]) {
    await page.tap(control);
  }
  await it.click(`${SECOND} [value=commands]`);
  assert.match(await it.text(`${FIRST} .view:not([hidden])`), /^WaterPS fragment/);
  const edges = await page.$$eval("header > *, .card, .view, button, select, .fields input, .chips label", (all) =>
    all.map((it) => it.getBoundingClientRect().right),
  );
  assert(Math.max(...edges) <= 340);
  assert(await page.$eval(`${FIRST} .reflection`, (view) => view.scrollWidth <= view.clientWidth));

  const redIn = async (/** @type {string} */ value) => {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    return Number(/\d+/.exec(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor)));
  };
  assert((await redIn("light")) > 200 && (await redIn("dark")) < 50);
});
