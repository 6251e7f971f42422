// Numbers and times as people read them.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const plain = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "narrow" });
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const minuteFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} n */
export const amount = (n) => (n < 10_000 ? plain : compact).format(n);

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${amount(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number | null} share */
export const percent = (share) => (share === null || !Number.isFinite(share) ? "–" : share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} usd */
export const money = (usd) => `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;

/** @param {number} n */
export const bytes = (n) => (n < 1000 ? `${n} B` : n < 1e6 ? `${(n / 1e3).toFixed(1)} kB` : `${(n / 1e6).toFixed(1)} MB`);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return seconds < 3600 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {Api.Usage} usage */
export const tokensOf = (usage) => usage.input_tokens + usage.output_tokens;

/** @param {Api.Usage | undefined} usage */
export const spend = (usage) => (usage ? count(tokensOf(usage), "token") + (usage.cost_usd ? ` · ${money(usage.cost_usd)}` : "") : "");

/** @param {Date} date */
export const day = (date) => dayFormat.format(date);

/** @param {Date} date */
export const minute = (date) => minuteFormat.format(date);

/** @param {Date} date */
export function ago(date) {
  const minutes = (date.getTime() - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return minutes > 0 ? "in a moment" : "just now";
  if (size < 60) return relative.format(Math.trunc(minutes), "minute");
  if (size < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return size < 30 * 24 * 60 ? relative.format(Math.round(minutes / 24 / 60), "day") : date.toLocaleDateString(undefined, { dateStyle: "medium" });
}

/** The last days, up to today. @param {number} length */
export function lastDays(length) {
  const now = new Date();
  return Array.from({ length }, (_, i) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - length + 1 + i));
}

/** @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {string} words */
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/** @param {string} words */
export const sentence = (words) => capital(words) + (/[.!?]$|^$/.test(words) ? "" : ".");

/** Spells out the characters that hide or reorder text, where the user decides on what they read.
 * @param {string} text */
export const revealed = (text) =>
  text.replaceAll("\r\n", "\n").replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu, (c) => `⟨U+${c.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`);
