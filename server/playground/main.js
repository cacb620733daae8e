// Joins the editor to the two panes, and asks for a token if the server does.

import { listTargets, Problem, token } from "./api.js";
import { element, find, setOptions } from "./dom.js";
import { Editor } from "./editor.js";
import { refreshLiveView } from "./live.js";
import { Pane } from "./pane.js";
import * as sources from "./sources.js";

const TYPING_PAUSE_MS = 150;
const LIVE_VIEW_PERIOD_MS = 2000;
const STAGES = `compute vertex fragment geometry tesscontrol tesseval task mesh
  raygen intersection anyhit closesthit miss callable`.split(/\s+/);

const examples = find("#example", HTMLSelectElement);
const language = find("#language", HTMLSelectElement);
const stage = find("#stage", HTMLSelectElement);
const optimize = find("#optimize", HTMLSelectElement);
const reset = find("#reset", HTMLButtonElement);
const access = find("#access", HTMLFormElement);
const tokenField = find("#token", HTMLInputElement);
const notice = find("#notice", HTMLElement);
const editor = new Editor(edited);

/** @type {Pane[]} */
let panes = [];
/**
 * The one that the editor holds.
 * @type {sources.Example | undefined}
 */
let example;
let typing = 0;

async function connect() {
  const { environments, languages, versions } = await listTargets();
  notice.hidden = true;
  if (example) return compile(panes);
  find("#version", HTMLElement).textContent = versions.spvc ?? "";
  setOptions(language, languages);
  for (const pane of panes) pane.root.remove();
  panes = ["First target", "Second target"].map(
    (name) =>
      new Pane(name, environments, {
        onChange: (pane) => compile([pane]),
        goTo: (diagnostic) => editor.goTo(diagnostic),
      }),
  );
  find("#live", HTMLElement).before(...panes.map(({ root }) => root));
  await openExample();
}

async function openExample() {
  const chosen = sources.EXAMPLES.find(({ file }) => file === examples.value);
  if (!chosen || panes.length === 0) return;
  for (const pane of panes) pane.invalidate();
  const draft = await sources.open(chosen);
  if (chosen.file !== examples.value) return;
  if (chosen !== example) {
    for (const [index, [target, ...features]] of chosen.panes.entries()) {
      if (panes[index]) panes[index].controls.device = { target, features };
    }
  }
  example = chosen;
  history.replaceState(null, "", `#${chosen.file}`);
  [language.value, stage.value] = [draft.language, draft.stage];
  reset.disabled = !sources.isEdited(chosen);
  editor.show(draft.text, draft.language);
  await compile(panes);
}

function edited() {
  if (!example) return;
  reset.disabled = false;
  if (!sources.keep(example, { text: editor.text, language: language.value, stage: stage.value })) {
    tell("This source is too large for the browser to keep. Save it before you choose another.");
  }
  for (const pane of panes) pane.invalidate();
  clearTimeout(typing);
  typing = window.setTimeout(() => compile(panes), TYPING_PAUSE_MS);
}

/** @param {Pane[]} changed */
async function compile(changed) {
  if (!example) return;
  const hasStage = ["glsl", "hlsl"].includes(language.value);
  find("label:has(#stage)", HTMLElement).hidden = !hasStage;
  const source = {
    text: editor.text,
    fileName: sources.fileName(example, language.value),
    language: language.value,
    stage: hasStage ? stage.value : "",
    optimize: optimize.value,
  };
  const update = async (/** @type {Pane} */ pane) => {
    const problem = await pane.compile(source);
    if (problem?.status === 401) report(problem);
    // The pane that finishes last draws both listings, so that neither holds up the other's timing.
    if (panes.some(({ root }) => root.ariaBusy === "true")) return;
    for (const [index, each] of panes.entries()) each.compareWith(panes[1 - index] ?? each);
    editor.mark(panes.flatMap(({ diagnostics }) => diagnostics));
    await refreshLiveView();
  };
  await Promise.all(changed.map(update));
}

/** @param {unknown} error */
function report(error) {
  if (!(error instanceof Problem)) throw error;
  if (error.status !== 401) return tell(error.diagnostics[0]?.message ?? `${error.message}.`);
  tell(token.get() ? "This server does not know that token." : "This server needs a token with the compile scope.");
  access.hidden = false;
  if (!example) tokenField.focus();
}

/** @param {string} message */
function tell(message) {
  notice.textContent = message;
  notice.hidden = false;
}

for (const name of new Set(sources.EXAMPLES.map((it) => it.language))) {
  const options = sources.EXAMPLES.filter((it) => it.language === name).map(
    ({ title, file }) => new Option(`${title} (${name.toUpperCase()})`, file, false, location.hash === `#${file}`),
  );
  examples.append(element("optgroup", { label: name.toUpperCase() }, options));
}
setOptions(stage, STAGES);
access.hidden = !token.get();
tokenField.value = token.get();

examples.addEventListener("change", () => openExample().catch(report));
reset.addEventListener("click", () => {
  if (example) sources.forget(example);
  openExample().catch(report);
});
language.addEventListener("change", () => {
  editor.show(editor.text, language.value);
  edited();
});
stage.addEventListener("change", edited);
optimize.addEventListener("change", () => compile(panes));
access.addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(tokenField.value);
  connect().catch(report);
});
setInterval(() => document.hidden || refreshLiveView(), LIVE_VIEW_PERIOD_MS);

refreshLiveView();
connect().catch(report);
