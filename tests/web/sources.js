// Examples, and the user's own sources: typed, pasted, dropped and picked.

import assert from "node:assert/strict";
import { FIRST, SECOND } from "./browser.js";
import { assertCommandsGiveTheDownload, check } from "./check.js";
import * as shaders from "./shaders.js";

const STAGES = `${FIRST} .reflection section:has(td.location, td.binding) h2`;

await check("every language has an example, and each compiles for both of its targets", async (it) => {
  const languages = new Set();
  for (const file of await it.values("#library option")) {
    await it.choose("#library", file);
    await it.assertCompiled();
    assert.equal(await it.text(".diagnostics li"), "", file);
    languages.add(await it.value("#language"));
  }
  assert.deepEqual([...languages].sort(), ["glsl", "hlsl", "kir", "opencl", "slang", "spirv", "wgsl"]);
  assert.deepEqual(new Set(await it.values("#language option")), languages);
});

await check("a diagnostic leads to its place, and typing over it mends the source", async (it) => {
  await it.paste("// é 🙂\nkernel fill(out: buffer<u32>) workgroup(1) {\n  out[0] = sevn\n}\n");
  assert.match(await it.text(`${FIRST} .diagnostics li`), /^3:12 error: unknown name `sevn`/);
  assert.deepEqual(await it.texts("#lines .error"), ["  out[0] = sevn"]);
  assert.equal(await it.page.$(".download:enabled"), null);

  await it.click(`${FIRST} .diagnostics button`);
  await it.page.keyboard.type("77\nout[1] = 78");
  await it.settle();
  assert.match(await it.value("#source"), /\n {2}out\[0\] = 77\n {2}out\[1\] = 78\n\}/);
  assert.equal(await it.text("#lines > div"), await it.value("#source"));
  assert.equal(await it.text(".diagnostics li, #lines .error"), "");
  assert.match(await it.text(`${FIRST} .disassembly`), /OpConstant %uint 78/);
});

await check("pasted HLSL with no main compiles, and lists its entry points with their stages", async (it) => {
  await it.paste(shaders.WATER_HLSL);
  await it.assertCompiled();
  assert.deepEqual(await it.values("#entries input"), ["WaterVS", "WaterPS", "Waves"]);
  assert.match(await it.text(STAGES), /^WaterVS vertex/);
  await it.click("#entries [value=WaterPS]");
  assert.match(await it.text(STAGES), /^WaterPS fragment/);
  await it.click("#entries [value=Waves]");
  assert.match(await it.text(STAGES), /^Waves compute, workgroup 8 × 4 × 1/);

  await it.fill("#entry", "Flat");
  assert.match(await it.text(`${FIRST} .diagnostics`), /stage is not known/);
  await it.choose("#stage", "vertex");
  assert.match(await it.text(STAGES), /^Flat vertex/);

  await it.choose("#language", "slang");
  await it.click("#entries [value=WaterPS]");
  assert.match(await it.text(STAGES), /^WaterPS fragment/);
});

await check("a pasted text gets its language, and one of its entry points can be chosen", async (it) => {
  for (const [language, text, ...entries] of /** @type {const} */ ([
    ["wgsl", shaders.TWO_WGSL, "ecke", "färbe"],
    ["opencl", shaders.TWO_OPENCL, "divide", "twice"],
    ["slang", shaders.TWO_SLANG, "reset", "spin"],
    ["kir", shaders.TWO_KIR, "clear", "fill"],
  ])) {
    await it.paste(text);
    assert.equal(await it.value("#language"), language);
    await it.click(`#entries [value=${entries[1]}]`);
    assert.deepEqual(await it.values("#entries input"), ["", ...entries]);
    const compiled = (await it.text(`${FIRST} .disassembly`)).match(/(?<=OpEntryPoint \w+ %\w+ ")[^"]+/g);
    assert.deepEqual(compiled, [entries[1]]);
  }
  await it.paste(shaders.FOG_GLSL);
  assert.match(await it.text(STAGES), /^main fragment/);
});

await check("a file keeps its byte-order mark, line ends and accents, also when it is edited", async (it) => {
  const windows = `\ufeff${shaders.FOG_GLSL.replaceAll("\n", "\r\n")}`;
  const folder = await it.drop({ "brume d'été.frag": windows });
  assert.equal(await it.value("#source"), shaders.FOG_GLSL);
  await it.click("#more summary");
  // The module then has the file's name and text.
  await it.choose("#debugLevel", "lines");
  await assertCommandsGiveTheDownload(it, { folder });

  await it.page.type("#source", "// à\n");
  await it.settle();
  const { bytes } = await it.download(`${FIRST} .commands p button`);
  assert.equal(bytes.toString(), windows.replace("\ufeff", "\ufeff// à\r\n"));
});

await check("files in Latin-1 and UTF-16 compile, and others are refused by name", async (it) => {
  const text = shaders.FOG_GLSL.replace(" 🙂", "");
  await it.drop({ "old.frag": Buffer.from(text, "latin1") });
  assert.equal(await it.value("#source"), text);
  await it.assertCompiled();
  await it.drop({ "wide.txt": Buffer.from(`\ufeff${shaders.WATER_HLSL}`, "utf16le") });
  assert.match(await it.text("#notice"), /wide.txt is in UTF-16/);
  assert.match(await it.text(STAGES), /^WaterVS vertex/);

  await it.drop({ "a.png": "\x89PNG\0", "b.json": "{}", "c.frag": new Uint8Array((16 << 20) + 1) });
  assert.match(await it.text("#notice"), /a.png is neither text nor SPIR-V.*b.json is not.*c.frag is over the limit/);
  assert.equal(await it.value("#source"), shaders.WATER_HLSL);
});

await check("a picked .spv file lists its entry points, and is retargeted", async (it) => {
  await it.paste(shaders.TWO_KIR.replaceAll("u32", "u64"));
  const { bytes } = await it.download(`${FIRST} .download`);
  await it.pick({ "two.spv": bytes }, () => it.page.click("#open"));
  assert.equal(await it.value("#language"), "spirv");
  assert.match(await it.text("#no-editor"), /two.spv is a binary SPIR-V module/);
  assert.match(await it.text(`${SECOND} .emulates`), /Int64/);
  await it.click("#entries [value=fill]");
  await it.reload();
  assert.deepEqual(await it.values("#entries input"), ["", "clear", "fill"]);
  await assertCommandsGiveTheDownload(it);
});

await check("includes are dropped with their source or after it, or pasted", async (it) => {
  const { "lit.frag": source, "gamma.h": gamma, ...library } = shaders.LIT_FILES;
  await it.drop({ "lit.frag": source });
  assert.match(await it.text(`${FIRST} .diagnostics`), /Drop lib\/light.glsl on the page/);
  await it.drop({ ...library, "spare.h": "\n" });
  assert.match(await it.text("#notice"), /No source includes spare.h/);
  await it.click("#dismiss");
  await it.click(`${FIRST} .create`);
  await it.paste(`${gamma}#error here\n`);
  assert.deepEqual(await it.texts("#files label"), ["lit.frag", "lib/light.glsl", "lib/units.h", "gamma.h"]);
  await it.click('#files [value="0"]');
  await it.click(`${FIRST} .diagnostics button`);
  assert.deepEqual(await it.texts("#lines .error"), ["#error here"]);
  await it.paste(gamma);
  await it.assertCompiled();

  await it.click("#remove-file");
  assert.match(await it.text(`${FIRST} .diagnostics`), /Drop gamma.h/);
  await it.click("#undo");
  await it.assertCompiled();
});
