// Values as text, and text as elements. No string is ever parsed as HTML.

const UNKNOWN = '–';

export const count = (n) => (n == null ? UNKNOWN : n.toLocaleString('en'));

export const clock = (millis) => new Date(millis).toLocaleTimeString([], {hourCycle: 'h23'});

export const moment = (millis) => new Date(millis).toLocaleString([], {hourCycle: 'h23'});

export function bytes(n) {
  if (n == null) return UNKNOWN;
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return power ? `${(n / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB` : `${n} B`;
}

export function duration(seconds) {
  if (seconds == null) return UNKNOWN;
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  if (whole < 86400) return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
  return `${Math.floor(whole / 86400)} d ${Math.floor(whole / 3600) % 24} h`;
}

export function element(tag, attributes, ...children) {
  const node = ['svg', 'path'].includes(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);

export const words = (state) => state.replaceAll('_', ' ');

export const badge = (state) => element('span', {'data-tone': state}, words(state));

export const soft = (text) => element('p', {class: 'soft'}, text);

export const list = (items, none) => (items.length ? element('ul', {}, items) : soft(none));

export function grid(rows, cells, heading = (name) => element('th', {scope: 'col'}, name)) {
  const columns = Object.entries(cells);
  return element('table', {},
    element('thead', {}, element('tr', {}, columns.map(([name]) => heading(name)))),
    element('tbody', {}, rows.map((row) =>
      element('tr', {}, columns.map(([name, cell]) => element('td', {'data-label': name}, cell(row)))))));
}

export const show = (id, ...children) => patch(byId(id), [...element('div', {}, children).childNodes]);

// Changes only what differs, so that a refresh keeps focus, selection, unfolded SQL and a click that is under way.
// An element with a data-key is reused only for the same key.
function patch(parent, children) {
  let next = parent.firstChild;
  const removeUpTo = (end) => {
    while (next !== end) {
      next = next.nextSibling;
      (next?.previousSibling ?? parent.lastChild).remove();
    }
  };
  for (const wanted of children) {
    let old = next;
    while (old && (old.nodeName !== wanted.nodeName || old.dataset?.key !== wanted.dataset?.key)) old = old.nextSibling;
    if (old) {
      removeUpTo(old);
      next = old.nextSibling;
      update(old, wanted);
    } else {
      parent.insertBefore(wanted, next);
    }
  }
  removeUpTo(null);
}

function update(old, wanted) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== wanted.data) old.data = wanted.data;
    return;
  }
  old.getAttributeNames().filter((name) => name !== 'open' && !wanted.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
  [...wanted.attributes].filter(({name, value}) => old.getAttribute(name) !== value).forEach(({name, value}) => old.setAttribute(name, value));
  patch(old, [...wanted.childNodes]);
}
