// Elements are built, never parsed from markup: a string among the children is always text.

function build(element, classes, parts) {
  if (classes.length)
    element.classList.add(...classes);
  for (const part of parts.flat(Infinity)) {
    if (part instanceof Node || typeof part === 'string')
      element.append(part);
    else if (part)
      setAttributes(element, part);
  }
  return element;
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function')
      element.addEventListener(name, value);
    else if (name === 'style')
      Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
    else if (name === 'class')
      element.classList.add(...[value].flat().filter(Boolean));
    else if (value !== undefined)
      element.setAttribute(name, value);
  }
}

/**
 * h('a.quiet', { href, click }, 'text', [children]). An object holds attributes and listeners.
 * Whatever is false, 0 or undefined is left out.
 */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag || 'div'), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, parts);
}

export function fill(element, ...parts) {
  element.replaceChildren();
  return build(element, [], parts);
}

/** A listener for `keydown` that calls the action named after the key. */
export function keys(actions) {
  return event => {
    if (event.altKey || event.ctrlKey || event.metaKey || !actions[event.key])
      return;
    event.preventDefault();
    actions[event.key](event);
  };
}

export function keyHelp(help) {
  return h('p.keys', Object.entries(help).map(([names, action]) =>
    h('span', names.split(' ').map(name => h('kbd', name)), ' ', action)));
}

/** Buttons of which one is pressed. Nothing if there is no choice. */
export function choice(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) => h('button', text, {
    'aria-pressed': value === chosen,
    click: ({ currentTarget }) => {
      buttons.forEach(button => button.setAttribute('aria-pressed', button === currentTarget));
      choose(value);
    },
  }));
  return buttons.length > 1 && h('.choice', { role: 'group', 'aria-label': label }, buttons);
}

/** Each column is [title, class, row => cell]. One with no content is left out. */
export function table(columns, rows, limit = rows.length) {
  const used = columns.filter(([, , cellOf]) => rows.some(cellOf));
  const rowOf = (row, index) =>
    h('tr', used.map(([, kind, cellOf]) => h('td', { class: kind }, cellOf(row, index))));
  const body = h('tbody', { tabindex: -1 }, rows.slice(0, limit).map(rowOf));
  const showAll = () => {
    fill(body, rows.map(rowOf));
    body.focus({ preventScroll: true });
    more.remove();
  };
  const more = rows.length > limit &&
    h('button.more', `Show all ${rows.length}`, { click: showAll });
  const head = h('thead', h('tr', used.map(([title, kind]) => h('th', { class: kind }, title))));
  return [h('.scrolls', h('table.list', head, body)), more];
}

/** Scrolls `pane` alone, not the page, until `element` is in view. */
export function reveal(pane, element, centre = false) {
  const outer = pane.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  const margin = centre ? (outer.height - inner.height) / 2 : 32;
  if (inner.top < outer.top + margin)
    pane.scrollTop -= outer.top + margin - inner.top;
  else if (inner.bottom > outer.bottom - margin)
    pane.scrollTop += inner.bottom - outer.bottom + margin;
}

export const empty = (...text) => h('p.empty', text);
