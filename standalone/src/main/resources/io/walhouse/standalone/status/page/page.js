import {call, forgetToken, keepToken} from './api.js';
import {attention, unreachable} from './attention.js';
import {chart} from './chart.js';
import {badge, byId, bytes, count, duration, element, grid, list, moment, show, soft, words} from './format.js';
import {onAction, showActionError, showJobs} from './jobs.js';
import {showTables} from './tables.js';

const REFRESH_MILLIS = 2_000;

const main = document.querySelector('main');
const dated = (key, time, ...body) => element('li', {'data-key': key}, element('time', {}, moment(time)), ...body);
const pause = () => new Promise((resume) => setTimeout(resume, REFRESH_MILLIS));

let shownState;
let failedRun;
let watching = false;
let history = [];

function showState(state) {
  if (state !== shownState) showActionError('');
  shownState = state;
  byId('state').hidden = false;
  byId('state').dataset.tone = state;
  show('state', words(state));
  document.title = `Walhouse: ${words(state)}`;
  main.classList.toggle('stale', ['failed', 'unreachable'].includes(state));
}

function figures(status) {
  return [
    ['Lag', duration(status.lag_seconds)],
    ['Lag in WAL', bytes(status.lag_bytes)],
    ['Retained WAL', bytes(status.retained_wal_bytes)],
    ['Rows per second', count(status.rows_per_second)],
    ['Dead letters', count(status.stored_dead_letters?.total ?? status.dead_letters)],
  ].map(([name, value]) => element('div', {class: 'card'}, element('dt', {}, name), element('dd', {}, value)));
}

function sources(all) {
  return grid(all, {
    'Source': (source) => source.name,
    'State': (source) => badge(source.state),
    'Lag': (source) => duration(source.lag_seconds),
    'Lag in WAL': (source) => bytes(source.lag_bytes),
    'Retained WAL': (source) => bytes(source.retained_wal_bytes),
  });
}

function schemaChange({time, table, summary, text}) {
  return dated(`${time} ${table}`, time, element('details', {},
    element('summary', {}, element('b', {}, table), ` ${summary}`), element('pre', {}, element('code', {}, text))));
}

function render(status) {
  showState(status.state);
  show('about', `version ${status.version}, up ${duration((status.time - status.started) / 1000)}`);
  show('trouble', ...attention(status));
  show('figures', ...figures(status));
  show('throughput', chart(history, 'rows_per_second', status.time));
  show('lag', chart(history, 'lag_seconds', status.time));
  byId('sources').parentElement.hidden = !status.sources;
  show('sources', status.sources && sources(status.sources));
  showTables(status);
  showJobs(status.jobs);
  show('changes', list(status.schema_changes.map(schemaChange), 'None since the start.'),
    status.omitted_schema_changes > 0 && soft(`${count(status.omitted_schema_changes)} earlier statements are only in the log.`));
  show('warnings', list(status.warnings.map(({time, text}) => dated(text, time, element('p', {}, text))), 'None since the start.'));
  main.hidden = false;
  if (!watching && status.state !== 'failed') awaitFailure();
}

function askForToken(refusal) {
  if (!byId('login').hidden) return;
  const hint = forgetToken() ? 'That is not the value of API_TOKEN.' : 'Enter the value of API_TOKEN.';
  show('login-hint', refusal.includes('Bearer') ? hint : refusal);
  byId('login').hidden = false;
  byId('state').hidden = main.hidden = true;
  show('trouble');
  byId('token').focus();
}

async function refresh() {
  try {
    const status = await call('status');
    history = await call('history').then(({points}) => points, () => history);
    // A reply from before the failure may arrive after the news of it.
    if (status.started !== failedRun) render(status);
  } catch (error) {
    if (error.status === 401) return askForToken(error.message);
    // A failure stays on the page once the process has gone.
    if (shownState === 'failed') return;
    showState('unreachable');
    show('trouble', unreachable(error));
  }
}

async function poll() {
  for (;; await pause()) {
    if (byId('login').hidden && (main.hidden || !document.hidden)) await refresh();
  }
}

// The process exits right after a failure. So a request always waits for one, also in a hidden tab, whose timers are slow.
async function awaitFailure() {
  watching = true;
  let status = {};
  while (status && !status.state) status = await call('failure').catch(() => null);
  watching = false;
  if (status) {
    failedRun = status.started;
    render(status);
  }
}

byId('login').addEventListener('submit', (event) => {
  event.preventDefault();
  keepToken(byId('token').value.trim());
  event.target.reset();
  event.target.hidden = true;
  refresh();
});

onAction(refresh);
poll();
