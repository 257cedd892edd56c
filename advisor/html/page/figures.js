// Shares and rates, as text and as bars. A modelled figure has a tilde, as in the terminal.
import { buckets, data, sum } from './data.js';
import { h } from './dom.js';

export function percent(share, digits = 1) {
  const least = 10 ** -digits;
  return share > 0 && share * 100 < least / 2 ? `<${least.toFixed(digits)}%`
    : `${(share * 100).toFixed(digits)}%`;
}

export const marked = (isModelled, figure) => (isModelled ? '~' : '') + figure.replace('<', '');

export const rounded = value => value.toFixed(value < 0.095 ? 2 : value < 9.95 ? 1 : 0);

export const times = ratio => `${ratio < 1.995 ? ratio.toFixed(2) : rounded(ratio)}×`;

export const duration = seconds =>
  seconds < 0.9995 ? `${(seconds * 1e3).toFixed(0)} ms` : `${seconds.toFixed(2)} s`;

/** Unless it begins with a path or an identifier. */
export const capitalised = (text = '') =>
  text.replace(/^[a-z](?=[a-z-]*([ :,]|$))/, first => first.toUpperCase());

export const width = fraction => `${(Math.max(0, Math.min(fraction, 1)) * 100).toFixed(2)}%`;

/** Each segment is [class, fraction of the bar]. */
export function bar(segments) {
  return h('span.bar', { 'aria-hidden': true }, segments.map(([kind, fraction]) =>
    fraction >= 0.001 && h('span', { class: kind, style: { width: width(fraction) } })));
}

/** [bottleneck, fraction of the cost], largest first. */
export function partsOf([share, ...parts]) {
  return parts.map((part, index) => [data.bottlenecks[index], part / share])
    .filter(([, fraction]) => fraction > 0).sort((a, b) => b[1] - a[1]);
}

/** A bar of which the whole length stands for `full`. */
export function costBar(cost, full = cost[0]) {
  const parts = partsOf(cost);
  const rest = [data.topdown ? 'unknown' : 'plain', 1 - sum(parts.map(([, part]) => part))];
  return bar([...parts, rest].map(([kind, fraction]) => [kind, fraction * cost[0] / full]));
}

/** The same as a CSS gradient. */
export function costGradient(cost) {
  let end = 0;
  const stops = partsOf(cost).map(([name, part]) => `var(--${name}) 0 ${width(end += part)}`);
  return `linear-gradient(90deg, ${[...stops, 'transparent 0 100%'].join()})`;
}

export const swatch = (kind, ...text) => h('span.key', h('span.swatch', { class: kind }), text);

/** "■ ~80% memory bound  ■ ~12% retiring" */
export function costKey(cost) {
  return h('span.legend', partsOf(cost).filter(([, part]) => part >= 0.02).map(([name, part]) =>
    swatch(name, `${marked(data.modelled, percent(part, 0))} ${buckets[name].label}`)));
}
