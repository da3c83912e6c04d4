"use strict";
// Progressive enhancement: table sorting, collapsing of long tables, and figure downloads.
const COLLAPSED_ROW_COUNT = 10;
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isNumeric = heading.classList.contains("n");
  const compare = isNumeric ? (a, b) => a - b : collator.compare;
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [isNumeric ? cell.dataset.n : cell.textContent.trim(), row];
  });
  // Empty cells go last in both directions.
  keyed.sort(([a], [b]) => (a === "") - (b === "") || sign * compare(a, b));
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function collapseTable(table) {
  const rows = table.tBodies[0].rows.length;
  const [count, button] = [new Text(), document.createElement("button")];
  button.onclick = () => {
    const isCollapsed = table.classList.toggle("folded");
    count.data = isCollapsed ? `${COLLAPSED_ROW_COUNT} rows are shown. ` : "";
    button.textContent = isCollapsed ? `Show all ${rows}` : "Show fewer";
  };
  button.onclick();
  table.closest(".listing").querySelector(".rows").prepend(count, button);
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.firstElementChild.onclick = () => sortBy(table, heading);
  }
  if (table.tBodies[0].rows.length > COLLAPSED_ROW_COUNT + 5) collapseTable(table);
}

document.querySelectorAll("figure").forEach((figure, index) => {
  const link = Object.assign(document.createElement("a"), {
    className: "save",
    href: figure.querySelector("img").src,
    download: `figure-${index + 1}.svg`,
    textContent: "Save as SVG",
  });
  figure.querySelector("figcaption").append(link);
});
