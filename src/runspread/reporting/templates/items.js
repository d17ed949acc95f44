// Pages through the items that examples.py has chosen, and marks where two outputs differ.
const ITEMS_ON_A_PAGE = 3;
const CHARACTERS_ON_A_PAGE = 1500;
const MOST_WORD_PAIRS = 2e7;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`(?:[${UNSPACED}]\\p{M}*|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\s+|[^])`, "gu");

// For two lists of words, whether each word is in their longest common subsequence.
function shared(a, b) {
  const kept = [a.map(() => false), b.map(() => false)];
  const keep = (i, j) => (kept[0][i] = kept[1][j] = true);
  let [start, m, n] = [0, a.length, b.length];
  for (; start < m && start < n && a[start] === b[start]; start++) keep(start, start);
  while (m > start && n > start && a[m - 1] === b[n - 1]) keep(--m, --n);
  if ((m - start) * (n - start) > MOST_WORD_PAIRS) return kept;
  const lengths = Array.from({ length: m - start + 1 }, () => new Uint16Array(n - start + 1));
  const length = (i, j) => lengths[i - start][j - start];
  for (let i = m - 1; i >= start; i--) {
    for (let j = n - 1; j >= start; j--) {
      lengths[i - start][j - start] = a[i] === b[j] ? length(i + 1, j + 1) + 1 : Math.max(length(i + 1, j), length(i, j + 1));
    }
  }
  for (let [i, j] = [start, start]; i < m && j < n; ) {
    if (a[i] === b[j]) keep(i++, j++);
    else if (length(i + 1, j) >= length(i, j + 1)) i++;
    else j++;
  }
  return kept;
}

// Two texts as nodes, with what the other lacks marked. Spaces count only where nothing else differs.
function marked(...texts) {
  const isSpace = (word) => !word.trim();
  const pieces = texts.map((text) => text.match(WORD) ?? []);
  const words = pieces.map((side) => side.filter((word) => !isSpace(word)));
  const onlySpaces = words[0].join(" ") === words[1].join(" ");
  const kept = shared(...(onlySpaces ? pieces : words));
  return pieces.map((side, which) => {
    const stretches = [];
    let position = 0;
    for (const word of side) {
      const last = stretches.at(-1);
      const differs = onlySpaces || !isSpace(word) ? !kept[which][position++] : last?.differs && kept[which][position] === false;
      if (last && last.differs === Boolean(differs)) last.text += word;
      else stretches.push({ differs: Boolean(differs), text: word });
    }
    return stretches.map(({ differs, text }) => (differs ? make("mark", {}, text) : text));
  });
}

function itemShown(block, item, pair) {
  const { systems, texts } = results;
  const entry = (term, kind, ...parts) => [make("dt", {}, term), make("dd", { class: kind }, ...parts)];
  const plain = (place) => (place === null ? "" : make("bdi", {}, texts[place]));
  const [name, source, target] = block.items[item];
  const answers = pair.map((system) => block.answers[`${system} ${item}`]);
  const outputs = marked(...answers.map(([, place]) => texts[place] ?? ""));
  const rows = answers.flatMap(([score, place], side) => {
    const text = place === null ? "" : texts[place] ? make("bdi", {}, ...outputs[side]) : "(empty)";
    return entry(systems[pair[side]], side ? "behind" : "ahead", make("b", {}, score), " ", text);
  });
  return make("dl", { class: "pairs" }, ...entry(name, "", plain(source)), ...(target === null ? [] : entry("target", "", plain(target))), ...rows);
}

// Where each page starts. A long item has one to itself.
function pageStarts(block, items, pair) {
  const starts = [];
  let filled = Infinity;
  items.forEach((item, place) => {
    const texts = [...block.items[item].slice(1), ...pair.map((system) => block.answers[`${system} ${item}`][1])];
    const size = texts.reduce((sum, text) => sum + (results.texts[text]?.length ?? 0), 0);
    filled += size;
    if (filled <= CHARACTERS_ON_A_PAGE && place - starts.at(-1) < ITEMS_ON_A_PAGE) return;
    starts.push(place);
    filled = size;
  });
  return starts;
}

// The items on which the first of a pair gains.
function pagedItems(block, pair, way) {
  const [total, items] = block.leads[pair.join(" ")];
  const [list, position] = [make("div", {}), make("span", { "aria-live": "polite" })];
  const buttons = ["Previous", "Next"].map((label) => make("button", { type: "button" }, label));
  const count = (number) => number.toLocaleString("en");
  const starts = pageStarts(block, items, pair);
  let page = 0;
  const turn = (pages) => {
    if (!(page + pages in starts)) return;
    page += pages;
    const [first, last] = [starts[page], starts[page + 1] ?? items.length];
    list.replaceChildren(...items.slice(first, last).map((item) => itemShown(block, item, pair)));
    position.textContent = `${last > first + 1 ? `${count(first + 1)} to ` : ""}${count(last)} of ${items.length < total ? "the first " : ""}${count(items.length)}`;
    buttons[0].setAttribute("aria-disabled", first === 0);
    buttons[1].setAttribute("aria-disabled", last === items.length);
  };
  buttons.forEach((button, next) => button.addEventListener("click", () => turn(next ? 1 : -1)));
  turn(0);
  const heading = make("h4", {}, `${results.systems[pair[0]]} scores ${way} on ${total ? count(total) : "none"} of the ${block.unit}`);
  if (total && !items.length) return make("div", {}, heading, note("To stay small, this page has no room for them."));
  return make("div", {}, heading, starts.length > 1 || items.length < total ? make("p", { class: "pages" }, ...buttons, position) : "", list);
}
