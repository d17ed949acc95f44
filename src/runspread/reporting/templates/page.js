const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
// Users' text goes into the page as text nodes alone.
const make = (tag, attributes, ...children) => {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
};
const note = (text) => make("p", { class: "lead" }, text);
const picker = byId("shown-block");
const shownBlock = () => picker?.value ?? "0";

// Each of these brings a part of the page in line with its controls.
const updates = [
  () => {
    for (const part of all("[data-blocks]")) part.hidden = !part.dataset.blocks.split(" ").includes(shownBlock());
    for (const button of all("[data-show]")) button.setAttribute("aria-pressed", button.dataset.show === shownBlock());
  },
];
const update = () => updates.forEach((one) => one());

// The address holds what a reader has chosen, as in #versus&show=BLEU&first=GPT-4&second=ONLINE-B.
const controls = { show: picker, first: byId("first"), second: byId("second") };
const chosen = new Set();
const section = () => location.hash.slice(1).split("&")[0];
function writeAddress() {
  const choices = new URLSearchParams([...chosen].map((name) => [name, controls[name].selectedOptions[0].textContent]));
  try {
    if (chosen.size) history.replaceState(null, "", `#${section()}&${choices}`);
  } catch {
    // A sandboxed frame may not change its address.
  }
}
function readAddress() {
  for (const [name, label] of new URLSearchParams(location.hash.slice(1))) {
    const option = [...(controls[name]?.options ?? [])].find((one) => one.textContent === label);
    if (!option) continue;
    controls[name].value = option.value;
    chosen.add(name);
  }
  update();
}
function choose(...names) {
  for (const name of names) chosen.add(name);
  update();
  writeAddress();
}
picker?.addEventListener("change", () => choose("show"));
for (const button of all("[data-show]")) {
  button.addEventListener("click", () => {
    picker.value = button.dataset.show;
    choose("show");
  });
}
addEventListener("DOMContentLoaded", () => {
  readAddress();
  if (chosen.size) byId(section() || (chosen.has("first") ? "versus" : "answer"))?.scrollIntoView();
});
addEventListener("hashchange", () => (readAddress(), writeAddress()));
// After Back or a reload, a browser puts values into the controls and sends no event.
addEventListener("pageshow", () => (readAddress(), setTimeout(readAddress)));

// A term's meaning opens beneath it, by touch, mouse or keyboard.
addEventListener("click", ({ target }) => {
  const [meaning, term] = [byId("meaning"), target.closest(".term")];
  const opens = term && term.getAttribute("aria-expanded") !== "true";
  for (const open of all('.term[aria-expanded="true"]')) open.setAttribute("aria-expanded", false);
  meaning.hidden = !opens;
  if (!opens) return;
  term.setAttribute("aria-expanded", true);
  meaning.textContent = term.title;
  meaning.style.left = "0";
  const { left, bottom } = term.getBoundingClientRect();
  const farthest = document.documentElement.clientWidth - meaning.offsetWidth - 8;
  Object.assign(meaning.style, { left: `${Math.min(left, farthest)}px`, top: `${bottom + scrollY + 4}px` });
});
addEventListener("keydown", ({ key }) => key === "Escape" && document.body.click());

// On a phone these tables become lists, in which each cell needs its column's name.
function nameCells(table) {
  const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, column) => (cell.dataset.name = names[column]));
  table.classList.add("stacked");
  return table;
}
all("table.plans, table.dependences, table.findings").forEach(nameCells);

// A browser takes a control under the pinned column or header to be in view.
addEventListener("focusin", ({ target }) => {
  const [cell, box] = [target.closest("th, td"), target.closest(".scroll")];
  if (!cell || !box) return;
  const hidden = (cover, edge, side) => Math.max(cover.getBoundingClientRect()[edge] - cell.getBoundingClientRect()[side], 0);
  requestAnimationFrame(() => {
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (cell.cellIndex) box.scrollLeft -= hidden(cell.parentElement.cells[0], "right", "left");
    if (!cell.closest("thead")) box.scrollTop -= hidden(box.querySelector("thead th"), "bottom", "top");
  });
});

// The bar can wrap, and a link's target must not end up beneath it.
new ResizeObserver(() => {
  const stuck = all(".bar, .picker").find((one) => one.offsetHeight && getComputedStyle(one).position === "sticky");
  document.documentElement.style.scrollPaddingTop = `${(stuck?.offsetHeight ?? 0) + 8}px`;
}).observe(document.body);

for (const button of all("[data-copy]")) {
  const label = button.textContent;
  const text = all("[data-file]").find((area) => area.dataset.file === button.dataset.copy);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.value);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages on plain http, and from frames.
      button.parentElement.after(text);
      text.hidden = false;
      text.select();
      button.textContent = "Selected below";
    }
    setTimeout(() => (button.textContent = label), 1500);
  });
}

for (const button of all("[data-svg]")) {
  button.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([button.dataset.svg], { type: "image/svg+xml" }));
    const download = `${button.closest("figure").dataset.name}.svg`;
    Object.assign(document.createElement("a"), { href, download }).click();
  });
}

let folded = [];
addEventListener("beforeprint", () => (folded = all("details:not([open], .simp-extra)")).forEach((one) => (one.open = true)));
addEventListener("afterprint", () => folded.forEach((one) => (one.open = false)));
