// Devices, emulation and reflection.

import assert from "node:assert/strict";
import { FIRST, SECOND } from "./browser.js";
import { check } from "./check.js";
import * as shaders from "./shaders.js";

await check("a target says what it emulates, and what that adds to the native module", async (it) => {
  await it.paste(shaders.SUM_GLSL);
  assert.equal(await it.text(`${FIRST} .emulates`), "Emulates nothing");
  assert.deepEqual(await it.texts(`${SECOND} .emulates code`), ["Int64"]);
  const [native = 0, emulated = 0] = (await it.texts(".status .count")).map((text) => Number(text.replace(/\D/g, "")));
  assert(emulated > native);
  assert.match(await it.text(`${SECOND} .emulates b`), new RegExp(`^\\+${emulated - native} instructions`));
  assert.match((await it.rows(`${SECOND} .emulation`, "By opcode")).join("\n"), /^OpUMulExtended\|0\|\d+\|\+\d+$/m);
  assert.match(await it.text(`${SECOND} .differs`), /OpUMulExtended/);

  await it.choose("#library", "histogram.kir");
  await it.click(`${FIRST} [value=StorageBuffer8BitAccess]`);
  assert.equal(await it.value(`${FIRST} .features`), "Int8");
  assert((await it.texts(`${FIRST} .emulates code`)).includes("StorageBuffer8BitAccess"));
});

await check("a built-in device sets the environment and the features, and has limits", async (it) => {
  await it.paste(shaders.SUM_GLSL);
  await it.choose(`${FIRST} .device`, "VP_ANDROID_baseline_2021");
  assert.match(await it.text(`${FIRST} .disassembly`), /Version: 1\.0/);
  assert.deepEqual(await it.texts(`${FIRST} .emulates code`), ["Int64"]);
  await it.paste(shaders.SUM_GLSL.replace("= 32", "= 512"));
  assert.match(await it.text(`${FIRST} .diagnostics`), /maxComputeWorkGroup.*VP_ANDROID_baseline_2021/);
});

await check("a dropped vulkaninfo file is the device of the target that it lands on", async (it) => {
  await it.paste(shaders.SUM_GLSL);
  await it.drop({ "desk.json": shaders.deviceFile({ desk: true }) }, SECOND);
  // It has the same name, and is in UTF-16, as PowerShell writes.
  await it.drop({ "desk.json": Buffer.from(`\ufeff${shaders.deviceFile({ phone: false })}`, "utf16le") }, FIRST);
  assert.deepEqual(await it.values(".device"), ["desk-2.json", "desk.json"]);
  assert.deepEqual(await it.texts(`${FIRST} .capabilities code`), ["Shader"]);
  assert.deepEqual(await it.texts(`${FIRST} .emulates code`), ["Int64"]);
  assert.deepEqual(await it.texts(`${SECOND} .capabilities code`), ["Shader", "Int64"]);

  await it.choose("#library", "splitmix.kir");
  await it.choose(`${SECOND} .device`, "desk.json");
  assert.deepEqual(await it.texts(`${SECOND} .capabilities code`), ["Shader", "Int64"]);

  const both = { "fleet.json": shaders.deviceFile({ small: false, large: true }) };
  await it.pick(both, () => it.page.click(`${FIRST} .pick`));
  assert.deepEqual(await it.texts(`${FIRST} .emulates code`), ["Int64"]);
  await it.choose(`${FIRST} .profile`, "large");
  assert.equal(await it.text(`${FIRST} .emulates`), "Emulates nothing");
});

await check("reflection has tables of bindings, blocks and locations", async (it) => {
  const rows = (/** @type {string} */ caption) => it.rows(`${FIRST} .reflection`, caption);
  await it.paste(shaders.FOG_GLSL);
  assert.deepEqual(await rows("Bindings"), ["1|4|air|uniform buffer|Air, 80 B"]);
  assert.deepEqual(await rows("air"), ["0|12|tint|vec<3, f32>|", "16|64|view|mat<4, 4, f32>|stride 16, column-major"]);
  assert.deepEqual(await rows("Push constants"), ["0|4|near|f32", "4|4|far|f32"]);
  assert.deepEqual(await rows("Inputs"), ["2|tile|vec<2, i32>|R32G32_SINT|Flat"]);
  assert.deepEqual(await rows("Outputs"), ["0|colour|vec<4, f32>|R32G32B32A32_SFLOAT"]);
  assert.deepEqual(await rows("Specialization"), ["7|STEPS|i32|3"]);

  await it.paste(shaders.TWO_WGSL);
  assert.deepEqual(await rows("Inputs"), ["3|ort|vec<2, f32>|R32G32_SFLOAT"]);
  assert.equal((await rows("Outputs")).length, 2);

  await it.choose("#library", "saxpy.kir");
  assert.equal((await it.rows(`${SECOND} .reflection`, "Arguments")).at(-1), "3|4|len(y)|u32|");
});

await check("reflection has the stages between vertex and fragment", async (it) => {
  await it.fill(`${FIRST} .features`, "all");
  await it.paste(`#version 450
    layout(triangles) in;
    layout(points, max_vertices = 1) out;
    layout(location = 1) in Corner { vec2 uv; mat2 turn; } corners[];
    void main() { gl_Position = vec4(corners[0].turn * corners[0].uv, 0, 1); EmitVertex(); }`);
  assert.match(await it.text(`${FIRST} .reflection h2`), /^main geometry, Triangles.*OutputVertices 1/);
  const inputs = await it.rows(`${FIRST} .reflection`, "Inputs");
  assert.deepEqual(
    inputs.map((row) => row.split("|", 2).join()),
    ["1,corners.uv", "2–3,corners.turn"],
  );
  assert.match((await it.rows(`${FIRST} .reflection`, "To enable")).join(), /geometryShader/);
});
