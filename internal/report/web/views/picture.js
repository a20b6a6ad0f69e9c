// An execution graph, which concord has drawn as SVG.

function pictureView(source) {
  const picture = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  picture.setAttribute("class", "graph");
  picture.style.minWidth = `${0.7 * picture.getAttribute("width")}px`; // it may shrink so far, and then scrolls

  const meanings = new Map(Object.entries({
    po: "program order", fence: "is kept by a fence before", rf: "is read by", co: "is overwritten by", fr: "reads a value older than",
    addr: "gives the address of", data: "gives the value of", ctrl: "decides a branch before", dep: "is needed by",
    rmw: "is atomic with", atomic: "follows the same value as", final: "comes before the end",
  }));
  const families = new Map([...picture.querySelectorAll(".edge")].map((edge) => [edge.textContent.trim(), edge.classList[1]]));
  const key = [...meanings]
    .filter(([name]) => families.has(name))
    .map(([name, meaning]) => el("span", null, el(`b.${families.get(name)}`, null, name), " ", meaning));
  return el("figure", null, scroller("Execution graph", picture), el("figcaption.key", null, key));
}
