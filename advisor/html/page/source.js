// A function's source beside its assembly. Choosing a row in one marks its rows in the other.
import { data, functions, largest, shareOf } from './data.js';
import { empty, fill, h, keyHelp, keys, reveal } from './dom.js';
import { costBar, percent } from './figures.js';
import { functionLink, linkTo, parseLink, remark } from './links.js';
import * as syntax from './syntax.js';

const isSameLine = (a, b) => a.line && a.line === b.line && a.file === b.file;

class Pane {
  /** `cellsOf` gives what follows the figures, `notesOf` what goes below the text. */
  constructor(listing, rows, { title, headingOf, cellsOf, notesOf, indentOf }) {
    this.rows = rows;
    const most = shareOf(largest(rows, shareOf)) || 1;
    this.bodies = rows.map((row, index) => {
      const cells = cellsOf(row);
      const notes = [(row.notes || []).map(note => h('span.chip', note)), notesOf(row)].flat();
      const heading = index > 0 && headingOf(row) !== headingOf(rows[index - 1]) && headingOf(row);
      return h('tbody', { click: () => this.choose(index),
        class: shareOf(row) >= listing.cost[0] / 10 && row.cost && 'hot' },
      (row.gap || heading) && h('tr.gap', h('td', { colspan: 3 + cells.length }, heading || '⋯')),
      h('tr', h('td.gauge', row.cost && costBar(row.cost, most)),
        h('td.total', row.cost && percent(row.cost[0])),
        h('td.own', row.own && percent(row.own)), cells),
      notes.length > 0 && h('tr.notes', h('td', { colspan: 2 + cells.length }),
        h('td', { style: { '--indent': indentOf(row) } }, h('div', notes))));
    });
    const hotter = by => {
      const ranks = [...rows.keys()].filter(index => rows[index].cost)
        .sort((a, b) => shareOf(rows[b]) - shareOf(rows[a]));
      this.choose(ranks[Math.max(ranks.indexOf(this.chosen) + by, 0)]);
    };
    this.scroller = h('.scrolls', {
      tabindex: 0, role: 'group', 'aria-label': title,
      keydown: keys({
        ArrowDown: () => this.choose(this.chosen + 1), ArrowUp: () => this.choose(this.chosen - 1),
        n: () => hotter(1), p: () => hotter(-1),
        Enter: ({ target }) => (target.closest('a') ||
          this.bodies[this.chosen].querySelector('a, button') || target).click(),
      }),
    }, h('table.code', h('thead', h('tr', h('th'), h('th', 'total'), h('th.own', 'own'),
      h('th', 'line'), h('th.heading', { colspan: 3 }, headingOf(rows[0])))), this.bodies));
  }

  choose(index, centre) {
    if (!this.rows[index])
      return;
    this.mark(each => each === this.rows[index], centre);
    if (this.other)
      this.other.mark(each => isSameLine(each, this.rows[index]), centre);
  }

  mark(isMarked, centre) {
    this.bodies.forEach((body, index) =>
      body.classList.toggle('chosen', Boolean(isMarked(this.rows[index]))));
    const hottest = largest(this.rows.filter(isMarked), shareOf);
    if (hottest) {
      this.chosen = this.rows.indexOf(hottest);
      reveal(this.scroller, this.bodies[this.chosen], centre);
    }
  }
}

function sourcePane(listing) {
  const findingsAt = ({ file, line }) => data.findings.filter(finding =>
    finding.file === file && finding.line === line);
  return new Pane(listing, listing.source, {
    title: 'Source',
    headingOf: row => row.file,
    cellsOf: row => [h('td.line', `${row.line}`), h('td.text', syntax.source(row.text || ''))],
    indentOf: row => Math.max((row.text || '').search(/\S/), 0),
    notesOf: row => [
      ...(row.callees || []).map(({ id, share }) =>
        h('span.chip', `${percent(share)} in `, functionLink(id, functions[id].name))),
      ...findingsAt(row).map(finding => h('a.chip.advised', finding.rule,
        { href: `#finding-${data.findings.indexOf(finding)}`, title: finding.message })),
    ],
  });
}

function assemblyPane(listing) {
  const rows = listing.assembly;
  const jump = ({ address, target }) => {
    const index = rows.findIndex(row => row.address === target);
    const click = event => {
      event.stopPropagation();
      pane.choose(index);
    };
    return index >= 0 && h('button.jump', { click, tabindex: -1, title: 'Go to the target' },
      parseInt(target, 16) > parseInt(address, 16) ? '↓' : '↑');
  };
  const pane = new Pane(listing, rows, {
    title: 'Assembly',
    headingOf: row => row.within ? `assembly, inlined in ${row.within}` : 'assembly',
    cellsOf: row => [h('td.line', row.line && `${row.line}`), h('td.address', row.address),
      h('td.loops', { style: { '--depth': Math.min(row.depth || 0, 6) } }),
      h('td.text', syntax.assembly(row.text || ''), row.target && jump(row))],
    indentOf: () => 0,
    notesOf: () => [],
  });
  return pane;
}

export function source() {
  if (data.listings.length === 0)
    return empty('No function has enough samples to annotate.');
  const body = h('div');
  const picker = h('select', { 'aria-label': 'Function', change: () => {
    history.replaceState(null, '', linkTo(picker.value));
    show({ id: Number(picker.value) });
  } }, [...data.listings].sort((a, b) => b.own - a.own).map(({ id, own }) =>
    h('option', { value: id },
      [functions[id].name, percent(own), functions[id].place].join(' · '))));

  function show({ id, row }) {
    const { listing } = functions[id];
    const panes = [listing.source.length > 0 && sourcePane(listing),
      listing.assembly.length > 0 && assemblyPane(listing)].filter(Boolean);
    panes.forEach((pane, index) => pane.other = panes[1 - index]);
    picker.value = id;
    fill(body,
      h('.signature', h('code', listing.signature), h('p.quiet',
        `${percent(listing.cost[0])} of the ${data.unit} with its calls, ` +
        `${percent(listing.own)} in its own code${listing.why && `, which is ${listing.why}`}`)),
      listing.remarks.map(text => remark('note', text)),
      h('.panes', panes.map(pane => pane.scroller)));
    const [first] = panes;
    const weight = each => (each.own || 0) + shareOf(each) / 10 + (each.notes ? 1e-3 : 0);
    if (first)
      first.choose(Number(row || first.rows.indexOf(largest(first.rows, weight))), true);
    return first;
  }

  function follow() {
    const link = parseLink(location.hash);
    const pane = link && show(link);
    if (link) {
      document.getElementById('source').scrollIntoView();
      (pane ? pane.scroller : picker).focus({ preventScroll: true });
    }
    return link;
  }
  addEventListener('hashchange', follow);
  // A link to where we are changes no hash.
  addEventListener('click', ({ target }) => {
    if (target.closest('a') && target.closest('a').hash === location.hash)
      follow();
  });
  // A pane can be scrolled only once it is on the page.
  queueMicrotask(() => {
    const [hottest] = data.bottleneck === 'waiting' ? data.waits || [] : data.hotspots;
    const named = data.listings.find(({ id }) => hottest && functions[id].name === hottest.name);
    return follow() || show(named || data.listings[0]);
  });
  return [h('.card.listing', h('.toolbar', picker), body),
    keyHelp({ '↑ ↓': 'choose a line', 'n p': 'the next colder, or hotter',
      Enter: 'follow a call or a jump' })];
}
