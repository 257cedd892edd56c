// Sampled stacks, and the frames that a flame graph makes of them. The stacks may have a million
// nodes, which stay in flat arrays; a frame gets its children only once it is wide enough to show.
import { data, functions } from './data.js';

const ROOT = 0;
const PARTS = 1 + data.bottlenecks.length;

/** Parents precede their children. */
export class CallTree {
  constructor({ back, frame, own, mix, mixes, each }) {
    Object.assign(this, { back, frame, own, mix, mixes, each, size: back.length });
    this.totals = new Float64Array(this.size * PARTS);
    this.firstChild = new Int32Array(this.size);
    this.nextSibling = new Int32Array(this.size);
    for (let node = this.size - 1; node > ROOT; --node) {
      const parent = this.parentOf(node);
      this.addOwn(this.totals, node * PARTS, node);
      this.addTotal(this.totals, parent * PARTS, node);
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.addOwn(this.totals, 0, ROOT);
  }

  parentOf(node) {
    return node - this.back[node];
  }

  functionOf(node) {
    return functions[this.frame[node] >> 1];
  }

  addOwn(cost, at, node) {
    const amount = this.own[node] * this.each;
    cost[at] += amount;
    for (let part = 1; amount && part < PARTS; ++part)
      cost[at + part] += amount * this.mixes[this.mix[node]][part - 1] / 1000;
  }

  addTotal(cost, at, node) {
    for (let part = 0; part < PARTS; ++part)
      cost[at + part] += this.totals[node * PARTS + part];
  }

  /** Which nodes have a match at or above them, and at or below; and the time under any. */
  search(isMatch) {
    const matches = functions.map(isMatch);
    const [above, below] = [new Uint8Array(this.size), new Uint8Array(this.size)];
    let amount = 0;
    for (let node = 1; node < this.size; ++node) {
      above[node] = above[this.parentOf(node)] | matches[this.frame[node] >> 1];
      amount += above[node] * this.own[node] * this.each;
    }
    for (let node = this.size - 1; node > ROOT; --node) {
      below[node] |= matches[this.frame[node] >> 1];
      below[this.parentOf(node)] |= below[node];
    }
    return { matches, above, below, amount };
  }
}

/**
 * A box of the graph. It stands for `nodes` of the tree, and has the cost of `sources`: the same
 * nodes from the top down, and from the bottom up the leaves that led to them.
 */
class Frame {
  constructor(view, parent, fn) {
    Object.assign(this, { view, parent, fn, nodes: [], sources: [] });
    this.cost = Array(PARTS).fill(0);
  }

  get isInlined() {
    return Boolean(this.fn) && this.nodes.every(node => this.view.tree.frame[node] & 1);
  }

  /** Largest first. */
  get children() {
    if (this.known)
      return this.known;
    const byFunction = new Map();
    const add = (node, source) => {
      const fn = this.view.tree.functionOf(node);
      if (!byFunction.has(fn))
        byFunction.set(fn, new Frame(this.view, this, fn));
      const child = byFunction.get(fn);
      child.nodes.push(node);
      child.sources.push(source);
      this.view.addCost(child.cost, source);
    };
    this.nodes.forEach((node, index) => this.view.follow(node, this.sources[index], add));
    this.known = [...byFunction.values()].sort((a, b) => b.cost[0] - a.cost[0]);
    return this.known;
  }

  /** One frame that holds the children from `index` on, which are too narrow to draw. */
  remainder(index) {
    if (this.rest && this.rest.index === index)
      return this.rest;
    const rest = Object.assign(new Frame(this.view, this), { index });
    rest.known = this.children.slice(index).map(child =>
      Object.assign(new Frame(), child, { parent: rest, known: undefined, rest: undefined }));
    for (const child of rest.known)
      child.cost.forEach((amount, part) => rest.cost[part] += amount);
    rest.nodes = rest.known.flatMap(child => child.nodes);
    this.rest = rest;
    return rest;
  }
}

/** The frame of all samples. With `foldsLibraries`, a call into a library shows as one frame. */
export function rootFrame(tree, { isBottomUp, foldsLibraries }) {
  const isLibrary = node => node !== ROOT && !tree.functionOf(node).isUsers;
  const isHidden = node => foldsLibraries && isLibrary(node) && isLibrary(tree.parentOf(node));
  const shownAt = node => isHidden(node) ? shownAt(tree.parentOf(node)) : node;

  function callees(node, source, add) {
    for (let child = tree.firstChild[node]; child; child = tree.nextSibling[child]) {
      if (isHidden(child))
        callees(child, source, add);
      else if (tree.totals[child * PARTS] > 0)
        add(child, child);
    }
  }
  function callers(node, source, add) {
    for (let leaf = 1; node === ROOT && leaf < tree.size; ++leaf) {
      if (tree.own[leaf] > 0)
        add(shownAt(leaf), leaf);
    }
    if (tree.parentOf(node) !== ROOT)
      add(shownAt(tree.parentOf(node)), source);
  }

  const root = new Frame(isBottomUp
    ? { tree, follow: callers, addCost: (cost, leaf) => tree.addOwn(cost, 0, leaf) }
    : { tree, follow: callees, addCost: (cost, node) => tree.addTotal(cost, 0, node) });
  root.nodes.push(ROOT);
  tree.addTotal(root.cost, 0, ROOT);
  return root;
}
