if (byId("all-scores")) {
  const body = byId("all-scores").tBodies[0];
  const headers = all("#all-scores th");
  const names = headers.map((header) => header.textContent.toLowerCase());
  const rows = [...body.rows].map((element) => ({
    element,
    texts: [...element.cells].map((cell) => cell.textContent.toLowerCase().replace("−", "-")),
    keys: [...element.cells].map((cell) => cell.dataset.value ?? cell.textContent),
  }));

  const collator = new Intl.Collator("en", { numeric: true });
  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const numeric = rows.every((row) => !Number.isNaN(Number(row.keys[column])));
      rows.sort(({ keys: { [column]: a } }, { keys: { [column]: b } }) =>
        a === "" || b === "" ? (a === "") - (b === "") : sign * (numeric ? a - b : collator.compare(a, b)));
      const sorted = document.createDocumentFragment();
      body.replaceChildren();
      for (const row of rows) sorted.append(row.element);
      body.append(sorted);
    });
  });

  const filter = () => {
    const tests = (byId("filter").value.toLowerCase().match(/(?:"[^"]*"|\S)+/g) ?? []).map((typed) => {
      const word = typed.replaceAll('"', "");
      const column = names.findIndex((name) => word.startsWith(`${name}=`));
      if (column < 0) return (texts) => texts.some((text) => text.includes(word));
      return (texts) => texts[column] === word.slice(names[column].length + 1);
    });
    for (const row of rows) row.element.hidden = !tests.every((test) => test(row.texts));
    const shown = rows.filter((row) => !row.element.hidden).length;
    byId("row-count").value = tests.length ? `${shown} of ${rows.length} rows` : "";
  };
  byId("filter").addEventListener("input", filter);
  updates.push(filter);
}
