// The page with the table of tests by device.

function testsPage(report, entries, remember) {
  const { rows, devices, cell, rowFor } = arrangeTests(report, entries);
  const fields = testFields(report.columns).slice(0, devices.length > 3 ? 2 : undefined);
  const filters = testFilters(report.columns);
  const detail = detailPane(report);
  const count = el("span.count", { role: "status" });
  const view = { sorted: sortedBy(rows, (row) => row.worst, -1), query: "", filter: "All tests", entry: undefined };

  function refresh() {
    const matches = matcher(view.query);
    const found = view.sorted.filter((row) => filters[view.filter](row) && matches(row.name));
    count.textContent = `${found.length < rows.length ? `${figure(found.length)} of ` : ""}${counted(rows.length, "test")} on ${counted(devices.length, "device")}`;
    list.show(found);
  }

  /** Returns a heading that sorts by order(direction): first in the given direction, and then in the other. */
  function heading(tag, { title, help }, first, order) {
    const names = { 1: "ascending", "-1": "descending" };
    const element = el(tag, { role: "columnheader", title: help }, el("button", { onclick }, title));
    function onclick() {
      const direction = element.getAttribute("aria-sort") === names[first] ? -first : first;
      header.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      element.setAttribute("aria-sort", names[direction]);
      view.sorted = order(direction);
      refresh();
    }
    return element;
  }

  const cellTag = (i) => (i === 0 ? "div.opens" : "div.number");
  const header = el("div.head", { role: "rowgroup" },
    el("div.line", { role: "row" }, el("div.name", { role: "columnheader" }), devices.map((id) =>
      el("div.opens.device", { role: "columnheader", title: report.texts[id], "aria-colspan": fields.length, style: { "grid-column": `span ${fields.length}` } }, report.texts[id]))),
    el("div.line", { role: "row" },
      heading("div.name", { title: "Test" }, 1, (direction) => (direction > 0 ? rows : rows.toReversed())),
      devices.map((id) => fields.map((field, i) =>
        heading(cellTag(i), field, -1, (direction) => sortedBy(rows, (row) => field.key(cell(row, id)), direction))))));

  const list = longList({
    label: "Tests", role: "grid", height: 30, header,
    draw: (row) => el("div.line", { role: "row" },
      // The device on which a test did not pass may be out of sight.
      el("div.name", { role: "rowheader", title: row.name }, row.worst > Status.passed ? badge(statusLooks[row.worst].tone, row.name) : row.name),
      devices.map((id) => cell(row, id)).map((entry) => fields.map((field, i) =>
        el(cellTag(i), { role: "gridcell", "data-entry": entry }, entry !== undefined && field.draw(entry))))),
    select(row, event) {
      const clicked = event?.type === "click" ? event.target.closest("[data-entry]")?.dataset.entry : undefined;
      const worst = row.entries.find((entry) => report.columns.status[entry] === row.worst);
      show(clicked !== undefined ? Number(clicked) : row.entries.includes(view.entry) ? view.entry : worst);
      if (event?.key === "Enter") detail.element.focus();
    },
  });
  list.element.classList.add("grid");
  list.element.style.setProperty("--columns", `repeat(${devices.length}, ${fields.map((field) => `${field.width}px`).join(" ")})`);

  function show(entry) {
    remember((view.entry = entry));
    detail.element.hidden = entry === undefined;
    if (entry === undefined) return list.element.focus();
    const choices = rowFor(entry).entries.map((other) => el("button", { "aria-pressed": other === entry, onclick: () => show(other) },
      badge(statusLooks[report.columns.status[other]].tone, report.device(other))));
    detail.show(entry, el("div.choices", null, choices.length > 1 && choices, el("button.close", { onclick: () => show() }, "Close")));
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (view.entry === undefined || event.target !== list.element) return;
    if (event.key === "Escape") {
      show();
    } else if (step && !event.altKey) {
      event.preventDefault();
      const { entries } = rowFor(view.entry);
      show(entries[entries.indexOf(view.entry) + step] ?? view.entry);
    }
  }

  const change = (name, value) => {
    view[name] = value;
    refresh();
  };
  const tools = el("div.tools", null,
    searchBox("Search names", list, (query) => change("query", query)),
    el("select", { "aria-label": "Show", onchange: (event) => change("filter", event.target.value) }, Object.keys(filters).map((name) => el("option", null, name))),
    count);
  return {
    element: el("div.split.wide", { onkeydown }, el("div.side", null, tools, list.element), detail.element),
    open(entry) {
      refresh();
      show();
      if (entries.includes(entry)) {
        view.entry = entry;
        list.choose(rowFor(entry));
      }
    },
  };
}
