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

/** @param {string[][]} pairs Of term and description. */
export function makeList(pairs) {
  return make("dl", "", ...pairs.flatMap(([term, text]) => [make("dt", "", term), make("dd", "", text)]));
}
