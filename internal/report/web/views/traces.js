// The last steps of two cores, side by side.

function tracesView({ reference, device, steps }) {
  /** Marks the characters of a value that differ from those of the other, counting from the right. */
  function compared(text, other = "") {
    const [, name, digits] = text.match(/^(.* = 0x)([0-9a-f]+)$/) ?? [];
    if (!digits || !other.startsWith(name)) return text === other ? text : el("mark", null, text);
    const width = Math.max(text.length, other.length) - name.length;
    const theirs = other.slice(name.length).padStart(width, "0");
    return [name, [...digits.padStart(width, "0")].map((digit, i) => (digit === theirs[i] ? digit : el("mark", null, digit)))];
  }

  function row(step, at) {
    const isLast = at === steps.length - 1;
    const side = (own, other) => [
      el("td.pc", null, step.pc.replace(/^0x/, "")),
      el("td", null, step.assembly),
      el("td.effect", null, own.map((text, i) => el("div", null, isLast ? compared(text, other[i]) : text))),
    ];
    const symbol = step.symbol?.replace(/\+.*/, "");
    const entered = symbol && symbol !== steps[at - 1]?.symbol?.replace(/\+.*/, "");
    const label = el("td", { colspan: 3 }, step.symbol, ":");
    return [
      entered && el("tr.symbol", null, label, label.cloneNode(true)),
      el(isLast ? "tr.parted" : "tr", null, side(step.reference, step.device), side(step.device, step.reference)),
    ];
  }

  const heading = (role, name) => el("th", { colspan: 3, scope: "colgroup" }, role, el("span", null, name));
  return scroller("The two traces", el("table.traces", null,
    el("thead", null, el("tr", null, heading("Reference", reference), heading("Device", device))),
    el("tbody", null, steps.map(row))));
}
