// Colours for C, C++ and assembly. It looks at tokens only, and never changes the text.
import { h } from './dom.js';

const KEYWORDS = `alignas alignof auto bool break case catch char class const constexpr continue
  decltype default delete do double else enum explicit extern false float for friend goto if inline
  int long mutable namespace new noexcept nullptr operator override private protected public
  register restrict return short signed sizeof static static_assert static_cast struct switch
  template this throw true try typedef typename union unsigned using virtual void volatile while`;

const tokens = kinds => new RegExp(
  Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`).join('|'), 'g');

const SOURCE = tokens({
  // The last form is a line within a block comment.
  comment: /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*+(?:\s.*|\/)?$/,
  string: /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\]){1,4}'/,
  keyword: new RegExp(`^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.split(/\s+/).join('|')})\\b`),
  number: /\b\d[\w.']*/,
});
const ASSEMBLY = tokens({ keyword: /^\S+/, string: /<.*/, number: /\b0x[\da-f]+/ });

function coloured(text, pattern) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = Object.keys(match.groups).find(name => match.groups[name] !== undefined);
    parts.push(text.slice(end, match.index), h(`span.t-${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}

export const source = text => coloured(text, SOURCE);
export const assembly = text => coloured(text, ASSEMBLY);

export const markedSource = ([before, marked, after]) =>
  [source(before), marked && h('mark', source(marked)), source(after)];
