// A list of any length, of which only the rows in sight are in the page.

/**
 * Returns such a list. draw(item) makes a row of the given height, and select(item, event) hears of
 * each choice. A header, if there is one, stays above the rows.
 */
function longList({ label, role, height, header, draw, select }) {
  const tallest = 8e6; // browsers cannot lay out much more, so beyond it the list scrolls faster
  const spare = 6;
  const body = el("div.rows", { role: header ? "rowgroup" : "presentation" });
  const element = el("div.long", { role, tabindex: 0, "aria-label": label, onscroll: paint, onkeydown }, header, body);
  let items = [];
  let current = -1;

  const room = () => element.clientHeight - (header?.offsetHeight ?? 0);
  const speed = () => (items.length * height > tallest ? (items.length * height - room()) / (tallest - room()) : 1);

  // The rows that are in the page, by their place. They stay while they are in sight, so that a click is not lost.
  let drawn = new Map();

  function paint() {
    const offset = element.scrollTop * speed();
    const first = Math.max(0, Math.floor(offset / height) - spare);
    const end = Math.min(items.length, Math.ceil((offset + room()) / height) + spare);
    for (const [at, row] of drawn) {
      if (at < first || at >= end) {
        row.remove();
        drawn.delete(at);
      }
    }
    for (let at = first, next = body.firstChild; at < end; at++) {
      if (drawn.has(at)) next = drawn.get(at).nextSibling;
      else drawn.set(at, body.insertBefore(newRow(at), next));
      drawn.get(at).style.top = `${at * height - offset + element.scrollTop}px`;
      drawn.get(at).setAttribute("aria-selected", at === current);
    }
    element.setAttribute("aria-activedescendant", drawn.get(current)?.id ?? "");
  }

  function newRow(at) {
    const row = draw(items[at]);
    row.id = `row-${at}`;
    row.style.height = `${height}px`;
    row.addEventListener("click", (event) => choose(at, event));
    const place = header ? { "aria-rowindex": at + 2 } : { "aria-posinset": at + 1, "aria-setsize": items.length };
    for (const [name, value] of Object.entries(place)) row.setAttribute(name, value);
    return row;
  }

  function choose(at, event) {
    if (items.length === 0) return;
    current = Math.max(0, Math.min(items.length - 1, at));
    select(items[current], event);
    const offset = Math.max(Math.min(element.scrollTop * speed(), current * height), (current + 1) * height - room());
    element.scrollTop = offset / speed();
    paint();
  }

  function onkeydown(event) {
    const page = Math.max(1, Math.floor(room() / height) - 1);
    const to = {
      ArrowDown: current + 1, ArrowUp: current - 1, PageDown: current + page, PageUp: current - page, Home: 0, End: Infinity, Enter: current,
    }[event.key];
    if (to !== undefined && event.target === element) {
      event.preventDefault();
      choose(to, event);
    }
  }

  new ResizeObserver(paint).observe(element);
  return {
    element,
    choose: (item) => choose(Math.max(0, items.indexOf(item))),

    /** Replaces the items. One that was chosen stays so. */
    show(newItems) {
      current = newItems.indexOf(items[current]);
      items = newItems;
      drawn = new Map();
      put(body).style.height = `${Math.min(tallest, items.length * height)}px`;
      if (header) element.setAttribute("aria-rowcount", items.length + 1);
      element.scrollTop = 0;
      paint();
    },
  };
}

/** Returns a box that calls search(query) as the reader types. Enter or the down arrow leads on to a list. */
function searchBox(label, list, search) {
  return el("input", {
    type: "search", placeholder: label, "aria-label": label, spellcheck: "false",
    oninput: (event) => search(event.target.value),
    onkeydown(event) {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      list.element.focus();
      list.choose();
    },
  });
}
