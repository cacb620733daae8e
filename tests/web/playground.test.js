// The playground against real servers. tests/farm/tests/farm/web.rs starts them, and runs this.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, Playground } from "./browser.js";

const { OPEN_SERVER = "", GUARDED_SERVER = "", TOKEN = "" } = process.env;
const FIRST = '[aria-label="First target"]';
const SECOND = '[aria-label="Second target"]';
const browser = await launch();

/**
 * @param {string} name
 * @param {(playground: Playground) => Promise<void>} body
 */
function check(name, body, server = OPEN_SERVER) {
  return test(name, async (context) => {
    const playground = await Playground.open(browser, server);
    context.after(() => playground.page.close());
    if (server === OPEN_SERVER) await playground.settle();
    await body(playground);
    assert.deepEqual(playground.faults, []);
  });
}

/**
 * Saves the source and the module of the first pane, and runs each command that it shows.
 * @param {Playground} it
 * @param {string} stem
 */
async function assertCommandsGiveTheDownload(it, stem) {
  const folder = resolve(mkdtempSync("downloads"));
  const session = await browser.target().createCDPSession();
  await session.send("Browser.setDownloadBehavior", { behavior: "allow", downloadPath: folder });
  await it.click(`${FIRST} [value=commands]`);
  const source = await it.text(`${FIRST} .commands a`);
  await it.click(`${FIRST} .commands a`);
  await it.click(`${FIRST} .download`);
  const module = `${folder}/${stem}.spv`;
  for (let tries = 0; tries < 1200 && ![module, `${folder}/${source}`].every(existsSync); tries++) await sleep(50);
  const downloaded = readFileSync(module);
  assert.equal(downloaded.readUInt32LE(), 0x07230203);
  assert.equal(await it.text(`${FIRST} .size`), `${downloaded.length.toLocaleString("en")} bytes`);

  const commands = await it.texts(`${FIRST} .commands pre`);
  assert.equal(commands.length, 2);
  for (const command of commands) {
    assert(!command.includes(TOKEN));
    rmSync(module);
    execSync(command, { cwd: folder, env: { ...process.env, SPVC_TOKEN: TOKEN } });
    assert.deepEqual(readFileSync(module), downloaded, command);
  }
}

await check("every example compiles for both of its targets", async (it) => {
  const files = await it.page.$$eval("#example option", (options) => options.map(({ value }) => value));
  assert(files.length >= 10);
  for (const file of files) {
    await it.choose("#example", file);
    assert.equal(await it.text(".diagnostics li, #notice:not([hidden])"), "", file);
    for (const pane of [FIRST, SECOND]) assert.match(await it.text(`${pane} .disassembly .keyword`), /OpReturn/);
  }
});

await check("switching Int64 off by keyboard shows limbs, in KIR and in GLSL", async (it) => {
  for (const file of ["splitmix.kir", "fnv.comp"]) {
    await it.choose("#example", file);
    assert.deepEqual(await it.texts(`${FIRST} .capabilities code`), ["Shader", "Int64"]);
    assert.doesNotMatch(await it.text(`${FIRST} .disassembly`), /OpUMulExtended/);
    assert.match(await it.text(`${SECOND} .differs`), /OpUMulExtended/);

    await it.page.focus("#source");
    for (const _ of ["target", "other features", "Int8", "Int16", "Int64"]) await it.page.keyboard.press("Tab");
    await it.page.keyboard.press("Space");
    await it.settle();
    assert.deepEqual(await it.texts(`${FIRST} .capabilities code`), ["Shader"]);
    assert.match(await it.text(`${FIRST} .disassembly`), /OpUMulExtended/);
    assert.match(await it.text(`${FIRST} .badge`), /^hit/);
    assert.equal(await it.text(".differs"), "");
  }
});

await check("a diagnostic leads to its place, and typing over it mends the source", async (it) => {
  await it.paste("// é 🙂\nkernel fill(out: buffer<u32>) workgroup(1) {\n  out[0] = sevn\n}\n");
  assert.match(await it.text(`${FIRST} .diagnostics li`), /^3:12 error: unknown name `sevn`/);
  assert.deepEqual(await it.texts("#lines .error"), ["  out[0] = sevn"]);
  assert.equal(await it.page.$(".download[href]"), null);

  await it.click(`${FIRST} .diagnostics button`);
  await it.page.keyboard.type("77\nout[1] = 78");
  await it.settle();
  assert.match(await it.source(), /\n {2}out\[0\] = 77\n {2}out\[1\] = 78\n\}/);
  assert.equal(await it.text("#lines > div"), await it.source());
  assert.equal(await it.text(".diagnostics li, #lines .error"), "");
  assert.match(await it.text(`${FIRST} .disassembly`), /OpConstant %uint 78/);
});

await check("edits outlast another example and a reload, until they are reset", async (it) => {
  const original = await it.source();
  await it.paste(`// mine\n${original}`);
  await it.choose("#example", "saxpy.kir");
  await it.page.reload();
  await it.settle();
  assert.match(await it.source(), /kernel saxpy/);
  await it.choose("#example", "splitmix.kir");
  assert.equal(await it.source(), `// mine\n${original}`);
  await it.click("#reset");
  assert.equal(await it.source(), original);
});

await check("reflection says how each API binds the kernel", async (it) => {
  await it.choose("#example", "saxpy.kir");
  const lastRow = (/** @type {string} */ pane) => it.texts(`${pane} .reflection tr:last-child td`);
  assert.deepEqual(await lastRow(FIRST), ["y", "buffer<f32>", "set 0, binding 2", "stride 4"]);
  assert.deepEqual(await lastRow(SECOND), ["len(y)", "u32", "argument 3", "4 B"]);
});

await check("the commands give the module that the page does", async (it) => {
  await it.choose("#example", "fnv.comp");
  await it.choose("#optimize", "size");
  await assertCommandsGiveTheDownload(it, "fnv");
  await it.choose("#example", "splitmix.kir");
  await it.choose(`${FIRST} .target`, "opencl2.0");
  await it.click(`${FIRST} [value=Int64]`);
  assert.match(await it.text(`${FIRST} .commands`), /features=-Int64/);
  await assertCommandsGiveTheDownload(it, "splitmix");
});

await check("markup in a source, a name or a message stays text", async (it) => {
  const markup = "<img src=x onerror=alert(1)>";
  await it.choose("#language", "spirv");
  await it.paste(`OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "${markup}"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %type = OpTypeFunction %void
    %main = OpFunction %void None %type
    %label = OpLabel
    OpReturn
    OpFunctionEnd`);
  await it.page.type(`${SECOND} .more`, "<img>'$(x)\n");
  await it.settle();
  for (const part of ["#lines", `${FIRST} .disassembly`, `${FIRST} .reflection`]) {
    assert((await it.text(part)).includes(markup), part);
  }
  assert.match(await it.text(`${SECOND} .diagnostics`), /<img>/);
  assert((await it.text(`${SECOND} .commands`)).includes(String.raw`--features '<img>'\''$(x)'`));
  assert.equal(await it.page.$("main img"), null);

  await assert.rejects(
    it.page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>")),
    /TrustedHTML/,
  );
  it.faults = it.faults.filter((fault) => !fault.includes("TrustedHTML"));
});

await check("the live view counts hits and times requests", async (it) => {
  await it.page.waitForFunction(() =>
    /^[1-9]\d*% hits of/.test(document.querySelector("#hit-rate")?.textContent ?? ""),
  );
  assert.match(await it.text("#tiers li"), /^memory [1-9]\d*%\nin-flight \d+%\ndisk \d+%\nmiss [1-9]\d*%$/);
  assert.match(await it.text("#latency"), /^half within [\d.]+ [µm]?s$/);
});

await check("it fits a narrow window, and follows the colour scheme", async ({ page }) => {
  await page.setViewport({ width: 340, height: 700 });
  const edges = await page.$$eval("header > *, .card, .bar > *", (all) =>
    all.map((it) => it.getBoundingClientRect().right),
  );
  assert(Math.max(...edges) <= 340);
  const redIn = async (/** @type {string} */ value) => {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    return Number(/\d+/.exec(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor)));
  };
  assert((await redIn("light")) > 200 && (await redIn("dark")) < 50);
});

await check(
  "a server with tokens asks for one",
  async (it) => {
    await it.page.waitForSelector("#token:focus");
    assert.match(await it.text("#notice"), /needs a token/);
    await it.page.keyboard.type("wröng\n");
    await it.page.waitForSelector("#notice::-p-text(does not know)");
    await it.page.$eval("input#token", (field) => field.select());
    await it.page.keyboard.type(`${TOKEN}\n`);
    await it.settle();
    await it.page.waitForSelector("#notice[hidden]");
    await assertCommandsGiveTheDownload(it, "splitmix");
  },
  GUARDED_SERVER,
);

await browser.close();
