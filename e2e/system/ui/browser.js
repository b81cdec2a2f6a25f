// Chromium, and a tab that notes whatever goes wrong in it.
import { deepEqual } from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launchBrowser() {
  const executablePath = process.env.PATH.split(":")
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("This needs chromium on PATH.");
  return chromium.launch({ executablePath, args: QUIET });
}

/** `complaints` are its console's errors and warnings, its uncaught exceptions, and any request to another origin. */
export async function openTab(browser, origin, options = {}) {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1280, height: 800 },
    ...options,
  });
  context.setDefaultTimeout(15_000);
  const page = await context.newPage();
  const complaints = [];
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type()))
      complaints.push(`${message.text()} ${message.location().url}`);
  });
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on(
    "request",
    (request) => request.url().includes(origin) || complaints.push(`It asked ${request.url()}`),
  );

  const button = (name) => page.getByRole("button", { name, exact: true });
  return {
    page,
    complaints,
    button,
    link: (name) => page.getByRole("link", { name, exact: true }).first(),
    /** Waits for a text to show, within `selector`. */
    sees: (text, selector = "main") => page.locator(selector).getByText(text).first().waitFor(),
    async confirm(name) {
      await button(name).first().click();
      await button(`Yes, ${name}`).click();
      await page.locator("dialog").waitFor({ state: "detached" });
    },
    /** After a test. One that failed is told what the page showed. */
    async settle(test) {
      const heard = complaints.splice(0);
      if (test.state !== "failed") return deepEqual(heard, []);
      console.error([page.url(), await page.locator("body").innerText(), ...heard].join("\n").slice(-3000));
    },
    close: () => context.close(),
  };
}
