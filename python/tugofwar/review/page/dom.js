// Helpers that make elements and format numbers.

export const $ = (id) => document.getElementById(id);

// Makes an HTML element. Strings become text nodes, so users' text is never read as markup.
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const count = (n) => n.toLocaleString("en");
export const some = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
// A guess is never certain, and is not rounded up to that.
export const chanceOf = (share) => percent(Math.min(share, 0.99));

// Replaces a list's items, and keeps the keyboard's focus at the same place among them.
export function refill(parent, children) {
  const focused = [...parent.children].indexOf(document.activeElement);
  parent.replaceChildren(...children);
  if (focused >= 0) children[Math.min(focused, children.length - 1)]?.focus({ preventScroll: true });
}

// The buttons of a list are one stop for Tab, and the arrows move among them.
export function withArrows(parent) {
  parent.addEventListener("keydown", (event) => {
    const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    if (!step) return;
    event.preventDefault();
    event.target[step]?.focus();
  });
}

export function say(text, isBad = false) {
  $("message").textContent = text;
  $("message").classList.toggle("bad", isBad);
}
