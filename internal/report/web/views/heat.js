// Coverage: a protocol's table as a heat map, and the groups that a campaign could reach.

/** Returns the style of a cell that is the darker the more often it was reached. */
function heat(count, highest) {
  return { "--heat": `${Math.round(8 + 52 * logShare(count, highest))}%` };
}

function heatKey(highest, never) {
  return el("figcaption.key", null,
    el("span", null, "1 ", el("i.ramp"), ` ${brief(highest)} times`),
    el("span", null, el("i.swatch.never"), ` ${never}`));
}

function heatMapView({ states, events, cells }) {
  const highest = Math.max(1, ...cells.map((cell) => cell.count));
  const grid = states.map(() => events.map(() => null));
  for (const cell of cells) grid[cell.state][cell.event] = cell;

  function draw(cell) {
    if (!cell) return el("td");
    const { state, event, count, next } = cell;
    const title = `${events[event]} in ${states[state]}${next ? ` → ${next}` : ""}: ${counted(count, "time")}`;
    return el(count > 0 ? "td.used" : "td.never", { title, style: heat(count, highest) }, brief(count), next && el("small", null, next));
  }

  const key = heatKey(highest, "never used");
  const hasTable = cells.some((cell) => cell.next);
  key.append(el("span", null, hasTable ? "Below a count is the next state. An empty cell has no transition." : "The device gave no count for an empty cell."));
  return el("figure", null, scroller("Heat map", el("table.heat", null,
    el("thead", null, el("tr", null, el("td"), events.map((event) => el("th", { scope: "col" }, el("span", null, event))))),
    el("tbody", null, states.map((state, i) => el("tr", null, el("th", { scope: "row" }, state), grid[i].map(draw)))))), key);
}

function goalsView(goals) {
  return goals.map(({ name, counts }) => {
    const members = Object.entries(counts).sort(([, a], [, b]) => Math.sign(a) - Math.sign(b));
    const highest = Math.max(1, ...Object.values(counts));
    const reached = members.filter(([, count]) => count > 0).length;
    const chips = members.map(([member, count]) =>
      el(count > 0 ? "li.used" : "li.never", { style: heat(count, highest) }, member, el("small", null, brief(count))));
    return el("details.goal", null,
      el("summary", null,
        el("span.meter", null, el("span", { style: { width: `${(100 * reached) / members.length}%` } })),
        `${figure(reached)} of ${figure(members.length)} ${name}`),
      el("figure", null, el("ul.chips", null, chips), heatKey(highest, "never reached")));
  });
}
