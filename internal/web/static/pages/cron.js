// Scheduled jobs and their runs.
import { button, change } from "../actions.js";
import { strip } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, count, duration, money, spaced, spend } from "../format.js";
import { markdown } from "../markdown.js";
import { badge, banner, card, dotted, empty, heading, nothing, stat, toneOf, when } from "../parts.js";
import { link } from "../route.js";

/** @param {Api.Job} job */
function jobRow(job) {
  /** @param {string} action */
  const act = (action) => () => change("job", { id: job.id, action });
  const state = job.running ? "running" : job.finished ? "finished" : job.enabled ? "enabled" : "paused";
  return h("div.row.job", { "data-key": job.id },
    h("div.grow", h("div.name", h("a.line", { href: link("cron", "", { job: job.id }) }, job.name), badge(state, job.hold === "cutover" ? "paused until cutover" : state)),
      h("small.line", job.prompt || job.script),
      h("small", dotted(h("code", job.schedule), job.timezone, job.problem || (job.next_due && ["next ", when(job.next_due)])))),
    job.recent.length > 0 && strip(job.recent.map(toneOf), `Latest runs: ${spaced(job.recent.join(", "))}`),
    h("div.actions", button("Run now", act("run")), !job.finished && (job.enabled ? button("Pause", act("pause")) : button("Resume", act("resume")))));
}

/** @param {Api.JobRun} run */
const runRow = (run) =>
  h("details.run", { "data-key": `${run.job} ${run.run}` },
    h("summary.row", h("div.grow", h("strong.line", `${run.name} `, h("small", `run ${run.run}`)), h("small.line", (run.reason || run.output || "").slice(0, 300))),
      run.late && badge("late"), run.deliveries?.some((d) => d.state === "failed") && badge("failed", "not delivered"), badge(run.status), when(run.started)),
    h("div.inside", run.reason && h("p.words", run.reason), run.output && markdown(run.output), run.notices?.map((notice) => banner(notice)),
      run.deliveries?.map((d) => h("small", `To ${d.target}: ${d.state}`, d.error && ` (${d.error})`)),
      h("small", dotted(duration((run.ms ?? 0) / 1000), spend(run.usage), run.conversation && h("a", { href: link("conversations", run.conversation) }, "Open the trace")))));

/** @type {import("../main.js").Page} */
export async function cron({ query }) {
  const { jobs, runs, status, warning } = await get("jobs", query);
  const head = heading("Scheduled jobs", "What runs while you are away, and how each run ended.");
  if (!jobs.length) return [head, empty("cron", "No jobs yet", 'Ask for one in a chat, or run `assay cron create "0 8 * * *" "Sum up my inbox"`.')];
  return [
    head, warning && banner(warning),
    h("div.stats",
      stat("Enabled", amount(status.enabled), `of ${count(status.jobs, "job")}`),
      stat("Next due", status.next_due ? when(status.next_due) : "None"),
      stat("Failing", amount(status.failing.length), status.failing.slice(0, 3).join(", ")),
      stat("Spent today", money(status.spent_today.usd), status.daily_limit.usd > 0 && `of ${money(status.daily_limit.usd)}`)),
    card("Jobs", "", h("div.rows", jobs.map(jobRow))),
    card("Latest runs", query.job && h("a", { href: link("cron") }, "Show those of every job"), runs.length ? h("div.rows", runs.map(runRow)) : nothing("There has been no run yet.")),
  ];
}
