// Elements are made here, and a string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {{length: number, [index: number]: Child, flat: unknown}} Children */
/** @typedef {{[name in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[name]) => unknown}} Handlers */
/** @typedef {{on?: Handlers, [attribute: string]: string | number | boolean | undefined | Handlers}} Props */

/** @type {WeakMap<EventTarget, Handlers>} */
const handlers = new WeakMap();

/** @param {Event} event */
function dispatch(event) {
  const own = /** @type {Record<string, ((event: Event) => unknown) | undefined>} */ (handlers.get(/** @type {EventTarget} */ (event.currentTarget)));
  own[event.type]?.(event);
}

/** @param {Element} element @param {Handlers} on */
function listen(element, on) {
  handlers.set(element, on);
  for (const type of Object.keys(on)) element.addEventListener(type, dispatch);
}

/** The page's policy forbids a style as an attribute, and allows one that is set as a property.
 * @param {Element} element @param {string} name @param {string} value */
function set(element, name, value) {
  if (name === "style") /** @type {HTMLElement} */ (element).style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {Element} element @param {Child} child */
function add(element, child) {
  if (Array.isArray(child)) for (const each of child) add(element, each);
  else if (child instanceof Node) element.append(child);
  else if (child || child === 0) element.append(String(child));
}

/** @template {Element} T @param {T} element @param {(Props | Child)[]} parts @returns {T} */
function build(element, parts) {
  for (const part of parts) {
    if (!part || typeof part !== "object" || part instanceof Node || Array.isArray(part)) {
      add(element, /** @type {Child} */ (part));
      continue;
    }
    for (const [name, value] of Object.entries(/** @type {Props} */ (part))) {
      if (typeof value === "object") listen(element, value);
      else if (value !== false && value !== undefined) set(element, name, value === true ? "" : String(value));
    }
  }
  return element;
}

/** Makes an element from "tag.class.class", attributes and children.
 * @param {string} name @param {...(Props | Child)} parts */
export function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const element = build(document.createElement(tag), parts);
  if (classes.length) element.classList.add(...classes);
  return element;
}

/** @param {string} tag @param {...(Props | Child)} parts */
export const svg = (tag, ...parts) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element && node.getAttribute("data-key")) || "";

/** Gives parent these children, changing as little as it can, so that an update keeps the focus,
 * the scroll, what is typed and what is unfolded. Nodes are matched by data-key, or else by order.
 * @param {Element} parent @param {Child} children */
export function update(parent, children) {
  updateChildren(parent, h("div", children));
}

/** @param {Element} old @param {Element} fresh */
function updateChildren(old, fresh) {
  /** @param {Node} node */
  const kindOf = (node) => `${node.nodeName} ${keyOf(node) || (node instanceof Element && node.classList[0]) || ""}`;
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...old.childNodes].reverse()) {
    const kind = kindOf(node);
    if (!spare.get(kind)?.push(node)) spare.set(kind, [node]);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = spare.get(kindOf(node))?.pop();
    if (kept instanceof Element) updateElement(kept, /** @type {Element} */ (node));
    else if (kept && kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}

/** @param {Element} old @param {Element} fresh */
function updateElement(old, fresh) {
  if (old instanceof HTMLInputElement && old !== document.activeElement && old.defaultValue !== (fresh.getAttribute("value") ?? "")) {
    old.value = fresh.getAttribute("value") ?? "";
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open" && name !== "aria-busy") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && name !== "open") set(old, name, value);
  }
  if (handlers.has(old) || handlers.has(fresh)) listen(old, handlers.get(fresh) ?? {});
  const chosen = fresh instanceof HTMLSelectElement && fresh.value;
  updateChildren(old, fresh);
  if (old instanceof HTMLSelectElement && chosen !== false) old.value = chosen;
}

/** The element whose handler is running. One that a closure holds may have been merged away by update.
 * @param {Event} event */
export const own = (event) => /** @type {HTMLElement} */ (event.currentTarget);

/** @param {Event} event */
export const valueOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget).value;
