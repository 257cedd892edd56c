// The code that is not ours. It is a bundle of its own, the global `libraries`, so that a build
// which could not fetch it still has the rest of the page.
export { default as flamegraph } from 'd3-flame-graph';
export { select } from 'd3-selection';
