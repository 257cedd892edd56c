// The page: a bar with links to its sections, and the sections one below the other.
import { data } from './data.js';
import { h, keys } from './dom.js';
import { findings } from './findings.js';
import { flameGraph } from './flame.js';
import { roofline } from './roofline.js';
import { source } from './source.js';
import { summary } from './summary.js';
import { topDown } from './top-down.js';

const isOnCpu = data.bottleneck !== 'waiting';
const SECTIONS = [
  ['summary', 'Summary', summary],
  ['flame', 'Flame graph', flameGraph],
  ['findings', 'Findings', findings],
  isOnCpu && ['top-down', 'Top-down', topDown],
  isOnCpu && ['roofline', data.roofline ? 'Roofline' : 'Loops', roofline],
  ['source', 'Source', source],
].filter(Boolean);

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark'
    : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

const links = SECTIONS.map(([id, title]) => h('a', { href: `#${id}` }, title,
  id === 'findings' && data.findings.length > 0 && h('span.count', `${data.findings.length}`)));
const sections = SECTIONS.map(([id, title, build]) =>
  h('section', { id }, id !== 'summary' && h('h2', title), build()));

function markSection() {
  const passed = sections.filter(section => section.getBoundingClientRect().top < innerHeight / 3);
  links.forEach((link, index) =>
    link.setAttribute('aria-current', index === Math.max(passed.length - 1, 0)));
}

document.title = `${data.command || 'Report'} · tma-advise`;
document.body.append(
  h('header.top', h('strong', 'tma-advise'), h('code', { title: data.command }, data.command),
    h('nav', links),
    h('button', '◐', { click: switchTheme, 'aria-label': 'Light or dark' })),
  h('main', sections),
  h('footer',
    data.licences && h('details', h('summary', 'The flame graph is drawn by d3-flame-graph and D3'),
      h('pre', data.licences))));

markSection();
addEventListener('scroll', markSection, { passive: true });
const search = document.querySelector('.search');
addEventListener('keydown', event => search && event.target !== search &&
  keys({ '/': () => search.focus() })(event));
