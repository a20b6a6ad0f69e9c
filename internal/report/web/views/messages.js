// A message chart: a lane for each cache, a row for each transition, and an arrow for each message.

function messagesView({ lanes, transitions }) {
  const [rowHeight, top, left, letter] = [22, 54, 66, 7.3];
  const laneWidth = Math.max(64, Math.min(130, 620 / lanes.length));
  const x = (lane) => left + 40 + laneWidth * lane;
  const y = (row) => top + rowHeight * row;
  const lines = [...new Set(transitions.map((t) => t.line))].sort();
  const change = (t) => (t.next === "stall" ? `${t.state}, stalls` : t.next === "missing" ? `${t.state} has no such transition` : `${t.state} → ${t.next}`);
  const lineX = x(lanes.length - 1) + 96;
  const changeX = lineX + letter * (2 + Math.max(4, ...lines.map((line) => line.length)));
  const width = changeX + letter * Math.max(6, ...transitions.map((t) => change(t).length)) + 12;
  const height = y(transitions.length) - rowHeight / 2 + 6;

  /** Returns the row of the transition that sent a message, or else a place between rows. */
  function sender(t, row) {
    const exact = transitions.findLastIndex((s, i) => i < row && s.lane === t.from && s.line === t.line && s.cycle === (t.sent ?? 0) && s.next !== "stall");
    return exact >= 0 ? exact : Math.min(row, transitions.findIndex((s) => s.cycle >= (t.sent ?? 0))) - 0.5;
  }

  // A message that stalls comes again, but is sent only once.
  const sent = new Set();
  function arrow(t, row) {
    const key = [t.from, t.lane, t.line, t.sent, t.event].join();
    if (t.from < 0 || t.from === t.lane || sent.has(key)) return null;
    if (t.next === "stall") sent.add(key);
    const [x1, y1] = [x(t.from), y(sender(t, row))];
    const [dx, dy] = [x(t.lane) - x1, y(row) - y1];
    const length = Math.hypot(dx, dy) - 5;
    return shape("g", { transform: `translate(${x1} ${y1}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})` },
      shape("line.shaft", { x2: length - 6 }), shape("path.tip", { d: `M${length} 0l-8 -3.2v6.4z` }));
  }

  function draw(t, row) {
    const side = t.from > t.lane ? -1 : 1; // the label goes where the arrow is not
    return shape(`g.step.series-${lines.indexOf(t.line) % 6}.${t.next === "missing" ? "missing" : t.next === "stall" ? "stalled" : ""}`, null,
      shape("rect.band", { y: y(row) - rowHeight / 2, width, height: rowHeight }),
      t.cycle !== transitions[row - 1]?.cycle && shape("text.faint", { x: left - 16, y: y(row), "text-anchor": "end" }, `+${figure(t.cycle - transitions[0].cycle)}`),
      arrow(t, row),
      shape("circle", { cx: x(t.lane), cy: y(row), r: 3.5 }),
      shape("text.event", { x: x(t.lane) + 9 * side, y: y(row), "text-anchor": side < 0 ? "end" : "start" }, t.event),
      shape("text.line", { x: lineX, y: y(row) }, t.line),
      shape("text.change", { x: changeX, y: y(row) }, change(t)));
  }

  const heading = (at, anchor, text) => shape("text.faint", { x: at, y: 28, "text-anchor": anchor }, text);
  return el("figure", null, scroller("Message chart", shape("svg.messages", { width, height, viewBox: `0 0 ${width} ${height}`, style: { "min-width": `${0.75 * width}px` } },
    heading(left - 16, "end", "Cycle"), heading(lineX, "start", "Line"), heading(changeX, "start", "State"),
    lanes.map((lane, i) => [
      shape("line.lane", { x1: x(i), x2: x(i), y1: 38, y2: height }),
      shape("text.cache", { x: x(i), y: 28 }, lane.name),
      lane.thread && shape("text.faint", { x: x(i), y: 12, "text-anchor": "middle" }, lane.thread),
    ]),
    transitions.map(draw))), el("figcaption.key", null, `Cycles count from ${figure(transitions[0].cycle)}.`));
}
