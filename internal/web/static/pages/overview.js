// What waits for the user, and what has happened lately.
import { daily, legend, stack } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, capital, count, money, percent, tokensOf } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, conversationRow, heading, nothing, stat, when } from "../parts.js";
import { link } from "../route.js";
import { skillRow, tiers } from "./skills.js";
import { perDay } from "./usage.js";

/** @param {Api.Overview} view */
function waiting(view) {
  /** @type {[number, string, string, import("../icons.js").IconName, string?][]} */
  const all = [
    [view.proposals, "proposal", "to review", "proposals"],
    [view.questions, "question", "about you", "memory"],
    [view.blocked, "task", "blocked", "board"],
    [view.jobs.failing.length, "job", "failing", "cron"],
    [view.tiers.quarantined, "skill", "quarantined", "skills", "quarantined"],
  ];
  const some = all.filter(([n]) => n > 0);
  return some.length > 0 && h("nav.waiting", { "aria-label": "Waiting for you" }, some.map(([n, noun, state, page, tier]) =>
    h("a", { href: link(page, "", { tier }) }, icon(page), h("span.grow", h("strong", count(n, noun)), ` ${state}`), icon("next"))));
}

/** @param {Api.Change} step */
const changeRow = (step) =>
  h(step.change === "archived" ? "div.row" : "a.row", { href: step.change !== "archived" && link("skills", step.id) },
    h("div.grow", h("strong.line", step.name), h("small.line", capital(step.reason || `by the ${step.by}`))), badge(step.change), when(step.time));

/** @param {string} page */
const more = (page) => h("a", { href: link(page) }, "Show all");

/** @type {import("../main.js").Page} */
export async function overview() {
  const view = await get("overview");
  const { total } = view.usage;
  const parts = tiers.map(([tier]) => ({ label: capital(tier), value: view.tiers[tier], note: amount(view.tiers[tier]), tone: tier }));
  const skills = parts.reduce((sum, part) => sum + part.value, 0);
  const { next_due: due, enabled } = view.jobs;
  return [
    heading("Overview", "What waits for you, what Assay has learned, and what it costs.", h("a.button.primary", { href: link("chat") }, icon("plus"), "New chat")),
    waiting(view),
    h("div.stats",
      stat("Trusted skills", amount(view.tiers.core + view.tiers.recommended), `of ${amount(skills)} in the library`),
      stat("Cost in 30 days", total.cost_usd || !total.unpriced_calls ? money(total.cost_usd) : "–", total.unpriced_calls ? `${count(total.unpriced_calls, "call")} with no price` : count(total.calls, "model call")),
      stat("Tokens in 30 days", amount(tokensOf(total)), total.input_tokens > 0 && `${percent(total.cache_read_tokens / total.input_tokens)} of input cached`),
      stat("Next job", due ? when(due) : "None", `${count(enabled, "job")} enabled`)),
    card("Skills in use", more("skills"), stack(parts), legend(parts),
      view.most_used.length ? h("div.rows", view.most_used.map(skillRow)) : nothing("No skill has been used yet. Assay offers the model those that fit each request.")),
    h("div.pair",
      card("Lately learned", "", view.changes.length ? h("div.rows", view.changes.map(changeRow)) : nothing("When Assay works something out, the skill that it writes shows up here.")),
      card("Conversations", more("conversations"), view.conversations.length ? h("div.rows", view.conversations.map(conversationRow)) : nothing("None yet. Start a chat here, or run `assay` in a terminal."))),
    total.calls > 0 && card("Tokens a day", more("usage"), daily(perDay(view.usage, 30, tokensOf), (n) => count(n, "token"))),
  ];
}
