// Draws frames with d3-flame-graph. The library lays out and visits all that it is given, so it
// gets only what can be seen, and gets it anew at each zoom.
/* global libraries */
import { h, reveal } from './dom.js';
import { costGradient } from './figures.js';

const ROW_HEIGHT = 21;
const MIN_PIXELS = 3;
const MAX_BOXES = 1500;
/** However narrow they are, so that a zoom always shows something new. */
const LEAST_CHILDREN = 24;

export const canDrawFlames = typeof libraries !== 'undefined';

export function nameOf(frame) {
  if (frame.fn)
    return frame.fn.name;
  return frame.parent ? `${frame.children.length.toLocaleString('en')} more` : 'all';
}

/** The focus below its callers, and what it calls down to a width of `least`. */
function boxesOf(focus, least) {
  const boxOf = (frame, value) => ({ frame, value, name: nameOf(frame), children: [] });
  const all = [boxOf(focus, focus.cost[0])];
  for (const box of all) {
    if (all.length > MAX_BOXES)
      return boxesOf(focus, least * 1.5);
    const { frame } = box;
    if (frame !== focus && (!frame.fn || box.value < least))
      continue;
    let count = frame.children.filter(child => child.cost[0] >= least).length;
    count = Math.max(count, frame === focus ? LEAST_CHILDREN : 0);
    const shown = frame.children.length > count + 1
      ? [...frame.children.slice(0, count), frame.remainder(count)] : frame.children;
    box.children = shown.filter(child => frame === focus || child.cost[0] >= least / MIN_PIXELS)
      .map(child => Object.assign(boxOf(child, child.cost[0]), { parent: box }));
    all.push(...box.children);
  }
  let [top] = all;
  for (let frame = focus.parent; frame; frame = frame.parent)
    top = top.parent = { ...boxOf(frame, top.value), children: [top], isAbove: true };
  return top;
}

export class FlameChart {
  /** `hover` is called with no frame when the pointer leaves one. */
  constructor({ classesOf, click, hover }) {
    this.classesOf = classesOf;
    this.element = h('.flames');
    const tooltip = Object.assign(() => {}, {
      show: (event, node) => hover(node.data.frame, event),
      hide: () => hover(),
    });
    this.chart = libraries.flamegraph().inverted(true).cellHeight(ROW_HEIGHT).sort(false)
      .tooltip(tooltip).onClick(node => click(node.data.frame));
  }

  draw(focus) {
    const width = this.element.clientWidth;
    const top = boxesOf(focus, focus.cost[0] * MIN_PIXELS / Math.max(width, 200));
    const holder = libraries.select(this.element);
    holder.selectAll('g').remove();
    holder.datum(top).call(this.chart.width(width));
    // The library fades widths and names in, and a new graph should simply be there.
    holder.selectAll('rect').interrupt().attr('width', node => (node.x1 - node.x0) * width);
    holder.selectAll('g div').interrupt().text(node => node.data.name)
      .style('background-image', node => costGradient(node.data.frame.cost));

    // Rows of boxes, from left to right.
    this.rows = [];
    holder.selectAll('g').each((node, index, groups) => {
      this.rows[node.depth] = this.rows[node.depth] || [];
      this.rows[node.depth].push(Object.assign(node.data, { node, element: groups[index] }));
    });
    holder.select('svg').attr('height', this.rows.length * ROW_HEIGHT).attr('aria-hidden', true);
    // A few deep slivers are scrolled to, rather than given the room.
    const wide = this.rows.filter(row => row.some(box => box.value > top.value / 50));
    this.element.style.setProperty('--height', `${(wide.length + 1.5) * ROW_HEIGHT}px`);
    this.paint();
  }

  paint() {
    for (const box of this.rows.flat()) {
      const classes = [...this.classesOf(box.frame), box.isAbove && 'above'];
      box.element.setAttribute('class', classes.filter(Boolean).join(' '));
    }
  }

  boxOf(frame) {
    return this.rows.flat().find(box => box.frame === frame);
  }

  reveal(frame) {
    reveal(this.element, this.boxOf(frame).element);
  }

  /** The frame beside one, or the widest below it; itself if there is none. */
  neighbour(frame, direction) {
    const box = this.boxOf(frame);
    const row = this.rows[box.node.depth];
    const next = { up: box.parent, down: box.children[0], left: row[row.indexOf(box) - 1],
      right: row[row.indexOf(box) + 1] }[direction];
    return (next || box).frame;
  }
}
