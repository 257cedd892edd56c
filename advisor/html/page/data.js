// What advisor/html/PageData.h wrote.
export const data = JSON.parse(document.getElementById('data').textContent);

export const functions = data.functions.map(([name, place, isUsers], id) =>
  ({ id, name, place, isUsers }));
for (const listing of data.listings) {
  functions[listing.id].listing = listing;
  for (const row of [...listing.source, ...listing.assembly])
    row.file = row.file || functions[listing.id].place;
}

export const buckets = Object.fromEntries(data.buckets.map(bucket => [bucket.name, bucket]));

export const sum = numbers => numbers.reduce((a, b) => a + b, 0);

export const largest = (items, sizeOf) =>
  items.reduce((best, item) => sizeOf(item) > sizeOf(best) ? item : best, items[0]);

// A cost is an array: a share, then the parts of it that each of data.bottlenecks has.
export const shareOf = row => row.cost ? row.cost[0] : 0;

/** The cost of something that has a top-down tree. */
export function costOf({ share, topdown = {} }) {
  const isDivided = 'memory_bound' in topdown && 'core_bound' in topdown;
  const hidden = isDivided ? ['backend_bound'] : ['memory_bound', 'core_bound'];
  const isShown = name => !hidden.includes(name) || !('backend_bound' in topdown);
  return [share, ...data.bottlenecks.map(name => isShown(name) ? share * (topdown[name] || 0) : 0)];
}

/** The largest part of a cost, unless most of it has no known cause. */
export function bottleneckOf([share, ...parts]) {
  const isKnown = sum(parts) >= share / 2;
  return isKnown ? data.bottlenecks[parts.indexOf(Math.max(...parts))] : 'unknown';
}

/** The bottleneck whose colour a bucket has. */
export function familyOf(name) {
  if (!name || data.bottlenecks.includes(name))
    return name || 'unknown';
  return familyOf(buckets[name] && buckets[name].parent);
}
