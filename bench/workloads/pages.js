// The web pages in Chromium, over 1,000 active nodes and 10,000 allocations, while a job of 100 is replaced every second.
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, openTab } from "../../e2e/system/ui/browser.js";
import { census, jobOf, jobsOf, register } from "../jobs.js";
import { percentile } from "../meters.js";
import { addNodes, USUAL_NODE } from "../nodes.js";
import { drive } from "../trial.js";

const WATCHED_SECONDS = 8;
const PAGES = {
  map: ["/ui/", "[data-node]"],
  clients: ["/ui/clients", "tbody"],
  allocations: ["/ui/allocations", "tbody"],
};

/** Runs in the page. It scrolls up and down, and gives the time between frames. */
function frameGaps(forMs) {
  return new Promise((resolve) => {
    const times = [];
    const draw = (nowMs) => {
      times.push(nowMs);
      scrollTo(0, 200 + 200 * Math.sin(nowMs / 300));
      if (nowMs - times[0] < forMs) requestAnimationFrame(draw);
      else resolve(times.slice(1).map((atMs, i) => atMs - times[i]));
    };
    requestAnimationFrame(draw);
  });
}

async function large(trial) {
  trial.startServers(1);
  const server = await trial.leader();
  await addNodes(trial, "nodes", { ...USUAL_NODE, count: trial.scaled(1000), isActive: true });
  const jobs = jobsOf("bulk", trial.scaled(100), { count: 100 });
  await drive(jobs.length, 4, (i) => register(server, jobs[i]));
  await trial.until("them to run", async () => (await census(server)).Running === 100 * jobs.length, {
    everyMs: 500,
  });
  const browser = await launchBrowser();
  const figures = {};
  let turns = 0;
  async function churn() {
    for (let left = WATCHED_SECONDS; left > 0; left--, await sleep(1000)) {
      await register(server, jobOf(`churn-${++turns}`, { count: 100 }));
      await server.send("DELETE", `/v1/job/churn-${turns - 1}`);
    }
  }
  try {
    const { page, complaints } = await openTab(browser, `http://${server.address}:${server.port}`);
    for (const [name, [path, selector]] of Object.entries(PAGES)) {
      const startMs = performance.now();
      await page.goto(path);
      await page.locator(selector).first().waitFor();
      figures[`${name}_shown_ms`] = performance.now() - startMs;
      const [gaps] = await Promise.all([page.evaluate(frameGaps, 1000 * WATCHED_SECONDS), churn()]);
      figures[`${name}_frames_per_s`] = gaps.length / WATCHED_SECONDS;
      figures[`${name}_frame_p99_ms`] = percentile(gaps, 0.99);
    }
    if (complaints.length > 0) throw new Error(complaints.join("\n"));
    return figures;
  } finally {
    await browser.close();
  }
}

export const pages = { large };
