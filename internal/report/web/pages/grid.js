// The tests, arranged in rows by name and in columns by device.

/** Returns the devices, the busiest first, and a row for each name with its entries and the worst of their statuses. */
function arrangeTests(report, entries) {
  const { name, device, status } = report.columns;
  const testsOn = new Map();
  const rowOf = new Array(report.texts.length);
  const rows = [];
  for (const entry of entries) {
    testsOn.set(device[entry], (testsOn.get(device[entry]) ?? 0) + 1);
    if (!rowOf[name[entry]]) rows.push((rowOf[name[entry]] = { name: report.name(entry), entries: [], worst: 0 }));
    const row = rowOf[name[entry]];
    row.entries.push(entry);
    row.worst = Math.max(row.worst, status[entry]);
  }
  rows.sort((a, b) => (a.name < b.name ? -1 : 1));

  /** Returns a row's entry for a device: the worst, if the test ran there more than once. */
  function cell(row, id) {
    let worst;
    for (const entry of row.entries) {
      if (device[entry] === id && !(status[entry] <= status[worst])) worst = entry;
    }
    return worst;
  }

  const devices = [...testsOn.keys()].sort((a, b) => testsOn.get(b) - testsOn.get(a));
  return { rows, cell, devices, rowFor: (entry) => rowOf[name[entry]] };
}

/** Returns what the table can show of each device, with the number to sort it by. */
function testFields({ status, hits, runs, seen, allowed }) {
  const ran = (text) => (entry) => (runs[entry] > 0 ? text(entry) : "");
  return [
    { title: "Verdict", width: 108, key: (entry) => status[entry], draw: (entry) => statusBadge(status[entry]) },
    { title: "Hits", width: 72, help: "Runs that witness the test's condition", key: (entry) => hits[entry], draw: ran((entry) => brief(hits[entry])) },
    { title: "Runs", width: 72, key: (entry) => runs[entry], draw: ran((entry) => brief(runs[entry])) },
    {
      title: "States", width: 84, help: "How many of the allowed states were seen", key: (entry) => allowed[entry] - seen[entry],
      draw: (entry) => (allowed[entry] > 0 ? `${seen[entry]} of ${allowed[entry]}` : ""),
    },
  ];
}

/** Returns the ways to narrow the table, by their names. */
function testFilters({ status, hits, runs, seen, allowed }) {
  const some = (test) => (row) => row.entries.some(test);
  return {
    "All tests": () => true,
    "Failed": (row) => row.worst === Status.failed,
    "Not checked": some((entry) => isUnchecked(status[entry])),
    "Passed everywhere": (row) => row.worst === Status.passed,
    "Condition hit": some((entry) => hits[entry] > 0),
    "Hit on some devices only": (row) => row.entries.some((entry) => hits[entry] > 0) && row.entries.some((entry) => runs[entry] > 0 && hits[entry] === 0),
    "An allowed state never seen": some((entry) => seen[entry] < allowed[entry]),
  };
}

/** Returns rows by a number of each, the highest first unless the direction is 1. Those with none come last. */
function sortedBy(rows, key, direction) {
  const keys = Float64Array.from(rows, (row) => direction * key(row)).map((n) => (Number.isNaN(n) ? Number.MAX_VALUE : n));
  return Array.from(rows.keys()).sort((a, b) => keys[a] - keys[b]).map((i) => rows[i]);
}
