// An execution graph, which concord has drawn as SVG.

function pictureView(source) {
  const picture = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  picture.setAttribute("class", "graph");
  picture.style.minWidth = `${0.7 * picture.getAttribute("width")}px`; // it may shrink so far, and then scrolls

  const meanings = { po: "program order", rf: "is read by", co: "is overwritten by", fr: "reads a value older than" };
  const key = Object.entries(meanings)
    .filter(([name]) => picture.querySelector(`.edge.${name}`))
    .map(([name, meaning]) => el("span", null, el(`b.${name}`, null, name), " ", meaning));
  return el("figure", null, scroller("Execution graph", picture), el("figcaption.key", null, key));
}
