// The final states of a test, with the model's verdict on each.

function histogramView(bars) {
  const highest = Math.max(...bars.map((bar) => bar.count));
  const looks = {
    allowed: ["good", "Allowed"], forbidden: ["bad", "Forbidden"], unknown: ["open", "Unknown"],
    unseen: ["quiet", "Allowed, never seen"], unjudged: ["open", "Not judged"],
  };

  function row({ state, count, hit, verdict }) {
    const [tone, word] = looks[count === 0 && verdict === "allowed" ? "unseen" : verdict ?? "unjudged"];
    return el(`tr.${tone}`, null,
      el("td.state", null, state.replace(/;$/, "") || "(no locations)", hit && el("span.tag", { title: "It is a witness of the test's condition" }, "hit")),
      el("td", null, badge(tone, word)),
      el("td.number", null, figure(count)),
      el("td.bar", null, count > 0 && el("div", { style: { width: `${100 * logShare(count, highest)}%` } })));
  }

  return scroller("Final states", el("table.plain.histogram", null,
    el("thead", null, el("tr", null, el("th", null, "State"), el("th", null, "Model"), el("th.number", null, "Runs"), el("th", null, "Log scale"))),
    el("tbody", null, bars.map(row))));
}
