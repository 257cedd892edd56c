// An edit as a unified diff, a folding part for each file.
import { h } from './dom.js';
import { markedSource, source } from './syntax.js';

/** Files after this many lines start folded. */
const OPEN_LINES = 60;
/** Of a longer diff, only the start shows at first. */
const CLIPPED_LINES = 36;
const PREVIEW_LINES = 4;
const KINDS = { '+': 'added', '-': 'removed' };

/** Splits a line around the words in which it differs from `other`, if they are alike. */
function difference(text, other) {
  const [words, others] = [text, other].map(line => line.split(/\b|(?=\W)/));
  const most = Math.min(words.length, others.length);
  let [head, tail] = [0, 0];
  while (head < most && words[head] === others[head])
    ++head;
  while (head + tail < most && words[words.length - 1 - tail] === others[others.length - 1 - tail])
    ++tail;
  const parts = [[0, head], [head, words.length - tail], [words.length - tail]]
    .map(range => words.slice(...range).join(''));
  return (parts[0] + parts[2]).trim().length > 3 ? parts : [text, '', ''];
}

/** For each line, the one that it replaces or is replaced by, where as many come as go. */
function counterparts(lines) {
  const others = [];
  for (const run of lines.map(line => line[0]).join('').matchAll(/(-+)(\++)/g)) {
    const count = run[1].length === run[2].length ? run[1].length : 0;
    for (let index = run.index; index < run.index + count; ++index)
      [others[index], others[index + count]] = [lines[index + count], lines[index]];
  }
  return others;
}

function hunkRows({ before, after, lines }) {
  const others = counterparts(lines);
  return h('tbody', lines.map((line, index) => {
    const [mark, text] = [line[0], line.slice(1)];
    const parts = others[index] ? difference(text, others[index].slice(1)) : [text, '', ''];
    return h('tr', { class: KINDS[mark] },
      h('td.line', mark !== '+' && `${++before}`), h('td.line', mark !== '-' && `${++after}`),
      h('td.sign', mark), h('td.text', markedSource(parts)));
  }));
}

/** The changed lines alone, if they are very few. */
export function preview(changes = []) {
  const lines = changes.flatMap(change => change.hunks).flatMap(hunk => hunk.lines)
    .filter(line => KINDS[line[0]] && line.length > 1);
  if (lines.length === 0 || lines.length > PREVIEW_LINES)
    return undefined;
  const indent = Math.min(...lines.map(line => line.slice(1).search(/\S/)));
  return h('span.preview', lines.map(line =>
    h('span', { class: KINDS[line[0]] }, `${line[0]} `, source(line.slice(1 + indent)))));
}

export function diff(changes, isOpen = true) {
  let shown = 0;
  return changes.map(({ file, hunks }) => {
    const lines = hunks.flatMap(hunk => hunk.lines);
    const count = mark => lines.filter(line => line[0] === mark).length;
    const open = isOpen && shown < OPEN_LINES ? '' : undefined;
    shown += lines.length;
    const isLong = lines.length > CLIPPED_LINES;
    const body = h('.scrolls', { tabindex: 0, class: isLong && 'clipped' },
      h('table.code', hunks.map(hunkRows)));
    const showAll = ({ target }) => {
      body.classList.remove('clipped');
      body.focus({ preventScroll: true });
      target.remove();
    };
    return h('details.diff', { open },
      h('summary', h('code', file), h('span.plus', `+${count('+')}`),
        h('span.minus', `−${count('-')}`)),
      body, isLong && h('button.more', `Show all ${lines.length} lines`, { click: showAll }));
  });
}
