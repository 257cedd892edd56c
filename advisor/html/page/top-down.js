// The top-down tree. Choosing a bucket tells what it means, and which code has most of it.
import { buckets, data, familyOf, sum } from './data.js';
import { empty, fill, h, keyHelp, keys, table } from './dom.js';
import { bar, capitalised, marked, percent } from './figures.js';
import { placeLink, textAt } from './links.js';
import { source } from './syntax.js';

const shareIn = (code, name) => (code.topdown || {})[name] || 0;
const isModelled = (code, name) => code.topdown_basis[name] === 'modelled';

function childrenOf(parent) {
  return data.buckets.filter(bucket => bucket.parent === parent && bucket.name in data.topdown)
    .map(bucket => bucket.name).sort((a, b) => data.topdown[b] - data.topdown[a]);
}

const pathTo = name => name ? [...pathTo(buckets[name].parent), name] : [];

/** A function's lines where they have most of it, which only the model can tell; else itself. */
function placesOf(name) {
  const places = data.hotspots.flatMap(hot => {
    const lines = (hot.lines || []).filter(line => shareIn(line, name) > 0);
    const inLines = sum(lines.map(line => line.share * shareIn(line, name)));
    return inLines > hot.share * shareIn(hot, name) / 2 && isModelled(hot, name)
      ? lines.map(line => ({ ...hot, ...line, place: `${hot.file}:${line.line}` }))
      : [{ ...hot, place: hot.file || hot.place, isWhole: true }];
  });
  return places
    .map(code => ({ ...code, part: code.share * shareIn(code, name) / data.topdown[name] }))
    .filter(code => code.part >= 0.005).sort((a, b) => b.part - a.part);
}

function explanation(name) {
  const places = data.topdown[name] > 0 ? placesOf(name) : [];
  return [
    h('h3', capitalised(buckets[name].label), h('span.badge', data.topdown_basis[name])),
    h('p.quiet', `${capitalised(buckets[name].meaning)}.`),
    places.length === 0 ? empty('No code is known to have much of it.') : table([
      ['of it', 'number', code =>
        marked(isModelled(code, name), percent(Math.min(code.part, 1), 0))],
      ['', 'gauge', code => bar([[familyOf(name), code.part]])],
      ['where', 'name', code => [placeLink(code, code.name), h('span.quiet', ` ${code.place}`,
        code.callee && `, in ${code.callee}`),
      !code.isWhole && h('.quote', source(textAt(code) || ''))]],
    ], places, 5),
  ];
}

export function topDown() {
  if (!data.topdown) {
    return empty('Timer samples tell where the time goes, but not why. That takes a run of a ' +
      'second or so with traces or counters; ', h('code', 'tma-advise doctor'),
    ' shows what this machine allows.');
  }
  const tree = h('.tree', { role: 'tree', 'aria-label': 'Top-down buckets' });
  const side = h('.card.explanation', { 'aria-live': 'polite' });
  let chosen = data.cause in data.topdown ? data.cause : childrenOf(undefined)[0];
  const open = new Set(pathTo(chosen));
  let shown = [];

  // Each bar begins where its elder siblings end, so it lies under its parent's.
  const rowsBelow = (parent, start) => childrenOf(parent).flatMap(name => {
    const row = { name, start };
    start += data.topdown[name];
    return [row, ...open.has(name) ? rowsBelow(name, row.start) : []];
  });
  const toggle = name => open.delete(name) || open.add(name);
  const item = ({ name, start }) => h('.bucket', {
    role: 'treeitem',
    tabindex: name === chosen ? 0 : -1,
    'aria-level': pathTo(name).length,
    'aria-selected': name === chosen,
    'aria-expanded': childrenOf(name).length ? open.has(name) : undefined,
    class: data.topdown[name] < 0.005 && 'quiet',
    click: () => {
      if (name === chosen || !open.has(name))
        toggle(name);
      choose(name);
    },
  },
  h('span.name', { style: { '--level': pathTo(name).length - 1 } }, buckets[name].label),
  h('span.number', marked(isModelled(data, name), percent(data.topdown[name]))),
  bar([['space', start], [familyOf(name), data.topdown[name]]]));

  function draw() {
    shown = rowsBelow(undefined, 0);
    fill(tree, shown.map(item));
    fill(side, explanation(chosen));
  }
  function choose(name) {
    chosen = name || chosen;
    draw();
    tree.querySelector('[aria-selected=true]').focus();
  }
  const move = by => choose((shown[shown.findIndex(row => row.name === chosen) + by] || {}).name);
  tree.addEventListener('keydown', keys({
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    ArrowRight: () => choose(open.has(chosen) ? childrenOf(chosen)[0] : toggle(chosen) && chosen),
    ArrowLeft: () =>
      choose(open.delete(chosen) && childrenOf(chosen).length ? chosen : buckets[chosen].parent),
  }));
  draw();
  return [h('.columns.even', h('.card', tree), side),
    keyHelp({ '↑ ↓': 'choose', '→ ←': 'open and close' })];
}
