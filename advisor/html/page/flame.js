// The flame graph's section: which stacks, the search, the keys, and what a frame has to say.
import { CallTree, rootFrame } from './call-tree.js';
import { bottleneckOf, buckets, data } from './data.js';
import { choice, empty, fill, h, keyHelp, keys } from './dom.js';
import { costBar, costKey, duration, percent, swatch } from './figures.js';
import { canDrawFlames, FlameChart, nameOf } from './flame-chart.js';
import { functionLink, linkTo } from './links.js';

const TITLES = { cpu: 'On the CPU', waits: 'Waiting', locks: 'Locks', kernel: 'In the kernel' };
const COLOURS = { cpu: 'plain', waits: 'waiting', locks: 'waiting', kernel: 'kernel' };

const trees = new Map(data.flames.map(flame => [flame.name, new CallTree(flame)])
  .filter(([name, { totals }]) =>
    totals[0] > (name === 'cpu' ? 0 : 0.02 * (data.run.wall_seconds || 0))));

/** A regular expression if it is one, and plain text in any case, as `operator[]` needs. */
function matcher(query) {
  const holds = name => name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = new RegExp(query, 'i');
    return pattern.test('') ? fn => holds(fn.name) : fn => holds(fn.name) || pattern.test(fn.name);
  } catch (notAPattern) {
    return fn => holds(fn.name);
  }
}

/** That of the frame, or else of the nearest one above it that has a listing. */
function showSource({ fn, parent }) {
  if (fn && fn.listing)
    location.assign(linkTo(fn.id));
  else if (parent)
    showSource(parent);
}

class FlameSection {
  constructor() {
    const wanted = { waiting: 'waits', kernel: 'kernel' }[data.bottleneck];
    this.options = { name: trees.has(wanted) ? wanted : [...trees.keys()][0] };
    this.legend = h('p.legend');
    this.details = h('.frame-details', { 'aria-live': 'polite' });
    this.tooltip = h('.tooltip', { hidden: '' });
    this.found = h('span.quiet.found', { role: 'status' });
    this.query = h('input.search', { type: 'search', placeholder: 'Search functions',
      'aria-label': 'Search functions', input: () => this.search(),
      keydown: keys({ Enter: () => this.chart.element.focus() }) });
    this.chart = new FlameChart({
      classesOf: frame => this.classesOf(frame),
      click: frame => this.zoom(frame),
      hover: (frame, event) => this.hover(frame, event),
    });
  }

  build() {
    const move = direction => () => this.select(this.chart.neighbour(this.selected, direction));
    fill(this.chart.element, {
      tabindex: 0, role: 'application', 'aria-label': 'Flame graph; the arrow keys move',
      keydown: keys({
        ArrowUp: move('up'), ArrowDown: move('down'),
        ArrowLeft: move('left'), ArrowRight: move('right'),
        Enter: () => this.zoom(this.selected),
        Escape: () => this.zoomOut(),
        s: () => showSource(this.selected),
      }),
    });
    const set = key => value => {
      this.options[key] = value;
      this.start();
    };
    let width;
    new ResizeObserver(() => {
      if (width !== (width = this.chart.element.clientWidth))
        requestAnimationFrame(() => this.root ? this.zoom(this.focus) : this.start());
    }).observe(this.chart.element);
    return [h('.card.flame',
      h('.toolbar', this.query, this.found,
        choice('Stacks', [...trees.keys()].map(name => [name, TITLES[name]]), this.options.name,
          set('name')),
        choice('Direction', [[undefined, 'Top down'], [true, 'Bottom up']], undefined,
          set('isBottomUp')),
        h('label', h('input', { type: 'checkbox',
          change: event => set('foldsLibraries')(event.target.checked) }), 'Fold libraries')),
      this.details, this.chart.element, this.legend, this.tooltip),
    keyHelp({ '/': 'search', '← ↑ ↓ →': 'move', Enter: 'zoom', Esc: 'zoom out', s: 'source' })];
  }

  start() {
    this.tree = trees.get(this.options.name);
    this.root = rootFrame(this.tree, this.options);
    const known = data.bottlenecks.filter((name, index) => this.root.cost[index + 1] > 0);
    const colour = COLOURS[this.options.name];
    this.hasCauses = known.length > 0;
    fill(this.legend, this.hasCauses
      ? [known.map(name => swatch(name, buckets[name].label)), swatch('unknown', 'no known cause'),
        h('span', `The largest ${data.modelled ? 'modelled' : 'counted'} cause fills a frame, ` +
          'and a stripe has them all. Library code is paler.')]
      : [swatch(colour, 'your code'), swatch([colour, 'library'], 'libraries')]);
    this.zoom(this.root);
    this.search();
  }

  classesOf(frame) {
    const { result } = this;
    // What is too narrow to draw still shows that it holds a match.
    const reaches = result && (this.options.isBottomUp ? result.above : result.below);
    const isMatch = result && (frame.fn ? result.matches[frame.fn.id]
      : frame.parent && frame.nodes.some(node => reaches[node]));
    return ['frame', this.hasCauses ? bottleneckOf(frame.cost) : COLOURS[this.options.name],
      frame.fn ? !frame.fn.isUsers && 'library' : frame.parent && 'remainder',
      result && (isMatch ? 'match' : 'faded'), frame === this.selected && 'selected'];
  }

  amountText(amount) {
    const isShare = this.options.name === 'cpu';
    return isShare ? `${percent(amount)} of the ${data.unit}` : duration(amount);
  }

  describe(frame) {
    const { fn, cost } = frame;
    return [
      h('span.name', fn ? functionLink(fn.id, fn.name) : nameOf(frame)),
      fn && h('span.place', fn.place, frame.isInlined && ', inlined'),
      h('strong', this.amountText(cost[0])),
      this.hasCauses && [costBar(cost), costKey(cost)],
    ];
  }

  hover(frame, event) {
    this.tooltip.hidden = !frame;
    if (!frame)
      return;
    const { style, offsetWidth, offsetHeight } = fill(this.tooltip, this.describe(frame));
    const isLow = event.clientY + offsetHeight + 24 > innerHeight;
    style.left = `${Math.max(8, Math.min(event.clientX + 8, innerWidth - offsetWidth - 24))}px`;
    style.top = `${event.clientY + (isLow ? -offsetHeight - 18 : 18)}px`;
  }

  zoom(frame) {
    this.focus = frame;
    this.chart.draw(frame);
    this.select(frame);
  }

  zoomOut() {
    this.zoom(this.root);
    this.chart.element.focus({ preventScroll: true });
  }

  select(frame) {
    this.selected = frame;
    fill(this.details, this.describe(frame), this.focus !== this.root &&
      h('button', 'Zoom out', { click: () => this.zoomOut() }));
    this.chart.paint();
    this.chart.reveal(frame);
  }

  search() {
    const query = this.query.value.trim();
    this.result = query && this.tree.search(matcher(query));
    const { amount } = this.result;
    fill(this.found, query && (amount ? this.amountText(amount) : 'no match'));
    this.chart.paint();
  }
}

export function flameGraph() {
  if (!canDrawFlames)
    return empty('This build of tma-advise has no flame graph: npm could not fetch its library.');
  return trees.size ? new FlameSection().build() : empty('This profile has no sampled stacks.');
}
