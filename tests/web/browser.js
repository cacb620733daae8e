// Drives the playground in Debian's headless Chromium.

import puppeteer from "puppeteer-core";

/** @import { Browser, Page } from "puppeteer-core" */

/** How long to wait for what should come at once, on a machine that may be busy. */
const WAIT_LIMIT_MS = 120_000;

export function launch() {
  return puppeteer.launch({
    executablePath: "/usr/bin/chromium",
    pipe: true,
    timeout: WAIT_LIMIT_MS,
    // Chromium's sandbox does not start as root or in a container. It loads only our own page.
    args: [
      "--no-sandbox",
      "--no-proxy-server",
      "--disable-lcd-text",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    ],
  });
}

export class Playground {
  /**
   * Uncaught errors, breaches of the content security policy, and requests to other hosts.
   * @type {string[]}
   */
  faults = [];

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * @param {Browser} browser
   * @param {string} url
   */
  static async open(browser, url) {
    const page = await browser.newPage();
    const playground = new Playground(page);
    const { faults } = playground;
    page.setDefaultTimeout(WAIT_LIMIT_MS);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.text().startsWith("Failed to load") || faults.push(message.text()));
    page.on("request", (it) => new URL(it.url()).origin === new URL(url).origin || faults.push(it.url()));
    await page.setViewport({ width: 1440, height: 800 });
    await page.goto(url);
    return playground;
  }

  /** Waits until both panes show the result for what the page now holds. */
  async settle() {
    await this.page.waitForFunction(() => document.querySelectorAll('.pane[aria-busy="false"]').length === 2, {
      polling: "mutation",
    });
  }

  /**
   * @param {string} selector
   * @param {string} value
   */
  async choose(selector, value) {
    await this.page.select(selector, value);
    await this.settle();
  }

  /** @param {string} selector */
  async click(selector) {
    await this.page.click(selector);
    await this.settle();
  }

  /**
   * Replaces the source, as pasting does.
   * @param {string} text
   */
  async paste(text) {
    await this.page.focus("#source");
    await this.page.$eval("textarea", (area) => area.select());
    await this.page.keyboard.sendCharacter(text);
    await this.settle();
  }

  /** @param {string} selector */
  texts(selector) {
    return this.page.$$eval(selector, (found) => found.map((it) => it.textContent ?? ""));
  }

  /** @param {string} selector */
  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  source() {
    return this.page.$eval("textarea", (area) => area.value);
  }
}
