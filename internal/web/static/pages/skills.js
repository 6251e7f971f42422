// The library, by tier.
import { daily, histogram, spark, strip } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, capital, count, percent } from "../format.js";
import { badge, card, empty, heading, pager, searchBox, select } from "../parts.js";
import { link, replace, varied } from "../route.js";

/** @type {[Api.Tier, string][]} */
export const tiers = [
  ["core", "Trials show that they help"],
  ["recommended", "They work, or you approved them"],
  ["experimental", "Offered as unproven"],
  ["quarantined", "Kept from the model"],
];

/** @param {Api.Skill} s */
export const flags = (s) => [s.stale && badge("stale"), s.pinned && badge("pinned"), s.proposals > 0 && badge("proposed", count(s.proposals, "proposal"))];

/** @param {Api.Skill} s */
function evidence(s) {
  if (!s.recent.length) return h("small", "No evidence");
  return [strip(s.recent.map((pass) => (pass ? "good" : "bad")), `${s.recent.filter(Boolean).length} of the last ${s.recent.length} passed`), h("small", percent(s.success_rate))];
}

/** @param {Api.Skill} s */
export const skillRow = (s) =>
  h("a.row.skill", { href: link("skills", s.id), "data-key": s.id },
    h("div.grow", h("div.name", h("strong.line", s.name), flags(s), h("small.line", s.category)), h("small.line", s.description)),
    h("div.tier", badge(s.tier)), h("div.evidence", evidence(s)),
    h("div.use", spark(s.daily_loads, "Loads in the last 30 days"), h("small", count(s.loads, "load"))));

/** @param {Api.Shelf["use"]} use */
const bands = (use) =>
  use.map(({ least, skills }, i) => {
    const most = (use[i + 1]?.least ?? Infinity) - 1;
    return { value: skills, label: least === 0 ? "never" : most === least ? `${least}` : most === Infinity ? `${least}+` : `${least}–${most}` };
  });

/** @type {import("../main.js").Page} */
export async function skills({ query }) {
  const shelf = await get("skills", query);
  const total = Object.values(shelf.tiers).reduce((a, b) => a + b);
  const head = heading("Skills", "A tier is earned by checks that Assay ran and by your word, never by the model's opinion.");
  const problems = shelf.problems.length > 0 &&
    h("details.fold.problems", h("summary", `${count(shelf.problems.length, "problem")} in the library's folders`), h("ul", shelf.problems.map((problem) => h("li", problem))));
  if (!total) return [head, problems, empty("skills", "No skills yet", "Assay writes one when it works something out. `assay skills install SOURCE` adds someone else's.")];
  return [
    head,
    h("nav.stats.tiers", { "aria-label": "Tiers" }, tiers.map(([tier, meaning]) =>
      h("a", { class: `stat ${tier}`, href: varied({ tier: query.tier === tier ? "" : tier }), "aria-current": query.tier === tier && "true" },
        h("span", capital(tier)), h("strong", amount(shelf.tiers[tier])), h("small", meaning)))),
    h("div.pair.use-charts",
      card("Loads a day", "Last 30 days", daily(shelf.daily_loads, (n) => count(n, "load"))),
      card("Skills by times loaded", count(total, "skill"), histogram(bands(shelf.use)))),
    h("div.toolbar", searchBox("Search skills"),
      select("Order", [["", "By tier"], ["use", "Most used"], ["name", "By name"]], query.order ?? "", (order) => replace(varied({ order })))),
    shelf.total
      ? h("div.card.rows", shelf.items.map(skillRow))
      : empty("search", "No skill matches", "Try other words, or another tier.", h("a.button", { href: link("skills") }, "Show all")),
    pager(shelf), problems,
  ];
}
