// The list of destinations, with its filter and its sort order.

import {badge, byId, count, duration, element, grid, show, soft, words} from './format.js';

const STATES = ['held', 'left', 'backfill_paused', 'copying', 'waiting', 'streaming'];

let status;
let order = {column: 'State', descending: false};

const text = (field) => ({value: (table) => table[field], cell: (table) => table[field], ascends: true});
const number = (field) => ({value: (table) => table[field], cell: (table) => count(table[field])});

const columns = () => ({
  'Table': text('name'),
  ...(status.sources && {'Source': text('connector')}),
  'State': {value: (table) => STATES.indexOf(table.state), cell: (table) => badge(table.state), ascends: true},
  'Rows per second': number('rows_per_second'),
  'Copied': number('copied'),
  'Inserted': number('inserted'),
  'Updated': number('updated'),
  'Deleted': number('deleted'),
  'Last change': {
    value: (table) => table.last_change ?? 0,
    cell: (table) => (table.last_change ? `${duration((status.time - table.last_change) / 1000)} ago` : '–'),
  },
});

const compare = (a, b) => (typeof a === 'string' ? a.localeCompare(b, 'en', {numeric: true}) : a - b);

function heading(name) {
  const sorted = name === order.column && {'aria-sort': order.descending ? 'descending' : 'ascending'};
  return element('th', {scope: 'col', ...sorted}, element('button', {'data-sort': name}, name));
}

export function showTables(latest) {
  status = latest;
  const all = columns();
  const {value} = all[order.column] ?? all.State;
  const wanted = byId('filter').value.trim().toLowerCase();
  const shown = status.tables
    .filter(({name, state, connector = ''}) => `${name} ${words(state)} ${connector}`.toLowerCase().includes(wanted))
    .sort((a, b) => compare(value(a), value(b)) * (order.descending ? -1 : 1) || compare(a.name, b.name));
  show('table-count', `${wanted ? `${count(shown.length)} of ` : ''}${count(status.tables.length)}, with the rows written since the start`);
  show('tables', shown.length
    ? grid(shown, Object.fromEntries(Object.entries(all).map(([name, {cell}]) => [name, cell])), heading)
    : soft(status.tables.length ? 'No table matches the filter.' : 'No table has been written yet.'));
}

byId('filter').addEventListener('input', () => showTables(status));

byId('tables').addEventListener('click', ({target}) => {
  const column = target.dataset.sort;
  if (!column) return;
  order = {column, descending: column === order.column ? !order.descending : !columns()[column].ascends};
  showTables(status);
});
