// Runs of evolution, and the report of one.
import { curve, stack } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, count, money, percent, sentence } from "../format.js";
import { back, badge, card, diff, dotted, empty, heading, nothing, prose, stat, table, toneOf, when } from "../parts.js";
import { link } from "../route.js";

/** @type {import("../main.js").Page} */
export async function evolutions() {
  const runs = await get("evolutions");
  return [
    heading("Evolution", "A run searches for a better version of a skill, and keeps one only if it wins on cases that it never saw."),
    runs.length
      ? h("div.card.rows", runs.map((run) => h("a.row", { href: link("evolution", run.run), "data-key": run.run },
        h("div.grow", h("strong.line", run.name), h("small.line", dotted(count(run.spent.rollouts, "rollout"), run.reason))), badge(run.status), run.started && when(run.started))))
      : empty("evolution", "No runs yet", "Start one with `assay skills evolve NAME`. It shows up here as it goes."),
  ];
}

/** @param {Api.Test} test */
function testSet(test) {
  /** @param {string} name @param {Api.Arm} arm @param {string} tone */
  const side = (name, arm, tone) => [name, stack([{ label: "passed", value: arm.passes, tone }], arm.cases), `${arm.passes}/${arm.cases}`,
    (arm.steps / (arm.cases || 1)).toFixed(1), amount(Math.round(arm.tokens / (arm.cases || 1)))];
  /** @param {string} name @param {Api.Paired} pairs */
  const paired = (name, pairs) => [name, pairs.wins, pairs.losses, pairs.p.toFixed(3)];
  return [
    table(["Version", "", "#Passed", "#Steps", "#Tokens"], [side("No skill", test.no_skill, "plain"), side("Old", test.old, "experimental"), side("New", test.new, "core")]),
    table(["Paired", "#Won", "#Lost", "#p"], [paired("New against old", test.new_vs_old), paired("New against no skill", test.new_vs_no_skill), paired("Old against no skill", test.old_vs_no_skill)]),
  ];
}

/** @param {Api.Evolution} run */
function search({ curve: points }) {
  if (!points.length) return nothing("No step has finished yet.");
  const last = points[points.length - 1];
  return curve(points.map((p) => ({ x: p.rollouts / (last.rollouts || 1), y: p.best, tone: "core", title: `${percent(p.best)} after ${count(p.rollouts, "rollout")}` })),
    ["0", count(last.rollouts, "rollout")], `The best validation score rose to ${percent(last.best)}`);
}

/** @type {import("../main.js").Page} */
export async function evolution({ id }) {
  const run = await get("evolution", { id });
  const { train = [], validation = [], test = [] } = run.split ?? {};
  const outcome = run.landed ? "The new version went live" : run.status === "improved" ? "The change was left for you" : "Nothing has been made live";
  return [
    back(link("evolution"), "Evolution"),
    heading([run.name, badge(run.status)], dotted(`Run ${run.run}`, run.started && when(run.started)),
      h("a.button", { href: link("skills", run.name) }, "Open the skill"), !run.landed && !!run.proposal && h("a.button.primary", { href: link("proposals") }, "Open proposals")),
    h("div", { class: `verdict ${toneOf(run.status)}` }, h("strong", outcome), h("p", prose(sentence(run.reason)))),
    h("div.stats",
      stat("Rollouts", amount(run.spent.rollouts), `The search may use ${amount(run.budget.rollouts)}`),
      stat("Tokens", amount(run.tokens), run.spent.usd > 0 && money(run.spent.usd)),
      stat("Candidates", amount(run.lineage.length), `in ${count(run.steps.length, "step")}`),
      stat("Cases", amount(train.length + validation.length + test.length), `${train.length} train, ${validation.length} validation, ${test.length} test`)),
    h("div.pair", card("Best on validation", "", search(run)), card("Test set", "Looked at once", run.test ? testSet(run.test) : nothing("No finalist has met the test set."))),
    run.diff && card("The change", "", diff(run.diff)),
    run.lineage.length > 0 && card("Lineage", "",
      table(["Candidate", "From", "Change", "#Validation"], run.lineage.map((member, i) => [
        [`${i} `, h("code", member.version.slice(0, 8)), " ", member.finalist && badge("core", "finalist")], member.parents.join(" + ") || "–",
        ["The old version", member.section, "A merge"][member.parents.length], `${member.validation_passes}/${validation.length}`])),
      h("details.fold", h("summary", "Every step"), h("ul", run.steps.map((step) => h("li", step))))),
  ];
}
