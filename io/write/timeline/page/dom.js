// Finding and making elements. Text only ever goes in as text nodes, so no name can become markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {(Node | string)[]} children
 * @param {() => void} action
 */
export function makeButton(children, action) {
  const button = make("button", "", ...children);
  button.addEventListener("click", action);
  return button;
}

/** @param {string[][]} pairs Of term and description. Each is in an element of its own, so that it wraps as one. */
export function makeList(pairs) {
  return make("dl", "", ...pairs.map(([term, text]) => make("div", "", make("dt", "", term), make("dd", "", text))));
}

/**
 * Scrolls the boxes from the element's up to `outermost` no more than needed. scrollIntoView() would also scroll the
 * window, away from the lanes.
 * @param {Element} element
 * @param {Element} outermost
 */
export function bringIntoView(element, outermost) {
  for (let box = element.parentElement; box && outermost.contains(box); box = box.parentElement) {
    const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
    const above = inner.top - outer.top - (parseFloat(getComputedStyle(box).scrollPaddingTop) || 0);
    box.scrollTop += Math.min(above, Math.max(Math.ceil(inner.bottom - outer.bottom), 0));
  }
}
