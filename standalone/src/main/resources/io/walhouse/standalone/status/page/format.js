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

// Changes only what differs, so that a refresh keeps focus, selection and a click that is under way.
export function patch(parent, children) {
  children.forEach((wanted, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(wanted);
    } else if (old.cloneNode().isEqualNode(wanted.cloneNode())) {
      patch(old, [...wanted.childNodes]);
    } else {
      old.replaceWith(wanted);
    }
  });
  [...parent.childNodes].slice(children.length).forEach((extra) => extra.remove());
}
