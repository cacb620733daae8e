// Joins the parts of the page. Each changes the open view and says so, and all are then drawn from it.

import { asProblem, listTargets, Problem } from "./api.js";
import { fromText } from "./bytes.js";
import { Connection } from "./connection.js";
import { find } from "./dom.js";
import { receiveFiles } from "./drop.js";
import { inspect } from "./entries.js";
import { readFiles, sortFiles, useDevice, withIncludes } from "./files.js";
import { languageOfText, nameFor, takes } from "./languages.js";
import { Library } from "./library.js";
import { tell } from "./notice.js";
import { Pane } from "./pane.js";
import { share } from "./share.js";
import { withSource } from "./view.js";
import { Workbench } from "./workbench.js";

/**
 * @import { Targets } from "./api.js"
 * @import { Entry } from "./entries.js"
 * @import { View } from "./view.js"
 */

/**
 * The page is inert until there is one.
 * @type {View}
 */
let view;
/**
 * Empty until the server has answered.
 * @type {Targets}
 */
let known = { environments: [], devices: [], languages: [], versions: {} };
/**
 * The entry points of the last module that had them all. It has those that macros make.
 * @type {Entry[]}
 */
let reflected = [];

const connection = new Connection(connect);
const library = new Library({ onOpen: open, onFailure: report });
const workbench = new Workbench({
  view: () => view,
  onChange: changed,
  reopen: (it) => library.add(it),
  onReplace: replaceSource,
});
/** @type {import("./pane.js").Page} */
const page = {
  view: () => view,
  onChange: changed,
  onTab: () => library.isExample || library.save(),
  onResult: showResults,
  goTo: (diagnostic) => workbench.goTo(diagnostic),
  addInclude: (name) => workbench.addInclude(name),
};
const [first, second] = [new Pane(0, page), new Pane(1, page)];
const panes = [first, second];

async function connect() {
  await library.start();
  known = await listTargets();
  find("#version", HTMLElement).textContent = known.versions.spvc ?? "";
  library.offer(known.languages);
  open(view);
}

/** @param {View} next */
function open(next) {
  view = next;
  reflected = [];
  for (const part of document.querySelectorAll("[inert]")) part.removeAttribute("inert");
  for (const pane of panes) pane.clear();
  workbench.mark([]);
  draw();
}

function changed() {
  library.save();
  draw();
}

function draw() {
  const inferred = showEntries();
  document.title = `${view.source.name} – spvc playground`;
  workbench.show(known.languages, inferred);
  for (const pane of panes) {
    pane.show(known);
    if (known.languages.length > 0) pane.compile(inferred);
  }
}

/** Returns the options that follow from them. */
function showEntries() {
  const { entries, inferred } = inspect(view);
  const more = reflected.filter(({ name }) => !entries.some((it) => it.name === name));
  workbench.showEntries([...entries, ...more], inferred);
  return inferred;
}

/** @param {Problem} [problem] */
function showResults(problem) {
  if (problem) connection.report(problem);
  first.compareWith(second);
  second.compareWith(first);
  workbench.mark(panes.flatMap(({ diagnostics }) => diagnostics));
  const all = (first.compiled ?? second.compiled)?.reflection.entryPoints ?? [];
  if (!problem && !view.options.entry) reflected = all.length > 1 ? all : [];
  showEntries();
}

/**
 * A text that is pasted over an example, or over a source in another language, is a new piece of work.
 * @param {string} text
 */
function replaceSource(text) {
  const apparent = languageOfText(text) ?? view.language;
  const language = takes(view.language, apparent) ? view.language : apparent;
  if (language === view.language && !library.isExample) return false;
  startSource(text, language);
  return true;
}

/**
 * @param {string} text
 * @param {string} language
 */
function startSource(text, language) {
  library.add(withSource(view, { name: nameFor("untitled", language), bytes: fromText(text) }, language));
  find("#source", HTMLElement).focus();
}

/**
 * @param {File[]} files
 * @param {Node | null} place
 */
async function openFiles(files, place) {
  const card = find("#workbench", HTMLElement);
  card.ariaBusy = "true";
  const { devices, others, complaints } = await readFiles(files);
  card.ariaBusy = "false";
  const missing = panes.flatMap(({ result }) => (result instanceof Problem ? result.missingIncludes : []));
  const { views, includes, unused } = sortFiles(view, others, missing);
  if (unused.length > 0) complaints.push(`No source includes ${unused.join(", ")}.`);
  tell(complaints.join(" "));
  for (const each of views.reverse()) library.add(each);
  if (includes.some(({ name }) => view.includes.some((it) => it.name === name))) {
    // The version that it replaces may have been edited here.
    library.add(withIncludes(structuredClone(view), includes));
  } else {
    view.includes.push(...includes);
  }
  // One device goes to the target that it was dropped on, and otherwise to the second.
  const takers = devices.length > 1 || first.root.contains(place) ? panes : [second];
  for (const [index, device] of devices.entries()) useDevice(view, (takers[index] ?? second).target, device);
  if (devices.length + includes.length > 0) changed();
}

/** @param {unknown} error */
function report(error) {
  const problem = asProblem(error);
  if (!connection.report(problem)) tell(`${problem.message}.`);
}

find("#live", HTMLElement).before(first.root, second.root);
find("#new", HTMLElement).addEventListener("click", () => startSource("", view.language));
find("#share", HTMLElement).addEventListener("click", () => share(view));
receiveFiles((files, place) => view && openFiles(files, place));
connection.start();
