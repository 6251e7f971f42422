/**
 * Readies an element for typing, or chooses an option if it is a list.
 * @this {HTMLElement}
 * @param {string} text
 * @returns {"ready" | "chosen" | "no such option" | "not a field"}
 */
function prepare(text) {
  if (this instanceof HTMLSelectElement && !this.disabled) {
    const option = [...this.options].find((o) => o.label.trim() === text || o.value === text);
    if (!option) return "no such option";
    option.selected = true;
    for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true }));
    return "chosen";
  }
  if (!this.matches(":read-write")) return "not a field";
  this.focus();
  if (this instanceof HTMLInputElement || this instanceof HTMLTextAreaElement) this.select();
  else getSelection()?.selectAllChildren(this);
  return "ready";
}
