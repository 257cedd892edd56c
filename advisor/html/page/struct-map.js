// A struct as a picture: a row for each cache line, and its fields as wide as their bytes.
import { h } from './dom.js';
import { percent, swatch } from './figures.js';

const LINE_BYTES = 64;
const MAX_ROWS = 12;

const heat = use => ({ style: { '--use': percent(Math.min(use, 1), 0).replace('<', '') } });

function withPadding({ fields = [], bytes }) {
  const all = [];
  let end = 0;
  for (const field of [...fields, { offset: bytes, bytes: 0 }]) {
    if (field.offset > end)
      all.push({ offset: end, bytes: field.offset - end, isPadding: true });
    if (field.bytes > 0)
      all.push(field);
    end = Math.max(end, field.offset + field.bytes);
  }
  return all;
}

/** Where the rows begin: all of a small struct, else those in which the most used fields do. */
function chooseRows({ bytes }, fields) {
  const count = Math.ceil(bytes / LINE_BYTES);
  const rows = count <= MAX_ROWS ? [...Array(count).keys()]
    : [0, ...[...fields].sort((a, b) => (b.use || 0) - (a.use || 0))
      .map(field => Math.floor(field.offset / LINE_BYTES))];
  return [...new Set(rows)].slice(0, MAX_ROWS).map(row => row * LINE_BYTES).sort((a, b) => a - b);
}

// The grid gives fields that share bytes, such as bit-fields, rows of their own.
function cell({ name = '', offset, bytes, use, isPadding }, start) {
  const [from, to] = [Math.max(offset - start, 0), Math.min(offset + bytes - start, LINE_BYTES)];
  const title = isPadding ? `${bytes} bytes of padding`
    : `${name}: ${bytes} bytes at ${offset}, used in ${percent(use, 0)} of the records visited`;
  return from < to && h('span.field', { class: isPadding && 'padding', title }, heat(use || 0),
    { style: { 'grid-column': `${from + 1} / ${to + 1}` } }, name);
}

export function structMap(map) {
  const fields = withPadding(map);
  const starts = chooseRows(map, fields);
  const skipped = (from, to) => to > from && h('.skipped', `${to - from} more bytes`);
  const used = fields.filter(field => field.use > 0).map(field => field.name);
  return h('figure.struct',
    h('figcaption', h('code', map.name), `, ${map.bytes} bytes`,
      map.waste > 0 && `; ${percent(map.waste, 0)} of what is fetched goes unused`),
    h('.scrolls', h('.lines', starts.map((start, index) => [
      h('span.offset', `${start}`), h('.cache-line', fields.map(field => cell(field, start))),
      skipped(start + LINE_BYTES, starts[index + 1] || map.bytes),
    ]))),
    h('p.legend',
      swatch('used', `used by the hot code${used.length ? ': ' : ''}${used.join(', ')}`),
      swatch('unused', 'not used'),
      fields.some(field => field.isPadding) && swatch('padding', 'padding')));
}
