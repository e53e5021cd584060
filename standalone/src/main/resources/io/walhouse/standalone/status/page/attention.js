// The cards at the top of the page: whatever needs a person, with its cause and its fix.

import {count, duration, element, moment, soft} from './format.js';

const TITLES = {failed: 'Walhouse has failed', starting: 'The start is waiting'};

const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
const labelled = (label, ...text) => element('p', {class: 'labelled'}, element('b', {}, label), element('span', {}, ...text));
const nameOf = ({table, connector}) => (connector ? `${table} of ${connector}` : table);
const advice = (what, fix) => [labelled('Cause', what), fix && labelled('Fix', fix)];

function card(id, tone, title, ...body) {
  return element('section', {id, 'data-key': id, class: 'card', 'data-tone': tone}, element('h2', {}, title), ...body);
}

function entry(key, name, facts, ...body) {
  return element('li', {'data-key': key},
    element('h3', {}, name, element('span', {class: 'soft'}, ` ${facts.filter(Boolean).join(', ')}`)), ...body);
}

function held({held, time}) {
  return held.length > 0 && card('held', 'held', `${plural(held.length, 'table')} held`,
    soft('A held table keeps its last good state, and resumes by itself after the fix. The other tables go on.'),
    element('ul', {class: 'scrolls'}, held.map((hold) => entry(`${nameOf(hold)} ${hold.destination}`, nameOf(hold),
      [hold.destination && `to ${hold.destination}`, `for ${duration((time - hold.since) / 1000)}`,
        hold.waiting_changes > 0 && `${plural(hold.waiting_changes, 'change')} waiting`],
      advice(hold.row ? `${hold.what} (${hold.row})` : hold.what, hold.fix)))));
}

function deadLetters({stored_dead_letters: stored}) {
  if (!stored?.total) return null;
  const unlisted = stored.topics.reduce((rest, topic) => rest - topic.count, stored.total);
  return card('letters', 'held', plural(stored.total, 'dead letter'),
    soft('These records were set aside in _walhouse_dead_letters, so their tables may lack rows.'),
    element('ul', {class: 'scrolls'}, stored.topics.map((topic) =>
      entry(topic.topic, topic.topic, [plural(topic.count, 'record'), `the latest at ${moment(topic.time)}`],
        labelled('Latest', topic.error),
        labelled('Clear', 'Once the rows are back, run in ClickHouse: ', element('code', {}, topic.clear))))),
    unlisted > 0 && soft(`${count(unlisted)} more belong to other topics.`));
}

function mapper({mapper_problem: problem}) {
  return problem &&
    card('mapper', 'waiting', 'The changed mapper is refused, and the old one stays in force', advice(problem.what, problem.cure));
}

function left({left}) {
  return left.length > 0 && card('left', 'waiting', `${plural(left.length, 'table')} left the pipeline`,
    labelled('Tables', left.map(nameOf).join(', ')), labelled('Fix', left[0].fix));
}

function pipeline({state, trouble}) {
  return trouble && card('pipeline', state, TITLES[state] ?? 'Replication is waiting', advice(trouble.what, trouble.cure),
    state === 'failed' && soft(`It stopped at ${moment(trouble.time)}. Start it again after the fix. This page keeps trying.`));
}

function past({trouble, last_trouble: last}) {
  return !trouble && last && card('past', 'past', `Last error, over since ${moment(last.time)}`, soft(last.what));
}

export const attention = (status) => [pipeline, held, deadLetters, mapper, left, past].map((part) => part(status));

export function unreachable(error) {
  return card('pipeline', 'unreachable', 'No status from Walhouse', element('p', {}, error.message),
    !error.status && soft('It has stopped, or the network is down. If it failed, `walhouse status` and the end of its log say why.'),
    soft('This page keeps trying. Anything below is from the last contact.'));
}
