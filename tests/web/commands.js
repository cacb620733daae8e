// The options, and the command lines that give the same module as the page.

import assert from "node:assert/strict";
import { FIRST } from "./browser.js";
import { assertCommandsGiveTheDownload, check, OPEN_SERVER } from "./check.js";
import * as shaders from "./shaders.js";

/**
 * Sets each control in turn. Each must change the module, and the commands must follow.
 * @param {import("./browser.js").Playground} it
 * @param {import("./browser.js").Files} files
 * @param {Record<string, string | true>} settings By selector.
 */
async function assertEachCounts(it, files, settings) {
  const folder = await it.drop(files);
  await it.page.$eval("details#more", (more) => more.setAttribute("open", ""));
  let earlier = (await it.download(`${FIRST} .download`)).bytes;
  for (const [selector, value] of Object.entries(settings)) {
    if (value === true) await it.click(selector);
    else if (await it.page.$(`${selector}:is(select)`)) await it.choose(selector, value);
    else await it.fill(selector, value);
    const { bytes } = await assertCommandsGiveTheDownload(it, { folder });
    assert(!bytes.equals(earlier), `${selector} should change the module`);
    earlier = bytes;
  }
}

await check("the page has a control for every option of the API", async (it) => {
  const { schemas } = (await (await fetch(`${OPEN_SERVER}/openapi.json`)).json()).components;
  const fields = Object.keys({ ...schemas.CompileRequest.properties, ...schemas.ShaderOptions.properties });
  const controls = await it.page.$$eval("#workbench .fields [id]", (all) => all.map(({ id }) => id));
  const files = ["source", "kir", "includes", "fileName"];
  const ofTargets = ["target", "features", "spirvVersion", "devices"];
  assert.deepEqual(
    new Set(fields.filter((field) => !controls.includes(field))),
    new Set([...files, ...ofTargets, "disassemble", "debugInfo", "shader"]),
  );
});

await check("the commands follow the options of GLSL", async (it) => {
  await assertEachCounts(
    it,
    { "fog.frag": shaders.FOG_GLSL },
    {
      "#defines": `-DUNUSED "DENSITY=(1 % 2 + 0.25)"`,
      "#entry": "fog",
      "#glslVersion": "460core",
      "#debugLevel": "source",
      "#pathPrefixMap": "fog=src/fog",
      "#optimize": "size",
      "#bindingBases": "ubo=8, texture=16",
      "#nanClamp": true,
      [`${FIRST} .environment`]: "vulkan1.3",
      [`${FIRST} .version`]: "1.4",
    },
  );
  await assertEachCounts(it, { "sum.comp": shaders.SUM_GLSL }, { "#stripNames": true });
  await it.fill("#requireCompiler", (await (await fetch(`${OPEN_SERVER}/v1/targets`)).json()).compiler);
  await assertCommandsGiveTheDownload(it);
  await it.fill("#requireCompiler", "another");
  assert.equal(await it.page.$(".download:enabled"), null);
});

await check("the commands follow the options of the other languages", async (it) => {
  await assertEachCounts(it, { "water.hlsl": shaders.WATER_HLSL }, { "#invertY": true, "#entry": "WaterPS" });
  await assertEachCounts(it, { "two.wgsl": shaders.TWO_WGSL }, { "#defines": "größe=3" });
  await assertEachCounts(it, { "two.slang": shaders.TWO_SLANG }, { "#slangOptions": "-matrix-layout-row-major" });
  await assertEachCounts(
    it,
    { "two.cl": shaders.TWO_OPENCL.replace(", 2)", ", __OPENCL_C_VERSION__)") },
    { "#workgroupSize": "8 x 2", "#clStd": "CL2.0", "#clOptions": "-cl-fp32-correctly-rounded-divide-sqrt -w" },
  );
  await it.fill("#workgroupSize", "many");
  assert.match(await it.text(`${FIRST} .diagnostics`), /a workgroup size is like 64,1,1/);
});

await check("the commands give bindings and locations to a shader that states none", async (it) => {
  const folder = await it.drop({ "bare.frag": shaders.FOG_GLSL.replace(/layout\((?:set|location).*?\)/g, "") });
  assert.equal(await it.page.$(".download:enabled"), null);
  await it.click("#more summary");
  await it.click("#autoBindUniforms");
  await it.click("#autoMapLocations");
  await assertCommandsGiveTheDownload(it, { folder });
});

await check("the commands follow devices and features", async (it) => {
  await it.choose(`${FIRST} .device`, "VP_ANDROID_baseline_2022");
  await assertEachCounts(it, { "sum.comp": shaders.SUM_GLSL }, { [`${FIRST} [value=Int64]`]: true });
  await assertEachCounts(
    it,
    { "sum.comp": shaders.SUM_GLSL, "100% fleet.json": shaders.deviceFile({ small: false, "large (é)": true }) },
    {
      [`${FIRST} .device`]: "100% fleet.json",
      [`${FIRST} .profile`]: "large (é)",
      [`${FIRST} .features`]: "-Int64",
      [`${FIRST} .environment`]: "vulkan1.0",
    },
  );
});

await check("the commands send includes and Slang's modules under the names that the page does", async (it) => {
  await assertEachCounts(it, shaders.LIT_FILES, { "#debugLevel": "source" });
  const modules = {
    "glow.slang": 'import lib.some_light;\n[shader("fragment")] float4 glow() : SV_Target { return light(); }\n',
    "lib/some-light.slang": "public float light() { return 3; }\n",
  };
  await assertEachCounts(it, modules, { "#debugLevel": "lines" });
  const kernel = { "k.cl": '#include "k.h"\nkernel void k(global int *x) { *x = K; }\n', "k.h": "#define K 4\n" };
  await assertEachCounts(it, kernel, { "#debugLevel": "lines" });
});

await check("the commands follow the options that only glslang has", async (it) => {
  const packed = shaders.FOG_GLSL.replace("vec3 tint;", "float first; vec3 tint;");
  await assertEachCounts(
    it,
    { "fog.frag": packed },
    { "#preamble": "#define DENSITY 0.75\n#undef X", "#hlslOffsets": true, "#bindingBases": "fragment:ubo@1=8" },
  );
  await assertEachCounts(
    it,
    { "half.hlsl": `${shaders.WATER_HLSL}half4 Dim(half4 c : COLOR) : SV_Target { return c * c; }` },
    { "#sourceEntry": "Dim", "#hlsl16bitTypes": true, "#removeUnusedBindings": true },
  );
  const limited = shaders.FOG_GLSL.replace("* STEPS", "* gl_MaxDrawBuffers");
  await assertEachCounts(it, { "limited.frag": limited }, { "#glslangDefaults": true });
});
