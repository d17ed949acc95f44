// Shows what versus.py has worked out. Users' text goes into the page as text nodes alone.
if (byId("versus")) {
  const { systems, blocks, texts } = results;
  const sides = [byId("first"), byId("second")];
  const make = (tag, attributes, ...children) => {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  };
  const signed = (text) => (text.startsWith("-") ? `−${text.slice(1)}` : Number(text) ? `+${text}` : text);
  const negated = (text) => (text.startsWith("-") ? text.slice(1) : Number(text) ? `-${text}` : text);

  function duelOf(block, a, b) {
    const direct = block.duels[`${a} ${b}`];
    const found = direct ?? block.duels[`${b} ${a}`];
    if (!found) return null;
    const [difference, low, high, p, winner, obstacle, stillOpen] = found;
    const family = block.baseline && [a, b].includes(block.baseline[0]) ? block.baseline[1] : block.pairs;
    const numbers = direct ? [difference, low, high] : [difference, high, low].map(negated);
    const interval = low ? `${signed(numbers[1])} to ${signed(numbers[2])}` : "";
    const confidence = `${Number((100 - (100 * block.alpha) / stillOpen).toPrecision(stillOpen > 500 ? 6 : 4))}%`;
    let verdict = p === null ? "no verdict" : "could be luck";
    if (obstacle === "same") verdict = "identical";
    if (winner !== null) {
      const way = block.neutral ? (block.sign > 0 ? "higher" : "lower") : "better";
      verdict = `${systems[winner]} is ${way}`;
    }
    return { difference: signed(numbers[0]), interval, p, winner, obstacle, verdict, family, confidence };
  }

  function sentence(block, a, b) {
    if (a === b) return ["Choose two different systems."];
    const duel = duelOf(block, a, b);
    const lacking = [a, b].find((one) => !(one in block.scores));
    if (lacking !== undefined) return [`${systems[lacking]} has no scores for ${block.name}.`];
    if (!duel) return ["This page has no test of these two. runspread compare gives one, or says why there is none."];
    let corrected = duel.family > 1 ? `, corrected for ${duel.family} pairs` : "";
    if (corrected && [a, b].includes(block.winner)) corrected = ", for the clear winner";
    const evidence = duel.interval && duel.p !== null
      ? ` (${duel.confidence} interval ${duel.interval}, p\u00a0${duel.p.startsWith("<") ? "" : "=\u00a0"}${duel.p}${corrected})`
      : "";
    let [head, tail] = [`${duel.verdict}.`, ` That holds ${block.scope}.`];
    if (duel.obstacle === "same") [head, tail] = ["They are identical.", ""];
    else if (duel.p === null) [head, tail] = [`No verdict: ${duel.obstacle}.`, ""];
    else if (duel.winner === null) [head, tail] = ["The difference could be luck.", " That does not show that they are equal."];
    const scores = `${block.scores[a]} against ${block.scores[b]}`;
    return [make("strong", {}, head), ` ${block.name}: ${scores}, a difference of ${duel.difference}${evidence}.${tail}`];
  }

  function everywhere(a, b) {
    const rows = blocks.flatMap((block, number) => {
      const duel = duelOf(block, a, b);
      if (!duel) return [];
      const numbers = [duel.difference, duel.interval, duel.p ?? ""].map((text) => make("td", { class: "n" }, text));
      const current = String(number) === shownBlock() ? { "aria-current": "true" } : {};
      return make("tr", current, make("th", { scope: "row" }, block.name), make("td", {}, duel.verdict), ...numbers);
    });
    if (blocks.length < 2 || !rows.length) return [];
    const header = ["Metric", "Verdict", "Difference", "Interval", "p"].map((name, column) =>
      make("th", { scope: "col", class: column > 1 ? "n" : "" }, name));
    const caption = make("caption", {}, make("span", {}, `${systems[a]} minus ${systems[b]}, on every test set and metric.`));
    const table = make("table", {}, caption, make("thead", {}, make("tr", {}, ...header)), make("tbody", {}, ...rows));
    return [make("div", { class: "scroll tall", tabindex: 0 }, table)];
  }

  function lead(block, ahead, behind) {
    const [total, items] = block.leads[`${ahead} ${behind}`];
    const way = block.neutral ? (block.sign > 0 ? "higher" : "lower") : "better";
    const entry = (term, text, score = "") =>
      [make("dt", {}, term), make("dd", {}, make("b", {}, score), " ", make("bdi", {}, text))];
    const examples = items.map((item) => {
      const [name, source, reference] = block.items[item];
      const answers = [ahead, behind].flatMap((system) => {
        const [score, text] = block.answers[`${system} ${item}`];
        return entry(systems[system], text === null ? "" : texts[text] || "(empty)", score);
      });
      const about = entry(name, source === null ? "" : texts[source]);
      return make("dl", { class: "pairs" }, ...about, ...(reference === null ? [] : entry("reference", texts[reference])), ...answers);
    });
    const count = `${total ? total.toLocaleString("en") : "none"} of the ${block.unit}`;
    const more = examples.length > 1 ? [make("details", {}, make("summary", {}, `${examples.length - 1} more`), ...examples.slice(1))] : [];
    return make("div", {}, make("h3", {}, `${systems[ahead]} scores ${way} on ${count}`), ...examples.slice(0, 1), ...more);
  }

  function evidence(block, a, b) {
    if (!duelOf(block, a, b)) return [];
    const note = (text) => make("p", { class: "lead" }, text);
    if (!block.leads) return [note("The sentences behind a difference can be shown only with a score for each.")];
    if (!block.leads[`${a} ${b}`]) return [note("To stay small, this page has the sentences only for pairs with the best systems or the baseline.")];
    const how = "These add most to the difference, in each direction. A score is the mean over runs, and an output is that of the run nearest to it.";
    return [lead(block, a, b), lead(block, b, a), note(how)];
  }

  // Until a reader chooses, the pair is the first two of the block that is shown.
  const chosen = byId("chosen");
  let drawn;
  updates.push(() => {
    const block = blocks[shownBlock()];
    if (!chosen.checked) sides.forEach((side, place) => (side.value = block.order[place] ?? block.order[0]));
    const [a, b] = sides.map((side) => Number(side.value));
    if (drawn === (drawn = [shownBlock(), a, b].join())) return;
    byId("duel").replaceChildren(...sentence(block, a, b));
    byId("duels").replaceChildren(...everywhere(a, b));
    byId("evidence").replaceChildren(...evidence(block, a, b));
  });
  const choose = () => ((chosen.checked = true), update());
  for (const side of sides) side.addEventListener("change", choose);
  for (const link of all("[data-pair]")) {
    link.addEventListener("click", () => {
      link.dataset.pair.split(" ").forEach((system, place) => (sides[place].value = system));
      choose();
    });
  }
}
