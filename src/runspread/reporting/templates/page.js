const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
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
picker?.addEventListener("change", update);
// After Back or a reload, a browser puts values into the controls and sends no event.
addEventListener("pageshow", () => (update(), setTimeout(update)));
addEventListener("popstate", () => setTimeout(update));

for (const button of all("[data-show]")) {
  button.addEventListener("click", () => {
    picker.value = button.dataset.show;
    update();
  });
}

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
