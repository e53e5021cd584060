import {chart} from './chart.js';
import {bytes, count, duration, element, moment, patch} from './format.js';

const REFRESH_MILLIS = 2_000;
const PATIENCE_MILLIS = 20_000;
const ENDED_JOBS_SHOWN = 5;
const TOKEN = 'walhouse-token';

const byId = (id) => document.getElementById(id);
const main = document.querySelector('main');
const show = (id, ...children) => patch(byId(id), children.filter(Boolean));
const soft = (text) => element('p', {class: 'soft'}, text);
const list = (items, none) => (items.length ? element('ul', {}, items) : soft(none));
const dated = (time, ...body) => element('li', {}, element('time', {}, moment(time)), ...body);

let letters = {};

async function call(path, method = 'GET') {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`api/${path}`, {
    method,
    headers: token ? {Authorization: `Bearer ${token}`} : {},
    signal: AbortSignal.timeout(PATIENCE_MILLIS),
  });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), {status: response.status});
  return body;
}

function showState(state) {
  Object.assign(byId('state'), {hidden: false, textContent: state}).dataset.tone = state;
  document.title = `Walhouse: ${state}`;
}

function banner(tone, title, {what, cure}) {
  return element('section', {class: 'card', 'data-tone': tone},
    element('h2', {}, title), element('p', {}, what), soft(cure));
}

function trouble(status) {
  if (status.trouble) return banner(status.state, 'Replication is held up', status.trouble);
  const last = status.last_trouble;
  return last && banner('past', `Last error, over since ${moment(last.time)}`, last);
}

function figures(status) {
  return [
    ['Lag', duration(status.lag_seconds)],
    ['Lag in WAL', bytes(status.lag_bytes)],
    ['Retained WAL', bytes(status.retained_wal_bytes)],
    ['Rows per second', count(status.rows_per_second)],
    ['Dead letters', count(Math.max(letters.total ?? 0, status.dead_letters))],
  ].map(([name, value]) => element('div', {class: 'card'}, element('dt', {}, name), element('dd', {}, value)));
}

function grid(rows, cells) {
  const columns = Object.entries(cells);
  return element('table', {},
    element('thead', {}, element('tr', {}, columns.map(([name]) => element('th', {scope: 'col'}, name)))),
    element('tbody', {}, rows.map((row) =>
      element('tr', {}, columns.map(([name, text]) => element('td', {'data-label': name}, text(row)))))));
}

function sources(all) {
  return grid(all, {
    'Source': (source) => source.name,
    'State': (source) => element('span', {'data-tone': source.state}, source.state),
    'Lag': (source) => duration(source.lag_seconds),
    'Lag in WAL': (source) => bytes(source.lag_bytes),
    'Retained WAL': (source) => bytes(source.retained_wal_bytes),
  });
}

function tables(status) {
  if (!status.tables.length) return soft('No table has been written yet.');
  return grid(status.tables, {
    'Table': (table) => table.name,
    ...(status.sources && {'Source': (table) => table.connector}),
    'Copied': (table) => count(table.copied),
    'Inserted': (table) => count(table.inserted),
    'Updated': (table) => count(table.updated),
    'Deleted': (table) => count(table.deleted),
    'Last change': (table) => (table.last_change ? `${duration((status.time - table.last_change) / 1000)} ago` : '–'),
  });
}

function job({id, source_table, status, progress_percent, processed_rows, total_rows, error_message}) {
  const action = {pending: 'Pause', running: 'Pause', paused: 'Resume'}[status];
  return element('li', {class: 'job'},
    element('p', {}, source_table, element('span', {class: 'soft'}, ` #${id}`)),
    element('span', {'data-tone': status}, status),
    element('progress', {max: 100, value: progress_percent}),
    soft(`${count(processed_rows)} of ${count(total_rows)} rows`),
    action && element('button', {'data-call': `backfill/${encodeURIComponent(id)}/${action.toLowerCase()}`}, action),
    error_message && element('p', {class: 'error'}, error_message));
}

function jobs(all) {
  const having = (...statuses) => statuses.flatMap((wanted) => all.filter(({status}) => status === wanted));
  const shown = [...having('running', 'paused', 'failed', 'pending'), ...having('completed').slice(0, ENDED_JOBS_SHOWN)];
  return [
    list(shown.map(job), 'No backfills.'),
    shown.length < all.length && soft(`${count(all.length - shown.length)} more have completed.`),
  ];
}

// These come from ClickHouse, so they are asked for only when there are new ones, and never waited for.
function showLetters(counted) {
  if (letters.counted === counted || letters.loading) return;
  letters.loading = true;
  call('dead-letters').then(({total, latest}) => {
    letters = {counted, total};
    show('letters',
      list(latest.map(({time, topic, key, error}) =>
        dated(time, element('p', {}, element('code', {}, `${topic} ${key}`)), element('p', {}, error))), 'None.'),
      total > 0 && soft(`The ClickHouse table _walhouse_dead_letters holds ${count(total)} in all.`));
  }, (error) => {
    letters.loading = false;
    show('letters', soft(`They cannot be read now. ${error.message}`));
  });
}

function render(status, history) {
  showState(status.state);
  byId('about').textContent = `version ${status.version}, up ${duration((status.time - status.started) / 1000)}`;
  show('trouble', trouble(status));
  show('figures', ...figures(status));
  show('throughput', chart(history, 'rows_per_second', status.time));
  show('lag', chart(history, 'lag_seconds', status.time));
  byId('sources').parentElement.hidden = !status.sources;
  show('sources', status.sources && sources(status.sources));
  show('tables', tables(status));
  show('jobs', ...jobs(status.jobs));
  show('changes', list(status.schema_changes.map(({time, text}) =>
    dated(time, element('p', {}, element('code', {}, text)))), 'None since the start.'));
  show('warnings', list(status.warnings.map(({time, text}) =>
    dated(time, element('p', {}, text))), 'None since the start.'));
  showLetters(status.dead_letters);
}

function askForToken(refusal) {
  const asksForOne = refusal.includes('Bearer');
  const tried = sessionStorage.getItem(TOKEN);
  sessionStorage.removeItem(TOKEN);
  byId('login-hint').textContent =
    asksForOne ? (tried ? 'That is not the value of API_TOKEN.' : 'Enter the value of API_TOKEN.') : refusal;
  byId('login').hidden = false;
  byId('state').hidden = main.hidden = true;
  show('trouble');
  byId('token').focus();
}

async function refresh() {
  try {
    const status = await call('status');
    const {points} = await call('history');
    render(status, points);
    main.hidden = false;
    main.classList.remove('stale');
  } catch (error) {
    if (error.status === 401) return askForToken(error.message);
    showState('unreachable');
    main.classList.add('stale');
    show('trouble', banner('unreachable', 'No status from Walhouse', {
      what: error.status ? error.message : 'It has stopped, or the network is down. If it stopped, the end of its log says why and what to do.',
      cure: 'This page keeps trying.',
    }));
  }
}

async function poll() {
  if (byId('login').hidden && (main.hidden || !document.hidden)) await refresh();
  setTimeout(poll, REFRESH_MILLIS);
}

byId('login').addEventListener('submit', (event) => {
  event.preventDefault();
  // A header takes only bytes, so a pasted curly quote must not reach fetch as it is.
  sessionStorage.setItem(TOKEN, String.fromCharCode(...new TextEncoder().encode(byId('token').value.trim())));
  event.target.reset();
  event.target.hidden = true;
  refresh();
});

byId('jobs').addEventListener('click', async ({target}) => {
  if (!target.dataset.call) return;
  target.disabled = true;
  const failure = await call(target.dataset.call, 'POST').then(() => '', (error) => error.message);
  Object.assign(byId('job-error'), {hidden: !failure, textContent: failure});
  refresh();
});

poll();
