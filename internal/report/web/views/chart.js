// Series that grow in steps, such as coverage over time. The x axis is logarithmic, as most growth comes early.

function chartView({ x: xLabel, y: yLabel, ceiling, series }) {
  const [width, height, left, right, top, bottom] = [760, 320, 52, 24, 24, 44];
  const points = series.flatMap((s) => s.points);
  const xs = points.map(([x]) => x).filter((x) => x > 0);
  const low = Math.floor(Math.log10(xs.reduce((a, b) => Math.min(a, b), xs[0] ?? 1)));
  const high = Math.max(low + 1, Math.log10(xs.reduce((a, b) => Math.max(a, b), xs[0] ?? 1)));
  const most = points.reduce((a, [, y]) => Math.max(a, y), ceiling || 1);
  const toX = (x) => left + ((width - left - right) * Math.max(0, Math.log10(x) - low)) / (high - low);
  const toY = (y) => height - bottom - ((height - bottom - top) * y) / most;

  const unit = 10 ** Math.floor(Math.log10(most / 4));
  const step = Math.max(1, [1, 2, 5, 10].map((n) => n * unit).find((n) => most / n <= 6));
  const grid = [];
  for (let y = 0; y <= most; y += step) {
    grid.push(shape("line.grid", { x1: left, x2: width - right, y1: toY(y), y2: toY(y) }),
      shape("text.faint", { x: left - 8, y: toY(y), "text-anchor": "end" }, brief(y)));
  }
  for (let power = low; power <= high; power++) {
    for (const x of (high - low < 3 ? [1, 2, 5] : [1]).map((n) => n * 10 ** power).filter((x) => Math.log10(x) <= high)) {
      grid.push(shape("line.grid", { x1: toX(x), x2: toX(x), y1: top, y2: height - bottom }),
        shape("text.faint", { x: toX(x), y: height - bottom + 14, "text-anchor": "middle" }, brief(x)));
    }
  }

  function draw({ name, points, findings = [] }, i) {
    const path = points.map(([x, y], at) => (at === 0 ? `M${toX(x)} ${toY(y)}` : `H${toX(x)}V${toY(y)}`)).join("");
    const crosses = findings.map((x) => `M${toX(x) - 5} ${toY(points.findLast(([at]) => at <= x)?.[1] ?? 0) - 5}l10 10m0 -10l-10 10`);
    return shape(`g.${seriesClass(i)}`, null, shape("title", null, name), shape("path.curve", { d: path }), shape("path.cross", { d: crosses.join("") }));
  }

  const sample = (i) => shape(`svg.sample.${seriesClass(i)}`, { width: 26, height: 8 }, shape("path.curve", { d: "M0 4h26" }));
  return el("figure", null,
    scroller(`${yLabel} by ${xLabel}`, shape("svg.chart", { width, height, viewBox: `0 0 ${width} ${height}` },
      grid,
      ceiling && [
        shape("line.ceiling", { x1: left, x2: width - right, y1: top, y2: top }),
        shape("text.faint", { x: width - right, y: 10, "text-anchor": "end" }, `all ${figure(ceiling)}`),
      ],
      shape("text", { x: left, y: 10 }, yLabel),
      shape("text", { x: (left + width - right) / 2, y: height - 8, "text-anchor": "middle" }, xLabel),
      series.map(draw))),
    el("figcaption.key", null,
      series.map((s, i) => el("span", null, sample(i), " ", el("b", null, s.name), ` ${figure(s.points.at(-1)?.[1] ?? 0)}`)),
      series.some((s) => s.findings) && el("span", null, el("b.bad", null, "✕"), " finding")));
}
