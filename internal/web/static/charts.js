// Charts. Their labels are HTML, so that they keep their size at any width.
import { h, svg } from "./dom.js";
import { amount, count, day, lastDays, percent } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {number} part @param {number} whole */
const share = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;

/** @param {string[]} labels */
const axis = (labels) => h("div.axis", labels.map((label) => h("span", label)));

/** @param {string[]} labels from the top down */
const grid = (labels) => h("div.grid", labels.map((label) => h("span", h("i", label))));

/** A column for each of the last days. @param {number[]} values @param {(value: number) => string} say @param {(value: number) => string} [tick] */
export function daily(values, say, tick = amount) {
  const days = lastDays(values.length);
  const most = Math.max(...values) || 2;
  const step = 2 * 10 ** Math.floor(Math.log10(most) - 0.5);
  const top = Math.ceil(most / (most >= 1 ? Math.max(step, 2) : step)) * (most >= 1 ? Math.max(step, 2) : step);
  const label = `${say(values.reduce((a, b) => a + b, 0))} in ${count(values.length, "day")}`;
  return h("div.chart", { role: "img", "aria-label": label },
    h("div.plot", grid([top, top / 2, 0].map(tick)), h("div.columns", values.map((value, i) =>
      h("span", { title: `${day(days[i])}: ${say(value)}` }, value > 0 && h("i", { style: `height:${share(value, top)}` }))))),
    axis([days[0], days[days.length >> 1], days[days.length - 1]].map(day)));
}

/** Columns with their counts on top. The first may dwarf the others, so it is drawn broken off.
 * @param {{label: string, value: number}[]} bands */
export function histogram(bands) {
  const most = Math.max(...bands.slice(1).map((band) => band.value * 1.25), 1);
  return h("div.histogram", bands.map(({ label, value }) =>
    h("div", h("span", h("i", { style: `height:${share(Math.min(value, most), most)}`, class: value > most ? "broken" : value === 0 && "none" }, h("b", amount(value)))), h("small", label))));
}

/** A line of shares from 0 to 1, with their bounds if they have any.
 * @param {{x: number, y: number, low?: number, high?: number, tone: string, title: string}[]} points x runs from 0 to 1
 * @param {string[]} labels @param {string} summary */
export function curve(points, labels, summary) {
  /** @param {number} x @param {number} y */
  const at = (x, y) => `${(100 * x).toFixed(2)},${(100 - 100 * y).toFixed(2)}`;
  const band = [...points.map((p) => at(p.x, p.high ?? p.y)), ...points.map((p) => at(p.x, p.low ?? p.y)).reverse()];
  return h("div.chart.tall", { role: "img", "aria-label": summary },
    h("div.plot", grid([1, 0.5, 0].map(percent)),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        svg("polygon", { points: band.join(" ") }), svg("polyline", { points: points.map((p) => at(p.x, p.y)).join(" ") })),
      points.map((p) => h("span", { class: `point ${p.tone}`, title: p.title, style: `left:${share(p.x, 1)};bottom:${share(p.y, 1)}` }))),
    axis(labels));
}

/** One bar, split into parts. @param {{label: string, value: number, tone: string}[]} parts @param {number} [whole] */
export function stack(parts, whole = parts.reduce((sum, part) => sum + part.value, 0)) {
  return h("div.stack", { role: "img", "aria-label": parts.map((part) => `${part.label} ${percent(part.value / whole)}`).join(", ") },
    parts.map(({ label, value, tone }) => value > 0 && h("i", { class: tone, title: label, style: `width:${share(value, whole)}` })));
}

/** @param {{label: string, note?: Child, tone: string}[]} parts */
export const legend = (parts) => h("ul.legend", parts.map(({ label, note, tone }) => h("li", { class: tone }, label, note !== undefined && h("b", note))));

/** A row of marks, one for each result. @param {string[]} tones @param {string} label */
export const strip = (tones, label) => h("span.strip", { role: "img", "aria-label": label, title: label }, tones.map((tone) => h("i", { class: tone })));

/** @param {number[]} values @param {string} label */
export function spark(values, label) {
  const most = Math.max(...values, 1);
  const columns = values.map((value, i) => (value ? `M${i * 3 + 1} 20v-${2 + (18 * value) / most}` : "")).join("");
  return svg("svg", { class: "spark", viewBox: `0 0 ${values.length * 3} 21`, role: "img", "aria-label": label },
    svg("path", { class: "base", d: `M0 20.5h${values.length * 3}` }), svg("path", { d: columns }));
}
