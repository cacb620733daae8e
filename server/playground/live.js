// The server's hit rate and latency since it started, from /metrics.

import { element, find, span } from "./dom.js";

const TIERS = ["memory", "in-flight", "disk", "shared"];
const BUCKET = /^spvc_stage_seconds_bucket\{stage="request",le="(.+)"\}$/;

/** @param {string} page Empty if there is none to be had. */
export function showMetrics(page) {
  find("#live", HTMLElement).classList.toggle("failed", !page);
  if (!page) return;
  /** @type {Map<string, number>} */
  const metrics = new Map();
  for (const [, name = "", value] of page.matchAll(/^(\w.*) (\S+)$/gm)) metrics.set(name, Number(value));
  showTiers(metrics);
  showLatency(metrics);
}

/** @param {number} seconds */
export function duration(seconds) {
  const rounded = Number(seconds.toPrecision(2));
  const [scale, unit] = rounded < 1e-3 ? [1e6, "µs"] : rounded < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((rounded * scale).toPrecision(2))} ${unit}`;
}

/** @param {Map<string, number>} metrics */
function showTiers(metrics) {
  const misses = metrics.get("spvc_cache_misses_total") ?? 0;
  const parts = TIERS.map((name) => ({ name, count: metrics.get(`spvc_cache_hits_total{tier="${name}"}`) ?? 0 }))
    .filter(({ name, count }) => count > 0 || metrics.get(`spvc_cache_up{tier="${name}"}`))
    .concat({ name: "miss", count: misses });
  const total = parts.reduce((sum, { count }) => sum + count, 0);
  const percent = (/** @type {number} */ count) => `${Math.round((100 * count) / (total || 1))}%`;

  find("#hit-rate", HTMLElement).textContent = `${percent(total - misses)} hits of ${total.toLocaleString("en")}`;
  const shares = parts.map(({ name, count }) => {
    const share = span(`tier ${name}`, "");
    share.style.flexGrow = String(count / (total || 1));
    return share;
  });
  find("#shares", HTMLElement).replaceChildren(...shares);
  find("#tiers", HTMLElement).replaceChildren(
    ...parts.map(({ name, count }) => element("li", {}, [span(`tier ${name}`, ""), `${name} ${percent(count)}`])),
  );
}

/** @param {Map<string, number>} metrics */
function showLatency(metrics) {
  /** @type {{limit: number, upTo: number, count: number}[]} */
  const buckets = [];
  for (const [name, upTo] of metrics) {
    const limit = Number(BUCKET.exec(name)?.[1]);
    if (limit) buckets.push({ limit, upTo, count: upTo - (buckets.at(-1)?.upTo ?? 0) });
  }
  const total = buckets.at(-1)?.upTo ?? 0;
  const tallest = Math.max(1, ...buckets.map(({ count }) => count));
  const median = buckets.find(({ upTo }) => upTo > 0 && upTo >= total / 2);
  find("#latency", HTMLElement).textContent = median ? `half within ${duration(median.limit)}` : "";

  const bars = buckets.map(({ limit, count }) => {
    const bar = element("span", { title: count > 0 ? `${count} up to ${duration(limit)}` : "" });
    bar.style.height = `${(100 * count) / tallest}%`;
    return bar;
  });
  const histogram = find("#histogram", HTMLElement);
  histogram.replaceChildren(...bars);
  histogram.ariaLabel = `Requests: ${bars.flatMap(({ title }) => title || []).join(", ") || "none"}`;
  const marks = [buckets[0], buckets[buckets.length >> 1], buckets.at(-1)];
  find("#axis", HTMLElement).replaceChildren(...marks.map((it) => span("", it ? duration(it.limit) : "")));
}
