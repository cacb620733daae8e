// Work is never lost, and a link carries it.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";
import { FIRST, Playground, SECOND } from "./browser.js";
import { assertCommandsGiveTheDownload, browser, check, OPEN_SERVER } from "./check.js";
import * as shaders from "./shaders.js";

const OWN = '#library [label="Your work"] option';

/** @param {unknown} view */
const linkTo = (view) => `${OPEN_SERVER}/#view=${deflateSync(JSON.stringify(view)).toString("base64url")}`;
/** @param {string} link */
const viewOf = (link) => JSON.parse(inflateSync(Buffer.from(link.split("=")[1] ?? "", "base64url")).toString());

/**
 * Opens a link in the tab, as pasting it into the address bar does.
 * @param {Playground} it
 * @param {string} link
 */
async function follow(it, link) {
  await it.page.evaluate((href) => location.assign(href), link);
  await it.page.waitForFunction(() => location.hash === "");
  await it.settle();
}

/**
 * The sources of all the user's work, newest first.
 * @param {Playground} it
 */
async function ownSources(it) {
  const sources = [];
  for (const id of await it.values(OWN)) {
    await it.choose("#library", id);
    sources.push(await it.value("#source"));
  }
  return sources;
}

await check("work outlasts a reload, an example, a dropped file, a link and the tab", async (it) => {
  const [example, link] = [await it.value("#source"), await it.link()];
  await it.page.type("#source", "// mine\n");
  await it.choose("#optimize", "size");
  await it.reload();
  assert.deepEqual(await it.values("#source, #optimize"), ["size", `// mine\n${example}`]);

  await it.choose("#library", "splitmix.kir");
  assert.equal(await it.value("#source"), example);
  await it.drop({ "a.frag": shaders.FOG_GLSL });
  await it.page.type("#source", "// edited\n");
  await it.drop({ "a.frag": shaders.FOG_GLSL });
  await follow(it, link);
  await follow(it, link);

  const later = await Playground.open(it.page.browserContext(), OPEN_SERVER, it.faults);
  await later.settle();
  const expected = [example, shaders.FOG_GLSL, `// edited\n${shaders.FOG_GLSL}`, `// mine\n${example}`];
  assert.deepEqual(await ownSources(later), expected);
});

await check("two tabs that edit the same work keep both versions, and a deletion can be undone", async (it) => {
  await it.paste(shaders.TWO_WGSL);
  const other = await Playground.open(it.page.browserContext(), OPEN_SERVER, it.faults);
  await other.settle();
  await other.page.type("#source", "// there\n");
  await other.settle();
  await it.page.bringToFront();
  await it.page.type("#source", "// here\n");
  await it.settle();
  await it.reload();
  const both = ["here", "there"].map((word) => `// ${word}\n${shaders.TWO_WGSL}`);
  assert.deepEqual(await ownSources(it), both);

  await it.page.click("#delete");
  await it.page.waitForSelector("#undo:focus");
  await it.settle();
  assert.equal((await it.values(OWN)).length, 1);
  await it.click("#undo");
  await it.reload();
  assert.deepEqual(await ownSources(it), both.reverse());
});

await check("work that the browser cannot store is said to be so, and leaving asks first", async (it) => {
  const session = await it.page.createCDPSession();
  await session.send("Storage.overrideQuotaForOrigin", { origin: OPEN_SERVER, quotaSize: 1 });
  await it.reload();
  await it.paste(`${shaders.TWO_WGSL}// ${randomBytes(200_000).toString("hex")}`);
  await it.page.waitForSelector("#notice::-p-text(cannot store this work)");
  await it.choose("#library", "saxpy.kir");
  assert((await ownSources(it))[0]?.startsWith(shaders.TWO_WGSL));
  const question = new Promise((resolve) =>
    it.page.once("dialog", (it) => it.dismiss().then(() => resolve(it.type()))),
  );
  await it.page.evaluate(() => location.reload());
  assert.equal(await question, "beforeunload");
});

await check("a link carries the whole view to another browser", async (it) => {
  await it.drop({ ...shaders.LIT_FILES, "private.json": shaders.deviceFile({ unused: true }) });
  await it.drop({ "desk.json": shaders.deviceFile({ desk: true }) });
  await it.fill("#defines", "NAME=é");
  await it.choose("#optimize", "performance");
  await it.choose(`${FIRST} .version`, "1.4");
  await it.click(`${SECOND} [value=reflection]`);
  const link = await it.link();
  assert(link.startsWith(`${OPEN_SERVER}/#`));
  assert(!JSON.stringify(viewOf(link)).includes("private.json"));

  const profile = await browser.createBrowserContext();
  const colleague = await Playground.open(profile, link, it.faults);
  await colleague.settle();
  await colleague.reload();
  await colleague.assertCompiled();
  const controls = "main :is(textarea, select:not(#library), input:not([type]), :checked:is(input))";
  assert.deepEqual(await colleague.values(controls), await it.values(controls));
  for (const part of ["#files", ".disassembly", ".commands", ".view:not([hidden])"]) {
    assert.equal(await colleague.text(part), await it.text(part));
  }
  await profile.close();
});

await check("a damaged or huge link gets a message, and the work stays", async (it) => {
  await it.paste(shaders.TWO_WGSL);
  const link = await it.link();
  const view = viewOf(link);
  for (const [bad, message] of /** @type {const} */ ([
    [link.slice(0, -9), /damaged/],
    [`${OPEN_SERVER}/#view=%%%`, /damaged/],
    [linkTo(null), /damaged/],
    [linkTo({ ...view, targets: [] }), /damaged/],
    [linkTo({ ...view, options: { entry: "\x1b[201~\x03" } }), /damaged/],
    [linkTo({ ...view, source: { name: "a", bytes: " ".repeat(5 << 20) } }), /too large/],
  ])) {
    await follow(it, bad);
    assert.match(await it.text("#notice"), message);
    await it.click("#dismiss");
  }
  assert.deepEqual(await ownSources(it), [shaders.TWO_WGSL]);

  await follow(it, linkTo({ ...view, source: { name: "long.wgsl", bytes: "\n".repeat(100_000) } }));
  assert.match(await it.text("#no-editor"), /too long to edit here/);
  await it.drop({ "noise.wgsl": `// ${randomBytes(900_000).toString("hex")}`.replace(/.{80}/g, "$&\n//") });
  await it.page.click("#share");
  await it.page.waitForSelector("#notice::-p-text(too large for a link)");
});

await check("text from a link stays text, in the page and in the shell", async (it) => {
  const markup = "<img src=x onerror=alert(1)>";
  const shell = "$(touch a) `touch b` '; touch c; ' %s é";
  const view = viewOf(await it.link());
  const source = { name: `-${shell}.spvasm`, bytes: shaders.emptyAssembly(markup) };
  await follow(it, linkTo({ ...view, source, language: "spirv", options: { entry: markup } }));
  for (const part of ["#lines", `${FIRST} .disassembly`, `${FIRST} .reflection`, `${FIRST} .commands`]) {
    assert((await it.text(part)).includes(part.endsWith("commands") ? `'${markup}'` : markup), part);
  }
  const plain = await assertCommandsGiveTheDownload(it);
  assert.deepEqual(readdirSync(plain.folder), [`_${shell}.spvasm`]);

  const device = { name: `@${shell}.json`, bytes: shaders.deviceFile({ one: true }) };
  const glsl = {
    source: { name: `${shell}.comp`, bytes: shaders.SUM_GLSL },
    includes: [{ name: `${shell}.h`, bytes: "\n" }],
    devices: [device],
    language: "glsl",
    options: { pathPrefixMap: `"@${shell}=\\"`, nanClamp: "on" },
    targets: [{ ...view.targets[0], device: device.name, environment: "" }, view.targets[1]],
  };
  await follow(it, linkTo(glsl));
  assert.equal(readdirSync((await assertCommandsGiveTheDownload(it)).folder).length, 3);

  await follow(
    it,
    linkTo({ ...view, language: markup, targets: view.targets.map(() => ({ ...view.targets[0], tab: markup })) }),
  );
  assert((await it.text(`${SECOND} .diagnostics`)).includes(markup));
  assert.equal(await it.page.$("main img"), null);
  await assert.rejects(
    it.page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>")),
    /TrustedHTML/,
  );
  it.faults = it.faults.filter((fault) => !fault.includes("TrustedHTML"));
});
