// Shows what versus.py has worked out.
if (byId("versus")) {
  const { systems, blocks } = results;
  const sides = [controls.first, controls.second];
  const signed = (text) => (text.startsWith("-") ? `−${text.slice(1)}` : Number(text) ? `+${text}` : text);
  const negated = (text) => (text.startsWith("-") ? text.slice(1) : Number(text) ? `-${text}` : text);
  const wayOf = (block) => (block.neutral ? (block.sign > 0 ? "higher" : "lower") : "better");
  const pIs = (p) => `p\u00a0${p.startsWith("<") ? "" : "=\u00a0"}${p}`;

  // A stored result, for the pair in the stored order or in the other.
  function read(block, stored, isTurned) {
    const [difference, low, high, p, winner, obstacle, stillOpen, family] = stored;
    const numbers = isTurned ? [difference, high, low].map(negated) : [difference, low, high];
    const interval = low ? `${signed(numbers[1])} to ${signed(numbers[2])}` : "";
    const confidence = `${Number((100 - (100 * block.alpha) / stillOpen).toPrecision(stillOpen > 500 ? 6 : 4))}%`;
    let verdict = p === null ? "no verdict" : "could be luck";
    if (obstacle === "same") verdict = "identical";
    if (winner !== null) verdict = `${systems[winner]} is ${wayOf(block)}`;
    return { difference: signed(numbers[0]), interval, p, winner, obstacle, verdict, family, confidence };
  }

  function duelOf(block, a, b) {
    const stored = block.duels[`${a} ${b}`] ?? block.duels[`${b} ${a}`];
    return stored && read(block, stored, !block.duels[`${a} ${b}`]);
  }

  function sentence(block, a, b) {
    if (a === b) return ["Choose two different systems."];
    const duel = duelOf(block, a, b);
    const lacking = [a, b].find((one) => !(one in block.scores));
    if (lacking !== undefined) return [`${systems[lacking]} has no scores for ${block.name}.`];
    if (!duel) return ["This page has no test of these two. runspread compare gives one, or says why there is none."];
    const corrected = duel.family > 1 ? `, corrected for ${duel.family} pairs` : duel.family ? "" : ", for the clear winner";
    const evidence = duel.interval && duel.p !== null ? ` (${duel.confidence} interval ${duel.interval}, ${pIs(duel.p)}${corrected})` : "";
    let [head, tail] = [`${duel.verdict}.`, ` That holds ${block.scope}.`];
    if (duel.obstacle === "same") [head, tail] = ["They are identical.", ""];
    else if (duel.p === null) [head, tail] = [`No verdict: ${duel.obstacle}.`, ""];
    else if (duel.winner === null) {
      [head, tail] = ["The difference could be luck.", " That does not show that they are equal."];
      const out = [a, b].filter((one) => block.out.includes(one));
      if (out.length === 1) tail += ` ${systems[out[0]]} is still ruled out of first place: that is one question, and needs less correction than all the pairs do.`;
    }
    const scores = `${block.scores[a]} against ${block.scores[b]}`;
    return [make("strong", {}, head), ` ${block.name}: ${scores}, a difference of ${duel.difference}${evidence}.${tail}`];
  }

  // Each row is a name, a result, and whether it is the one that is shown.
  function tableOf(caption, what, rows) {
    const header = [what, "Verdict", "Difference", "Interval", "p"].map((name, column) =>
      make("th", { scope: "col", class: column > 1 ? "n" : "" }, name));
    const lines = rows.map(([name, duel, isCurrent]) => {
      const numbers = [duel.difference, duel.interval, duel.p ?? ""].map((text) => make("td", { class: "n" }, text));
      const verdict = make("td", { class: duel.winner === null ? "" : "real" }, duel.verdict);
      return make("tr", isCurrent ? { "aria-current": "true" } : {}, make("th", { scope: "row" }, name), verdict, ...numbers);
    });
    const parts = [make("caption", {}, make("span", {}, caption)), make("thead", {}, make("tr", {}, ...header)), make("tbody", {}, ...lines)];
    return make("div", { class: "scroll tall", tabindex: 0 }, nameCells(make("table", {}, ...parts)));
  }

  function everywhere(shown, a, b) {
    const tasks = (shown.tasks?.[1] ?? []).map(([, number]) => blocks[number]);
    const rows = blocks.slice(0, results.shown).filter((block) => !tasks.includes(block))
      .map((block) => [block.name, duelOf(block, a, b), block === shown]).filter(([, duel]) => duel);
    return rows.length > 1 ? [tableOf(`${systems[a]} minus ${systems[b]}, on every test set and metric.`, "Metric", rows)] : [];
  }

  function sliced(block, a, b, name, parts, whether) {
    const tested = parts.filter(([, , duel]) => duel.p !== null).map(([, , duel]) => duel);
    const [family, levels] = [Math.max(...tested.map((duel) => duel.family)), new Set(tested.map((duel) => duel.confidence))];
    let caption = `${systems[a]} minus ${systems[b]}, ${block.name}.`;
    if (levels.size === 1) caption += ` The intervals are at ${[...levels]}.`;
    if (family > 1) caption += ` p is corrected for ${family.toLocaleString("en")} tests${family > parts.length ? ", with those of the other pairs" : ""}.`;
    const rows = parts.map(([level, size, duel]) => [size > 1 ? `${level} (${size.toLocaleString("en")} ${block.unit})` : level, duel]);
    return [make("h4", {}, `By ${name}`), ...(whether ? [make("p", {}, whether)] : []), tableOf(caption, name, rows)];
  }

  function slices(block, a, b) {
    if (!duelOf(block, a, b)) return [];
    const isTurned = !block.duels[`${a} ${b}`];
    const stored = block.slices[isTurned ? `${b} ${a}` : `${a} ${b}`];
    const shown = (stored ?? []).flatMap(({ name, p, depends, parts }) => {
      const whether = p === null ? `Whether the difference depends on ${name} cannot be tested.`
        : `${depends ? "The difference depends" : "These scores do not show that the difference depends"} on ${name} (${pIs(p)}).`;
      return sliced(block, a, b, name, parts.map(([level, size, duel]) => [level, size, read(block, duel, isTurned)]), whether);
    });
    if (block.tasks) {
      const [noun, tasks] = block.tasks;
      const parts = tasks.map(([name, number]) => [name, blocks[number].size, duelOf(blocks[number], a, b)]);
      shown.unshift(...sliced(block, a, b, noun, parts.filter(([, , duel]) => duel)));
    }
    if (shown.length) return shown;
    const isLeftOut = !stored && Object.keys(block.slices).length;
    return [note(isLeftOut ? "To stay small, this page has no slices for this pair. With --baseline it has them for all of that system’s pairs."
      : "That needs item scores with their source, domain or another property, or a setting that varies within a system.")];
  }

  function evidence(block, a, b) {
    if (!duelOf(block, a, b)) return [];
    if (!block.leads) return [note("The items behind a difference can be shown only with a score for each.")];
    if (!block.leads[`${a} ${b}`]) return [note("To stay small, this page has the items only for pairs with the best systems or the baseline.")];
    const how = "Those that add most to the difference come first. What one output has and the other lacks is marked. "
      + "With several runs, a score is their mean, and an output is that of the run nearest to it.";
    return [note(how), pagedItems(block, [a, b], wayOf(block)), pagedItems(block, [b, a], wayOf(block))];
  }

  // Until a reader chooses, the pair is the first two of the block that is shown.
  let drawn;
  updates.push(() => {
    const block = blocks[shownBlock()];
    ["first", "second"].forEach((name, place) => chosen.has(name) || (sides[place].value = block.order[place] ?? block.order[0]));
    const [a, b] = sides.map((side) => Number(side.value));
    if (drawn === (drawn = [shownBlock(), a, b].join())) return;
    byId("duel").replaceChildren(...sentence(block, a, b));
    byId("duels").replaceChildren(...everywhere(block, a, b));
    byId("slices").replaceChildren(...slices(block, a, b));
    byId("evidence").replaceChildren(...evidence(block, a, b));
  });
  for (const side of sides) side.addEventListener("change", () => choose("first", "second"));
  for (const link of all("[data-pair]")) {
    link.addEventListener("click", () => {
      link.dataset.pair.split(" ").forEach((system, place) => (sides[place].value = system));
      choose("first", "second");
    });
  }
}
