// Links to the annotated source: #source-FUNCTION, or #source-FUNCTION-ROW.
import { data, functions, largest, shareOf } from './data.js';
import { h } from './dom.js';

/** For each "file:line", the listings that show it. */
const places = new Map();
for (const { id, source } of data.listings) {
  source.forEach((row, index) => {
    const place = `${row.file}:${row.line}`;
    places.set(place, [...places.get(place) || [], { id, index, share: shareOf(row) }]);
  });
}

export function parseLink(hash) {
  const [, id, row] = /^#source-(\d+)(?:-(\d+))?$/.exec(hash) || [];
  return functions[id] && functions[id].listing && { id: Number(id), row };
}

export const linkTo = (id, row) => `#source-${id}${row === undefined ? '' : `-${row}`}`;

export function functionLink(id, ...text) {
  return functions[id].listing ? h('a', { href: linkTo(id) }, text) : h('span', text);
}

/** Plain text if no listing shows the place. Without a file, the name and the module say which. */
export function placeLink({ file, line, name, module = '' }, ...text) {
  if (!file) {
    const named = data.listings.find(({ id }) =>
      functions[id].name === name && module.endsWith(functions[id].place));
    return named ? functionLink(named.id, text) : h('span', text);
  }
  const best = largest(places.get(`${file}:${line}`) || [],
    ({ id, share }) => share + (functions[id].name === name));
  return best ? h('a', { href: linkTo(best.id, best.index) }, text) : h('span', text);
}

/** A sentence, with its places as links and what it quotes in `backticks` as code. */
export function prose(text) {
  return text.split(/(`[^`]+`|[^\s(]+?:\d+(?::\d+)?)/).map((part, index) => {
    if (index % 2 === 0)
      return part;
    const [file, line] = part.split(':');
    return part[0] === '`' ? h('code', part.slice(1, -1)) : placeLink({ file, line }, part);
  });
}

export const remark = (severity, text) => h('p.warning', h('strong', `${severity}: `), prose(text));

/** The text of a line, if some listing shows it. */
export function textAt({ file, line }) {
  const [shown] = places.get(`${file}:${line}`) || [];
  return shown && (functions[shown.id].listing.source[shown.index].text || '').trim();
}
