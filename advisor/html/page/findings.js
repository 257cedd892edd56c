// Each finding with its evidence, its fix and what that gained; and the fixes stacked.
import { data } from './data.js';
import { diff } from './diff.js';
import { empty, h } from './dom.js';
import { bar, capitalised, percent, times } from './figures.js';
import { placeLink, prose, remark } from './links.js';
import { structMap } from './struct-map.js';
import { markedSource } from './syntax.js';

const SAFETY = {
  proven: 'The same behaviour for every input on which the original is defined',
  guarded: 'Proven given a run-time test, with the original code as the fallback',
  assumed: 'Right only if a named assumption holds',
  advice: 'There is no edit',
};

export const safetyBadge = safety =>
  h('span.badge', { class: safety, title: SAFETY[safety] }, safety);

const row = (label, ...content) => [h('dt', label), h('dd', content)];

function note({ message, file, line, excerpt }) {
  return h('.note', h('p', prose(capitalised(message))), file && h('.excerpt.scrolls',
    placeLink({ file, line }, `${file}:${line}`),
    excerpt && h('code', markedSource([excerpt[0].trimStart(), excerpt[1], excerpt[2]]))));
}

function outcome({ gain, tried, fix }) {
  if (gain)
    return h('span.gain', h('strong', times(gain.estimate)), ' faster');
  return (tried || fix) && h('span.quiet', !tried ? 'not measured' : fix ? 'no gain' : 'rejected');
}

function findingCard(finding, index) {
  const { fix, obstacle, notes, verdict, gain, tried } = finding;
  return h('article.card.finding', { id: `finding-${index}` },
    h('header',
      h('div', h('h3', capitalised(finding.message)), h('p.tags', safetyBadge(finding.safety),
        h('code', finding.rule), h('code', placeLink(finding, `${finding.file}:${finding.line}`)),
        h('span', `${percent(finding.share, 0)} of the ${data.unit}`))),
      outcome(finding)),
    h('dl',
      notes && row('evidence', notes.map(note)),
      finding.struct && row('layout', structMap(finding.struct)),
      finding.causal && row('leverage', capitalised(finding.causal)),
      obstacle && row('no edit', note(obstacle)),
      fix && [
        row('fix', h('strong', capitalised(fix.title))),
        [[finding.safety, fix.justification], ['how', fix.how], ['price', fix.price]]
          .map(([label, text]) => text && row(label, prose(capitalised(text)))),
        fix.assumptions &&
          row('needs', fix.assumptions.map(name => h('code', `--assume ${name} `))),
      ],
      verdict && row('measured', h('span.lines', capitalised(verdict)))),
    fix && fix.changes && diff(fix.changes, Boolean(gain || !tried)),
    fix && fix.failure && empty(fix.failure));
}

// The bars are the time that is left after each step. The whole was measured by itself, so it
// need not be the product of the steps.
function stepsCard({ list, gain, verdict, changes }) {
  let left = 1;
  const item = step => h('li',
    h('.step-head',
      h('div', h('strong', capitalised(step.title)), h('p.tags', safetyBadge(step.safety),
        h('code', step.rule), h('code', step.place))),
      bar([['good', left /= step.gain.estimate]]), h('span.gained', step.gain.text)),
    step.changes && diff(step.changes, false));
  return h('article.card.finding',
    h('header',
      h('div', h('h3', `${list.length} fixes, one on top of the other`),
        h('p.tags', `Together ${verdict}. Each gain is over the step before; ` +
          'a bar is the time that is left.')),
      outcome({ gain })),
    h('ol.steps', list.map(item)),
    h('p.label.together', 'All steps as one edit'), diff(changes, false));
}

export function findings() {
  const [advice, command] = data.next_step.split(/: (?=(?:cd .*)?(?:tma-advise|git) )/);
  return [
    data.steps && stepsCard(data.steps),
    data.findings.map(findingCard),
    (data.notes || []).map(text => remark('note', text)),
    h('p.next', prose(advice),
      command && [': ', h('code', data.next_step.slice(advice.length + 2))]),
  ];
}
