// The page that lists the files of the report, with what each gave.

function inputsPage(report) {
  const { status, input } = report.columns;
  const counts = report.inputs.map(() => [0, 0, 0]);
  for (const entry of report.where((_, status) => status !== Status.informative)) {
    counts[input[entry]][status[entry] === Status.failed ? 0 : isUnchecked(status[entry]) ? 1 : 2]++;
  }
  const rows = report.inputs.map(({ path, holds }, i) => [path, holds.join(", "), ...counts[i].map((n) => figure(n))]);
  return {
    element: el("article.detail", { tabindex: 0, "aria-label": "Inputs" },
      el("h2", null, "Inputs"),
      el("section", null, tableView({ headings: ["File", "Holds", "Failed", "Not checked", "Passed"], numeric: 2, rows })),
      el("section", null, el("p.note", null, `Made by concord ${report.version}.`))),
    open() {},
  };
}
