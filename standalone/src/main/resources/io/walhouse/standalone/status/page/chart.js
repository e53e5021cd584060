import {clock, element} from './format.js';

const LEAST_SPAN_MILLIS = 60_000;
const brief = new Intl.NumberFormat('en', {notation: 'compact'});

// The least of 10, 20, 50, 100 and so on that holds the value.
function ceiling(value) {
  const decade = 10 ** Math.max(1, Math.floor(Math.log10(value || 1)));
  return [1, 2, 5, 10].map((step) => step * decade).find((top) => top >= value);
}

export function chart(history, field, now) {
  const points = history.filter((point) => point[field] != null);
  const span = Math.max(LEAST_SPAN_MILLIS, now - (history[0]?.time ?? now));
  const peak = Math.max(0, ...points.map((point) => point[field]));
  const top = ceiling(peak);
  const x = (point) => (100 - (100 * (now - point.time)) / span).toFixed(2);
  const curve = points.map((point) => `${x(point)} ${(100 - (100 * point[field]) / top).toFixed(2)}`).join('L');
  const labels = (name, texts) => element('div', {class: name}, texts.map((text) => element('span', {}, text)));
  return element('div', {class: 'chart'},
    labels('values', [top, top / 2, 0].map(brief.format)),
    element('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `Peak ${peak}`},
      element('path', {class: 'rules', d: 'M0 0H100M0 50H100M0 100H100'}),
      curve && element('path', {class: 'area', d: `M${curve}V100H${x(points[0])}Z`}),
      curve && element('path', {class: 'curve', d: `M${curve}`})),
    labels('times', [now - span, now - span / 2, now].map(clock)));
}
