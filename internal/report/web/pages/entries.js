// A page with a list of entries beside the chosen one.

function entriesPage(report, entries, remember) {
  const { status } = report.columns;
  const detail = detailPane(report);
  const count = el("span.count", { role: "status" });
  const list = longList({
    label: "Results", role: "listbox", height: 70,
    draw: (entry) => el("div.item", { role: "option" },
      el("div.first", null, el("b", null, report.name(entry)), statusBadge(status[entry])),
      el("div", null, report.device(entry)),
      el("div", null, report.message(entry))),
    select(entry, event) {
      remember(entry);
      detail.show(entry);
      if (event?.key === "Enter") detail.element.focus();
    },
  });

  function search(query) {
    const matches = matcher(query);
    const found = query === "" ? entries : entries.filter((entry) => matches(`${report.name(entry)} ${report.device(entry)} ${report.message(entry)}`));
    count.textContent = query === "" ? "" : `${figure(found.length)} of ${figure(entries.length)}`;
    list.show(found);
  }

  return {
    element: el("div.split", null, el("div.side", null, el("div.tools", null, searchBox("Search", list, search), count), list.element), detail.element),
    open(entry) {
      search("");
      list.choose(entry);
      list.element.focus();
    },
  };
}
