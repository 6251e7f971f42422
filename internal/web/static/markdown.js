// Markdown as elements. HTML in it stays text, an image becomes a link, and a link must be http, https or mailto.
import { copyButton } from "./actions.js";
import { h } from "./dom.js";
import { verbatim } from "./parts.js";

/** @typedef {import("./dom.js").Child} Child */

// Beyond these, text is shown as it was written. Every span is bounded too, so that no input takes quadratic time.
const MAX_DEPTH = 8;
const MAX_LENGTH = 200_000;

const FENCE = /^( *)(`{3,20}|~{3,20})([^`]*)$/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)$/s;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
const SPAN = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`{1,3})(?!`)(?<code>[^\n]{1,1000}?)(?<!`)\k<ticks>(?!`)/,
  /(?<image>!?)\[(?<label>[^[\]\n]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"\n]{0,200}")?\)/,
  /<(?<angled>https?:\/\/[^\s<>]{1,2000})>/,
  /(?<bare>\bhttps?:\/\/[^\s<>]{0,2000}[^\s<>.,:;!?"')\]*_])/,
  /\*\*(?=\S)(?<strong>[^\n]{0,500}?\S)\*\*(?!\*)/,
  /~~(?=\S)(?<del>[^\n~]{1,500})~~/,
  /(?<![\w*])(?<mark>[*_])(?![\s*_])(?<em>[^\n*_]{0,500}[^\s*_])\k<mark>(?![\w*])/,
].map((part) => part.source).join("|"), "g");

/** @param {string} text */
export const markdown = (text) => (text.length > MAX_LENGTH ? verbatim(text) : h("div.markdown", blocks(text.split(/\r?\n/), 0)));

/** @param {string} target @param {Child} label */
function anchor(target, label) {
  const safe = /^(https?:\/\/|mailto:)/i.test(target);
  return safe ? h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" }, label) : h("span.unlinked", { title: target }, label);
}

/** @param {string} text @param {number} depth @returns {Child[]} */
function spans(text, depth) {
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  for (const match of depth > MAX_DEPTH ? [] : text.matchAll(SPAN)) {
    const { escaped, code, image, label, target, angled, bare, strong, del, em } = match.groups ?? {};
    parts.push(text.slice(done, match.index));
    done = match.index + match[0].length;
    if (escaped) parts.push(escaped);
    else if (code) parts.push(h("code", code));
    else if (target) parts.push(anchor(target, image ? `Image: ${label || target}` : label.includes("//") ? label : spans(label || "link", depth + 1)));
    else if (angled ?? bare) parts.push(anchor(angled ?? bare, angled ?? bare));
    else parts.push(h(strong ? "strong" : del ? "del" : "em", spans(strong ?? del ?? em, depth + 1)));
  }
  return [...parts, text.slice(done)];
}

/** @param {string} line */
const cells = (line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));

/** @param {string[]} lines @param {number} i */
const startsTable = (lines, i) => lines[i].includes("|") && lines[i + 1]?.includes("|") && cells(lines[i + 1]).every((cell) => /^:?-+:?$/.test(cell));

/** @param {string} line */
const indentOf = (line) => line.length - line.trimStart().length;

/** @param {string[]} lines @param {number} depth @returns {Child[]} */
function blocks(lines, depth) {
  if (depth > MAX_DEPTH) return [h("p", lines.join("\n"))];
  let i = 0;
  /** Takes lines for as long as they fit. @param {(line: string) => unknown} fits */
  function take(fits) {
    const start = i;
    while (i < lines.length && fits(lines[i])) i++;
    return lines.slice(start, i);
  }

  /** @param {RegExpExecArray} opening */
  function code([, indent, fence, language]) {
    i++;
    const body = take((line) => !(line.trimStart().startsWith(fence) && /^[`~]+$/.test(line.trim())));
    const text = body.map((line) => line.slice(Math.min(indent.length, indentOf(line)))).join("\n");
    i++;
    return h("figure.code", h("figcaption", h("span.line", language.trim()), copyButton(text)), verbatim(text));
  }

  /** @param {RegExpExecArray} first */
  function list(first) {
    const numbered = /\d/.test(first[2]);
    const items = [];
    for (let item = ITEM.exec(lines[i]); item && /\d/.test(item[2]) === numbered; item = ITEM.exec(lines[i] ?? "")) {
      const [{ length: margin }, { length: indent }] = item;
      const head = lines[i++].slice(margin).replace(/^\[([ xX])\] /, (_, mark) => (mark === " " ? "☐ " : "☑ "));
      const rest = take((line) => !line.trim() || indentOf(line) > indent).map((line) => line.slice(Math.min(margin, indentOf(line))));
      items.push(h("li", blocks([head, ...rest], depth + 1)));
    }
    return h(numbered ? "ol" : "ul", { start: numbered && parseInt(first[2], 10) }, items);
  }

  function table() {
    const [head, rule, ...rows] = take((line) => line.includes("|")).map(cells);
    /** @param {string} tag @param {string[]} row */
    const rowOf = (tag, row) => h("tr", row.map((cell, n) => h(tag, { class: /^-+:$/.test(rule[n]) && "number" }, spans(cell, depth))));
    return h("div.scroll", { tabindex: 0 }, h("table", h("thead", rowOf("th", head)), h("tbody", rows.map((row) => rowOf("td", row)))));
  }

  function block() {
    const line = lines[i];
    const [fence, heading, item] = [FENCE.exec(line), HEADING.exec(line), ITEM.exec(line)];
    if (fence) return code(fence);
    if (heading || RULE.test(line)) {
      i++;
      return heading ? h(`h${Math.min(heading[1].length + 2, 6)}`, spans(heading[2], depth)) : h("hr");
    }
    if (item) return list(item);
    if (QUOTE.test(line)) return h("blockquote", blocks(take((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, "")), depth + 1));
    if (startsTable(lines, i)) return table();
    i++;
    const rest = take((next) => next.trim() && ![FENCE, HEADING, RULE, QUOTE, ITEM].some((start) => start.test(next)) && !startsTable(lines, i));
    return h("p", spans([line, ...rest].join("\n"), depth));
  }

  const all = [];
  for (take((line) => !line.trim()); i < lines.length; take((line) => !line.trim())) all.push(block());
  return all;
}
