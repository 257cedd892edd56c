// The hot loops, and their places under the machine's two roofs. Many loops do no floating-point
// work at all, so the work can also be counted in instructions.
import { costOf, data, familyOf, largest } from './data.js';
import { choice, empty, fill, h, svg, table } from './dom.js';
import { costBar, marked, percent, rounded, times } from './figures.js';
import { placeLink } from './links.js';

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 340, 52, 540, 18, 296];
const PLOTTED = 8;

const hertz = () => data.core.hertz * (data.time ? data.time.cpus : 1);
const WORK = {
  flops: {
    rate: 'GFLOP/s',
    intensity: 'FLOP per byte of main memory',
    done: at => at.flops_per_second,
    peak: () => data.roofline.peak_flops_per_second,
  },
  instructions: {
    rate: 'G instructions/s',
    intensity: 'instructions per byte of main memory',
    done: at => at.instructions_per_cycle * hertz(),
    peak: () => data.core.width * hertz(),
  },
};

/** Whole decades that hold the values, within bounds. What lies beyond is put on the edge. */
function logScale(values, [least, most], [from, to]) {
  const clamp = (value, min, max) => Math.max(min, Math.min(value, max));
  const logs = values.map(value => Math.log10(clamp(value, least, most)));
  const [low, high] = [Math.floor(Math.min(...logs)), Math.ceil(Math.max(...logs))];
  const scale = value =>
    from + (to - from) * (clamp(Math.log10(value), low, high) - low) / (high - low);
  scale.ticks = [...Array(high - low + 1).keys()].map(step => Number(`1e${low + step}`));
  scale.holds = value => Math.log10(value) >= low && Math.log10(value) <= high;
  return scale;
}

function chart(work, loops) {
  const [peak, bandwidth] = [work.peak() / 1e9, data.roofline.peak_bytes_per_second / 1e9];
  const ridge = peak / bandwidth;
  const points = [...loops.slice(0, PLOTTED), { ...data, isWhole: true }]
    .map((code, index) => ({ ...code, label: `${index + 1}` }))
    .filter(code => code.roofline && work.done(code.roofline) > 0)
    .map(code => ({ ...code,
      rate: work.done(code.roofline) / 1e9,
      intensity: work.done(code.roofline) / code.roofline.bytes_per_second }));
  const x = logScale([ridge / 20, ridge * 8, ...points.map(p => p.intensity)],
    [ridge / 1e3, ridge * 30], [LEFT, RIGHT]);
  const y = logScale([peak / 50, peak * 1.5, ...points.map(p => p.rate)],
    [peak / 1e4, peak * 4], [BOTTOM, TOP]);
  const foot = Math.max(x.ticks[0], y.ticks[0] / bandwidth);
  const roof = [[x(foot), y(foot * bandwidth)], [x(ridge), y(peak)], [RIGHT, y(peak)]];
  const slope = Math.atan2(roof[1][1] - roof[0][1], roof[1][0] - roof[0][0]) * 180 / Math.PI;
  const middle = [0, 1].map(axis => roof[0][axis] * 0.8 + roof[1][axis] * 0.2);

  const dot = point => {
    const isInside = x.holds(point.intensity) && y.holds(point.rate);
    const title = `${point.isWhole ? 'the whole program' : point.place}: ~${rounded(point.rate)} ` +
      `${work.rate}, ~${rounded(point.roofline.bytes_per_second / 1e9)} GB/s`;
    const shape = point.isWhole ? svg('circle.whole', { r: 19 })
      : [svg('circle', { r: 8 + 7 * Math.sqrt(point.share) }), svg('text', { y: 4 }, point.label)];
    return svg('g.point', svg('title', title), shape, {
      class: [familyOf(point.cause), !isInside && 'beyond'],
      transform: `translate(${x(point.intensity)} ${y(point.rate)})`,
    });
  };
  return svg('svg.roofline', { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: 'img',
    'aria-label': 'The roofline. The table of loops has its figures.' },
  svg('polygon.under', { points: [[roof[0][0], BOTTOM], ...roof, [RIGHT, BOTTOM]].join(' ') }),
  x.ticks.map(tick => [svg('path.grid', { d: `M${x(tick)} ${TOP}V${BOTTOM}` }),
    svg('text', { x: x(tick), y: BOTTOM + 17 }, `${tick}`)]),
  y.ticks.map(tick => [svg('path.grid', { d: `M${LEFT} ${y(tick)}H${RIGHT}` }),
    svg('text.end', { x: LEFT - 7, y: y(tick) + 4 }, `${tick}`)]),
  svg('text', { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6 }, work.intensity),
  svg('text', { transform: `translate(11 ${(TOP + BOTTOM) / 2}) rotate(-90)` }, work.rate),
  svg('polyline.roof', { points: roof.join(' ') }),
  svg('text.limit', { transform: `translate(${middle}) rotate(${slope})`, y: -8 },
    `${rounded(bandwidth)} GB/s`),
  svg('text.limit', { x: (x(ridge) + RIGHT) / 2, y: y(peak) - 8 }, `${rounded(peak)} ${work.rate}`),
  points.reverse().map(dot));
}

function chartCard(loops) {
  const flops = WORK.flops.done(data.roofline);
  const first = flops > WORK.instructions.done(data.roofline) / 20 ? 'flops' : 'instructions';
  const holder = h('div', chart(WORK[first], loops));
  return h('.card.chart',
    choice('Work', [flops > 0 && ['flops', 'Floating point'], ['instructions', 'Instructions']]
      .filter(Boolean), first, work => fill(holder, chart(WORK[work], loops))),
    holder,
    h('p.quiet', 'Roofs are measured, points modelled. The ring is the whole run; ' +
      'a dashed point is off the chart.'));
}

function loopTable(loops) {
  const rate = key => loop => loop.roofline && loop.roofline[key] >= 5e6 &&
    `~${rounded(loop.roofline[key] / 1e9)}`;
  const most = largest(loops, loop => loop.share).share;
  return h('.card', table([
    ['', 'rank', loop => data.roofline && `${loops.indexOf(loop) + 1}`],
    [data.unit, 'number', loop => percent(loop.share)],
    ['', 'gauge', loop => costBar(costOf(loop), most)],
    ['loop', 'name', loop => [placeLink(loop, loop.place), h('small', loop.why)]],
    ['GB/s', 'number', rate('bytes_per_second')],
    ['GFLOP/s', 'number', rate('flops_per_second')],
    ['unstalled', 'number', loop => loop.unstalled_speedup && `~${times(loop.unstalled_speedup)}`],
    ['at most', 'number', loop =>
      loop.max_speedup && marked(data.parallel, times(loop.max_speedup))],
  ], loops, PLOTTED), loops[0].max_speedup && h('p.quiet.footnote',
    'The whole run’s speedup if a loop did its work without a stall, and if it took no time.'));
}

export function roofline() {
  const loops = (data.loops || []).filter(loop => loop.share >= 0.005);
  return [
    h('.columns.even', data.roofline && chartCard(loops), loops.length > 0 && loopTable(loops)),
    !data.roofline && empty('A roofline needs traces, and the limits of the machine that they ' +
      'were taken on. A run of a second or so under ', h('code', 'tma-advise'), ' has both.'),
  ];
}
