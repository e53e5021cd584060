// The backfills, and their buttons.

import {call} from './api.js';
import {badge, byId, count, element, list, show, soft} from './format.js';

const COMPLETED_SHOWN = 5;
const ERROR_MILLIS = 20_000;
const ACTIONS = {pending: 'Pause', running: 'Pause', paused: 'Resume'};

let shownIds = [];
let busy = false;
let errorTimer;

function job({id, source_table, status, progress_percent, processed_rows, total_rows, error_message}) {
  const action = ACTIONS[status];
  const unread = processed_rows === 0 && status !== 'completed';
  return element('li', {class: 'job', 'data-key': id},
    element('p', {}, source_table, element('span', {class: 'soft'}, ` #${id}`)),
    badge(unread && action === 'Pause' ? 'queued' : status),
    element('progress', {max: 100, value: progress_percent, 'aria-label': `Backfill of ${source_table}`}),
    soft(unread ? 'No rows read yet' : `${count(processed_rows)} of ${count(total_rows)} rows`),
    action && element('button', {
      'data-call': `backfill/${encodeURIComponent(id)}/${action.toLowerCase()}`,
      'aria-label': `${action} ${source_table}`,
    }, action),
    error_message && element('p', {class: 'error'}, error_message));
}

// The order does not depend on a pause. And while someone is using the list, no job moves at all.
export function showJobs(latestFirst) {
  const completed = latestFirst.filter(({status}) => status === 'completed');
  const wanted = [...latestFirst.filter((one) => !completed.includes(one)).reverse(), ...completed.slice(0, COMPLETED_SHOWN)];
  const kept = byId('jobs').matches(':hover, :focus-within') ? shownIds : [];
  const shown = [...new Set([...kept.flatMap((id) => latestFirst.filter((one) => one.id === id)), ...wanted])];
  shownIds = shown.map(({id}) => id);
  show('jobs', list(shown.map(job), 'No backfills.'),
    shown.length < latestFirst.length && soft(`${count(latestFirst.length - shown.length)} more have completed.`));
}

export function showActionError(message) {
  Object.assign(byId('job-error'), {hidden: !message, textContent: message});
  clearTimeout(errorTimer);
  if (message) errorTimer = setTimeout(showActionError, ERROR_MILLIS, '');
}

// A disabled button would lose the keyboard's focus, so clicks are ignored instead while one is under way.
export function onAction(refresh) {
  byId('jobs').addEventListener('click', async ({target}) => {
    if (!target.dataset.call || busy) return;
    busy = true;
    target.setAttribute('aria-disabled', 'true');
    const action = target.getAttribute('aria-label');
    const failure = await call(target.dataset.call, 'POST').then(() => '', (error) => `${action} failed. ${error.message}`);
    await refresh();
    showActionError(failure);
    target.removeAttribute('aria-disabled');
    busy = false;
  });
}
