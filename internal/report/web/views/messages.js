// A message chart: a lane for each cache, a row for each transition, and an arrow for each message.

function messagesView({ lanes, transitions }) {
  const [rowHeight, top, left, letter] = [22, 54, 66, 7.3];
  const longest = (texts) => Math.max(4, ...texts.map((text) => text.length));
  const laneWidth = Math.max(64, Math.min(130, 520 / lanes.length));
  const labelRoom = (lane) => 12 + letter * longest(transitions.filter((t) => t.lane === lane).map((t) => t.event));
  const firstX = left + labelRoom(0);
  const x = (lane) => firstX + laneWidth * lane;
  const y = (row) => top + rowHeight * row;
  const lines = [...new Set(transitions.map((t) => t.line))].sort();
  const change = (t) => (t.next === "stall" ? `${t.state}, stalls` : t.next === "missing" ? `${t.state} has no such transition` : `${t.state} → ${t.next}`);
  const cacheX = x(lanes.length - 1) + labelRoom(lanes.length - 1) + 20;
  const lineX = cacheX + letter * (3 + longest(lanes.map((lane) => lane.name)));
  const changeX = lineX + letter * (2 + longest(lines));
  const width = changeX + letter * longest(transitions.map(change)) + 12;
  const height = y(transitions.length) - rowHeight / 2 + 6;

  /** Returns the row at which a message was sent. If its sender did several things in that cycle, or none that is shown, it lies between rows. */
  function sender(t, row) {
    const rows = [...transitions.keys()].filter((i) => {
      const s = transitions[i];
      return i < row && s.lane === t.from && s.line === t.line && s.cycle === t.sent && s.next !== "stall";
    });
    return rows.length > 0 ? (rows[0] + rows.at(-1)) / 2 : Math.min(row - 1, transitions.findLastIndex((s) => s.cycle <= t.sent)) + 0.5;
  }

  // A message that stalls comes again, perhaps as another event, but is sent only once.
  const stalled = new Set();
  function arrow(t, row) {
    const key = [t.from, t.lane, t.line, t.sent].join();
    const isAgain = stalled.delete(key);
    if (t.next === "stall") stalled.add(key);
    if (t.from < 0 || t.from === t.lane || isAgain) return null;
    const [x1, y1] = [x(t.from), y(sender(t, row))];
    const [dx, dy] = [x(t.lane) - x1, y(row) - y1];
    const length = Math.hypot(dx, dy) - 5;
    return shape("g", { transform: `translate(${x1} ${y1}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})` },
      shape("line.shaft", { x2: length - 6 }), shape("path.tip", { d: `M${length} 0l-8 -3.2v6.4z` }));
  }

  const step = (t, ...parts) =>
    shape(`g.step.${seriesClass(lines.indexOf(t.line))}.${t.next === "missing" ? "missing" : t.next === "stall" ? "stalled" : ""}`, null, parts);

  function drawRow(t, row) {
    return step(t,
      shape("rect.band", { y: y(row) - rowHeight / 2, width, height: rowHeight }),
      t.cycle !== transitions[row - 1]?.cycle && shape("text.faint", { x: left - 16, y: y(row), "text-anchor": "end" }, `+${figure(t.cycle - transitions[0].cycle)}`),
      arrow(t, row),
      shape("text.faint", { x: cacheX, y: y(row) }, lanes[t.lane].name),
      shape("text.line", { x: lineX, y: y(row) }, t.line),
      shape("text.change", { x: changeX, y: y(row) }, change(t)));
  }

  // Events lie above all arrows, with their labels on the side away from their own.
  function drawEvent(t, row) {
    const side = t.from > t.lane || (t.from < 0 && t.lane === 0) ? -1 : 1;
    return step(t,
      shape("text.event", { x: x(t.lane) + 9 * side, y: y(row), "text-anchor": side < 0 ? "end" : "start" }, t.event),
      shape("circle", { cx: x(t.lane), cy: y(row), r: 3.5 }));
  }

  const heading = (at, anchor, text) => shape("text.faint", { x: at, y: 28, "text-anchor": anchor }, text);
  return el("figure", null, scroller("Message chart", shape("svg.messages", { width, height, viewBox: `0 0 ${width} ${height}`, style: { "min-width": `${0.75 * width}px` } },
    heading(left - 16, "end", "Cycle"), heading(cacheX, "start", "Cache"), heading(lineX, "start", "Line"), heading(changeX, "start", "State"),
    lanes.map((lane, i) => [
      shape("line.lane", { x1: x(i), x2: x(i), y1: 38, y2: height }),
      shape("text.cache", { x: x(i), y: 28 }, lane.name),
      lane.thread && shape("text.faint", { x: x(i), y: 12, "text-anchor": "middle" }, lane.thread),
    ]),
    transitions.map(drawRow), transitions.map(drawEvent))), el("figcaption.key", null, `Cycles count from ${figure(transitions[0].cycle)}.`));
}
