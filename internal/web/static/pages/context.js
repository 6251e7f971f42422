// What fills the window of a conversation's next request.
import { legend, stack } from "../charts.js";
import { get } from "../client.js";
import { h } from "../dom.js";
import { amount, bytes, count, percent } from "../format.js";
import { badge, card, heading, prose, select, stat, table } from "../parts.js";
import { link } from "../route.js";

const groups = ["Prompt and messages", "Tool definitions", "Low signal"];

/** @param {Api.Part} part */
const groupOf = (part) => (part.low_signal ? 2 : /^tool \S+$/.test(part.name) ? 1 : 0);

/** @type {import("../main.js").Page} */
export async function context({ id }) {
  const [report, recent] = await Promise.all([get("context", { id }), get("conversations")]);
  /** @type {[string, string][]} */
  const choices = [["", "A new conversation"]];
  for (const c of recent.items) choices.push([c.id, c.title || c.id]);
  if (!choices.some(([value]) => value === id)) choices.push([id, id]);
  const parts = report.parts.toSorted((a, b) => b.bytes - a.bytes);
  const sums = groups.map((label, i) => {
    const value = parts.filter((part) => groupOf(part) === i).reduce((sum, part) => sum + part.bytes, 0);
    return { label, value, note: bytes(value), tone: `series-${i}` };
  });
  return [
    heading("Context", "What the model is sent with the next request. The fixed part does not grow with the library.",
      select("Conversation", choices, id, (chosen) => (location.hash = link("context", chosen)))),
    h("div.stats",
      stat("Tokens", amount(report.estimated_tokens), "An estimate"),
      stat("Window filled", percent(report.estimated_tokens / report.window), report.window ? `of ${count(report.window, "token")}` : "Its size is not known"),
      stat("Size", bytes(report.total_bytes), count(parts.length, "part")),
      stat("Low signal", percent(report.low_signal_bytes / report.total_bytes), bytes(report.low_signal_bytes))),
    report.advice.length > 0 && h("div.verdict.warn", h("strong", "What to trim"), report.advice.map((advice) => h("p", prose(advice)))),
    card("What fills it", id && h("a", { href: link("conversations", id) }, "Open the trace"), stack(sums), legend(sums),
      table(["Part", "", "#Size", "#Share"], parts.map((part) => [
        [part.name, " ", part.low_signal && badge("stale", "low signal")], stack([{ label: part.name, value: part.bytes, tone: `series-${groupOf(part)}` }], parts[0].bytes),
        bytes(part.bytes), percent(part.bytes / report.total_bytes)]))),
  ];
}
