// The pane that shows one entry.

const views = {
  facts: factsView, notes: notesView, code: codeView, command: commandView, table: tableView,
  picture: pictureView, histogram: histogramView, heatMap: heatMapView, goals: goalsView,
  traces: tracesView, messages: messagesView, chart: chartView,
};

function drawSection({ title, note, folded, view, body }) {
  const content = [note && el("p.note", null, note), views[view](body)];
  if (folded) return el("details", null, el("summary", null, el("h3", null, title)), content);
  return el("section", null, title && el("h3", null, title), content);
}

function detailPane(report) {
  const element = el("article.detail", { tabindex: 0, "aria-label": "Details" });
  let wanted;

  /** Shows an entry, below any controls. */
  async function show(entry, controls) {
    wanted = entry;
    element.setAttribute("aria-busy", true);
    const sections = await report.sections(entry);
    if (wanted !== entry) return;

    const { kind, status, input } = report.columns;
    const hadFocus = element.contains(document.activeElement);
    const from = kind[entry] !== Kind.coverage && kind[entry] !== Kind.problem && `from ${report.inputs[input[entry]].path}`;
    put(element, controls,
      el("header", null,
        el("h2", null, el("bdi", null, report.name(entry)), statusBadge(status[entry])),
        el("p.where", null, [report.device(entry), from].filter(Boolean).map((text) => el("bdi", null, text))),
        report.message(entry) && el(`p.message.${statusLooks[status[entry]].tone}`, null, report.message(entry))),
      sections.map(drawSection));
    element.scrollTop = 0;
    element.setAttribute("aria-busy", false);
    if (hadFocus) (element.querySelector("[aria-pressed=true]") ?? element).focus();
  }

  return { element, show };
}
