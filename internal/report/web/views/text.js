// The views of text and of plain tables.

function factsView(facts) {
  return el("dl.facts", null, facts.map(([label, value]) => [el("dt", null, label), el("dd", null, value)]));
}

function notesView(notes) {
  return el("ul.notes", null, notes.map((note) => el("li", null, note[0]?.toUpperCase(), note.slice(1))));
}

function codeView(text) {
  return el("pre.code", { tabindex: 0 }, text.trimEnd());
}

function commandView(command) {
  const text = el("code", null, command);
  async function onclick({ target }) {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      target.textContent = "Copied";
    } catch {
      target.textContent = "Selected"; // a page on plain HTTP has no clipboard
    }
  }
  return el("div.command", null, text, el("button", { onclick }, "Copy"));
}

function tableView({ headings, numeric, rows }) {
  const cells = (tag, texts) => texts.map((text, i) => el(i >= numeric ? `${tag}.number` : tag, null, text));
  return scroller("Table", el("table.plain", null,
    el("thead", null, el("tr", null, cells("th", headings))),
    el("tbody", null, rows.map((row) => el("tr", null, cells("td", row))))));
}
