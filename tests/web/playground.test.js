// The playground against real servers. The files take turns, so that one browser serves them all.

import { browser } from "./check.js";

try {
  for (const topic of ["sources", "targets", "commands", "keeping", "access"]) await import(`./${topic}.js`);
} finally {
  await browser.close();
}
