// Cost and time by day, layer, model and role.
import { daily, legend, stack } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, capital, count, duration, lastDays, money, percent, spaced, tokensOf } from "../format.js";
import { card, empty, heading, stat, table, tabs } from "../parts.js";

/** @param {Api.UsageReport} report @param {number} days @param {(row: Api.UsageRow) => number} measure */
export function perDay(report, days, measure) {
  const byDay = new Map(report.by_day.map((row) => [new Date(`${row.name}T00:00`).toDateString(), measure(row)]));
  return lastDays(days).map((date) => byDay.get(date.toDateString()) ?? 0);
}

/** @param {Api.UsageRow} row */
const cost = (row) => (row.cost_usd ? money(row.cost_usd) : "–");

/** @param {string} title @param {Api.UsageRow[]} rows */
const breakdown = (title, rows) =>
  table([title, "#Calls", "#In", "#Cached", "#Out", "#Cost", "#Time"], rows.map((row) =>
    [spaced(row.name), amount(row.calls), amount(row.input_tokens), percent(row.cache_read_tokens / row.input_tokens), amount(row.output_tokens), cost(row), duration(row.seconds)]));

/** @param {string} title @param {Api.UsageRow[]} layers @param {(row: Api.UsageRow) => number} measure @param {(value: number) => string} say */
function split(title, layers, measure, say) {
  const parts = layers.map((row, i) => ({ label: capital(row.name), value: measure(row), note: say(measure(row)), tone: `series-${i}` }));
  return h("div.column.tight", h("small", title), stack(parts), legend(parts));
}

/** @type {import("../main.js").Page} */
export async function usage({ query }) {
  const days = Math.min(Math.max(Math.trunc(Number(query.days)) || 30, 1), 365);
  const report = await get("usage", { days });
  const { total, by_layer: layers } = report;
  const head = heading("Cost and time", "Every call to a model, Assay's own learning included.", tabs("days", [["7", "7 days"], ["", "30 days"], ["90", "90 days"]]));
  if (!report.by_day.length) return [head, empty("usage", "No use in these days", "Tokens, cost and time show up here after the first turn.")];
  const priced = total.cost_usd > 0;
  return [
    head,
    h("div.stats",
      stat("Cost", cost(total), total.unpriced_calls ? `${count(total.unpriced_calls, "call")} with no price` : `${money(total.cost_usd / days)} a day`),
      stat("Tokens", amount(tokensOf(total)), `${amount(total.input_tokens)} in, ${amount(total.output_tokens)} out`),
      stat("Cached input", percent(total.cache_read_tokens / total.input_tokens), count(total.cache_read_tokens, "token")),
      stat("Time", duration(total.seconds), count(total.calls, "model call"))),
    h("div.pair",
      priced ? card("Cost a day", "", daily(perDay(report, days, (row) => row.cost_usd), money, money)) : card("Calls a day", "", daily(perDay(report, days, (row) => row.calls), (n) => count(n, "call"))),
      card("Tokens a day", "", daily(perDay(report, days, tokensOf), (n) => count(n, "token")))),
    card("By layer", "",
      h("div.pair", split("Time", layers, (row) => row.seconds, duration), priced ? split("Cost", layers, (row) => row.cost_usd, money) : split("Tokens", layers, tokensOf, amount)),
      breakdown("Layer", layers)),
    card("By role", "", breakdown("Role", report.by_role)),
    card("By model", "", breakdown("Model", report.by_model)),
  ];
}
