// One skill: why it has its tier, and what it says.
import { ask, button, change, field } from "../actions.js";
import { curve, daily, legend } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, capital, count, minute, percent, sentence } from "../format.js";
import { markdown } from "../markdown.js";
import { back, badge, banner, card, dotted, heading, nothing, prose, stat, tabs, verbatim, when } from "../parts.js";
import { link } from "../route.js";
import { flags } from "./skills.js";

/** @param {Api.SkillStory} s */
function actions(s) {
  /** @param {string} action @param {string} [reason] */
  const act = (action, reason = "") => change("skill", { id: s.id, version: s.version, action, reason });
  const reject = () => ask(`Reject ${s.name}?`,
    [h("p", "It is quarantined, in this and later versions, until you take that back."), field("Reason (optional)", h("input", { name: "reason" }))],
    "Reject", ({ reason }) => act("reject", reason), "danger");
  return [
    s.pinned ? button("Unpin", () => act("unpin")) : button("Pin", () => act("pin")),
    (s.approved || s.rejected) && button(`Withdraw ${s.approved ? "approval" : "rejection"}`, () => act("withdraw")),
    !s.rejected && button("Reject", reject),
    !s.approved && button("Approve", () => act("approve"), "primary", "check"),
  ];
}

/** @param {Api.Point[]} all */
function overTime(all) {
  const points = all.slice(-100);
  if (!points.length) return nothing("No outcome yet. One comes of a check in a turn that uses the skill, of a trial, or of your /good or /bad.");
  const [first, last] = [points[0], points[points.length - 1]];
  return [
    curve(points.map((p, i) => ({
      x: points.length > 1 ? i / (points.length - 1) : 0.5, y: p.rate, low: p.lower, high: p.upper, tone: p.pass ? "good" : "bad",
      title: `${minute(new Date(p.time))}: ${p.pass ? "pass" : "fail"}. The rate is ${percent(p.rate)} (${percent(p.lower)} to ${percent(p.upper)}).`,
    })), [first, last].map((p) => minute(new Date(p.time))), `A success rate of ${percent(last.rate)} after ${count(all.length, "outcome")}`),
    legend([{ label: "Pass", tone: "good" }, { label: "Fail", tone: "bad" }, { label: "95% bounds", tone: "band" }]),
  ];
}

/** @param {string | undefined} id */
const source = (id) => id && h("a", { href: link("conversations", id) }, "conversation");

/** @param {Api.Evidence} item */
const evidenceRow = (item) =>
  h("div.row", h("div.grow", h("span", item.line !== null && `Line ${item.line}: `, prose(capital(item.detail || item.kind))),
    h("small", dotted(item.kind, when(item.time), source(item.conversation), item.discounted && `not counted: ${item.discounted}`))),
  badge(item.discounted ? "discounted" : item.outcome, item.outcome));

/** @param {Api.Change} step */
const changeRow = (step) =>
  h("div.row", h("div.grow", h("span", step.change === "seen" ? "Found in the folder" : `${capital(step.change)} by the ${step.by}`, step.reason && `: ${step.reason}`),
    h("small", dotted(step.version && h("code", step.version.slice(0, 8)), when(step.time), source(step.source)))), step.live && badge("enabled", "live"));

/** @type {import("../main.js").Page} */
export async function skill({ id, query }) {
  const s = await get("skill", { id });
  const shownEvidence = s.evidence.slice(query.evidence ? 0 : -8).reverse();
  return [
    back(link("skills"), "Skills"),
    heading([s.name, badge(s.tier), flags(s)], s.description, actions(s)),
    h("div", { class: `verdict ${s.tier}` }, h("strong", `Why it is ${s.tier}`), h("p", prose(`${sentence(s.reason)} ${s.next}`)),
      s.trials && h("p", `Trials: ${sentence(s.trials)}`), s.check && h("p", "This check runs on every use: ", h("code", s.check)),
      s.proposals > 0 && h("a", { href: link("proposals") }, `Review ${count(s.proposals, "proposal")}`)),
    s.stale_reason && banner(`It is stale: ${s.stale_reason}. \`assay skills verify\` looks again.`),
    h("div.stats",
      stat("Success rate", percent(s.success_rate), count(s.execution_count, "outcome")),
      stat("Consistency", percent(s.consistency_score), "Repeats that agree"),
      stat("Loads", amount(s.loads), `Owner: ${s.owner}`),
      stat("Last verified", s.last_verified_at ? when(s.last_verified_at) : "Never", s.model_created && "First written by a model")),
    h("div.pair",
      card("Evidence over time", "Rate of the last 20 outcomes", overTime(s.curve)),
      card("Loads a day", "Last 30 days", daily(s.daily_loads, (n) => count(n, "load")))),
    h("div.pair.uneven",
      card("Instructions", tabs("view", [["", "Formatted"], ["source", "Source"]]), query.view ? verbatim(s.source) : markdown(s.body)),
      h("div.column",
        card("Evidence", s.evidence.length > 8 && tabs("evidence", [["", "Latest"], ["all", `All ${s.evidence.length}`]]),
          s.evidence.length ? h("div.rows", shownEvidence.map(evidenceRow)) : nothing("None for this version.")),
        card("History", "", s.log.length ? h("div.rows", s.log.toReversed().map(changeRow)) : nothing("Assay has not used or changed it.")))),
  ];
}
