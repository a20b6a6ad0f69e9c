// Elements are made only here, and text goes into them only as text.

/** Returns an HTML element. The tag may end in classes, as in "td.count". Attributes named on… are listeners. */
function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElement(name), classes, attributes, children);
}

/** Returns an SVG element, as el does. */
function shape(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), classes, attributes, children);
}

function fill(element, classes, attributes, children) {
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, setting);
    } else if (value !== undefined && value !== null) {
      element.setAttribute(name, value);
    }
  }
  return put(element, children);
}

/** Replaces an element's children. Lists are spread, and false, null and undefined are left out. */
function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== false && child !== null && child !== undefined) element.append(child);
  }
  return element;
}

/** Wraps what may be wider than the page, so that the keyboard can scroll it. */
function scroller(label, ...children) {
  return el("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, children);
}
