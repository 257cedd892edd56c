// The first screen: the verdict, the funnel that leads to it, the best fix and the hot functions.
import { costOf, data, familyOf } from './data.js';
import { preview } from './diff.js';
import { h, table } from './dom.js';
import { bar, capitalised, costBar, duration, percent, swatch, times } from './figures.js';
import { safetyBadge } from './findings.js';
import { placeLink, prose, remark } from './links.js';

const EVIDENCE = {
  hardware: 'hardware counters',
  software: 'timer samples and traces',
  timer: 'timer samples only',
};

/** The bar above a step of the funnel. */
const PICTURES = {
  time: () => bar([['plain', data.time.user], ['kernel', data.time.kernel],
    ['waiting', data.time.waiting], ['unknown', data.time.run_queue]]),
  roofline: () => bar([['plain', data.roofline.of_roof]]),
  'top-down': () => costBar(costOf({ share: 1, topdown: data.topdown })),
};

/** The words of the funnel are the key to its bars. */
const COLOURS = new Map([
  ...data.buckets.map(({ name, label }) => [label, familyOf(name)]),
  ['own code', 'plain'], ['kernel', 'kernel'], ['waiting', 'waiting'], ['off the CPU', 'waiting'],
  ['queued for a CPU', 'unknown'],
]);

function keyed(row) {
  return (row.includes(':') ? [row] : row.split(', ')).map(item => {
    const [, label] = /^\S+% ([^:]+)/.exec(item) || [];
    return COLOURS.has(label) ? swatch(COLOURS.get(label), item) : h('span', item);
  });
}

function funnelStep({ label, rows }) {
  const isKey = label === 'time' || label === 'top-down';
  return h('li', h('span.label', label), h('.step',
    PICTURES[label] && PICTURES[label](),
    isKey ? h('p.legend', rows.map(keyed)) : rows.map(row => h('p', prose(row)))));
}

function gainCard({ gain, verdict }, label, ...more) {
  return h('a.card.best', { href: '#findings' }, h('span.label', label),
    h('span.gain', h('strong', times(gain.estimate)), ' faster'),
    h('span.race', h('span.label', 'before'), bar([['unknown', 1]]),
      h('span.label', 'after'), bar([['good', 1 / gain.estimate]])),
    h('span.label', `measured: ${verdict}`), more);
}

function bestFix() {
  const { steps, findings: [first] } = data;
  if (steps) {
    return gainCard(steps, `${steps.list.length} fixes together`,
      steps.list.map(step => [h('span.title', capitalised(step.title)),
        h('span.tags', h('code', step.rule), h('code', step.place))]));
  }
  if (!first)
    return undefined;
  const about = [h('span.title', capitalised(first.fix ? first.fix.title : first.message)),
    h('span.tags', safetyBadge(first.safety), h('code', first.rule),
      h('code', `${first.file}:${first.line}`)),
    first.fix && preview(first.fix.changes)];
  if (first.gain)
    return gainCard(first, 'Best fix', about);
  const gain = first.tried ? 'The fix showed no gain.' : 'The gain is not measured yet.';
  const reason = first.fix ? `${capitalised(first.message)}. ${gain}`
    : first.notes && capitalised(first.notes[0].message);
  return h('a.card.best', { href: '#findings' }, h('span.label', 'First finding'),
    h('span', h('strong', percent(first.share, 0)), ` of the ${data.unit}`),
    h('span.quiet', reason), about);
}

function hotFunctions() {
  const rest = [['elsewhere', 'elsewhere'], ['unattributed', 'unattributed'],
    ['lost', 'lost samples']].filter(([key]) => data[key] >= 0.0005);
  const rows = [...data.hotspots, ...rest.map(([key, name]) => ({ name, share: data[key] }))];
  const notable = rows.filter(row => row.share >= 0.01).length;
  return rows.length > 0 && h('.card', table([
    [data.unit, 'number', row => percent(row.share)],
    ['', 'gauge', row => costBar(costOf(row), rows[0].share)],
    ['function', 'name', row => placeLink(row, row.name)],
    ['hottest line', 'place', row => row.place],
    ['bottleneck', 'words', row => row.why],
  ], rows, Math.max(1, Math.min(notable, 5))));
}

function kernelSites() {
  const kinds = [[data.waits, 'waiting', 'waiting'], [data.kernel, 'kernel', 'in the kernel'],
    [data.lock_waits, 'waiting', 'threads waiting']];
  const rows = kinds.flatMap(([sites = [], colour, doing]) =>
    sites.map(site => ({ ...site, colour, doing })))
    .filter(site => site.seconds >= 0.02 * data.run.wall_seconds)
    .sort((a, b) => b.seconds - a.seconds);
  return rows.length > 0 && h('.card', table([
    ['time', 'number', site => duration(site.seconds)],
    ['', 'gauge', site => bar([[site.colour, site.seconds / rows[0].seconds]])],
    ['function', 'name', site => site.name && placeLink(site, site.name)],
    ['line', 'place', site => site.place],
    ['outside its own code', 'words', site => `${site.doing} for ${site.what}`],
  ], rows, 5));
}

function leverage({ ranked, reruns }) {
  const points = share => Math.round(share * 100);
  const gainColumn = ({ factor }, index) => [`if ${factor}× as fast`, 'number', ({ gains }) => [
    `${points(gains[index].gain)}% `,
    h('span.quiet', `(${points(gains[index].low)} to ${points(gains[index].high)})`)]];
  return h('.card', table([
    [data.unit, 'number', code => percent(code.share)],
    ['code', 'name', code => placeLink(code, code.name)],
    ['line', 'place', code => code.place],
    ...ranked[0].gains.map(gainColumn),
  ], ranked), h('p.quiet.footnote',
    `How much shorter the whole run would be, from ${reruns} reruns with delays.`));
}

export function summary() {
  const cpu = [data.causal && leverage(data.causal), hotFunctions()];
  const isCpu = !['waiting', 'kernel'].includes(data.bottleneck);
  const colour = isCpu ? familyOf(data.cause) : data.bottleneck;
  const funnel = data.funnel.length > 0 && h('ol.card.funnel', data.funnel.map(funnelStep));
  const tables = isCpu ? [cpu, kernelSites()] : [kernelSites(), cpu];
  // The tables fill the room that a short funnel leaves beside the best fix.
  const isShort = data.funnel.length < 3;
  return [
    h('h1', data.verdict ? [h('span.verdict', { class: colour }, data.verdict), ' ',
      h('span.meaning', `${capitalised(data.meaning)}.`)] : 'Where the time goes'),
    h('p.quiet', [data.description, EVIDENCE[data.evidence], (data.machine || {}).cpu,
      data.modelled_key].filter(Boolean).join('  ·  ')),
    (data.warnings || []).map(warning => remark('warning', warning)),
    h('.columns', h('.stack', funnel, isShort && tables), bestFix()),
    !isShort && tables,
  ];
}
