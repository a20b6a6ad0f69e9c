// The frame of the report: its verdict, and the tabs that lead to its pages. The address names the page and the entry.

/** Returns the tabs that have something to show, the most urgent first. */
function tabsOf(report) {
  const { kind, status, name } = report.columns;
  const order = [Kind.problem, Kind.finding, Kind.campaign, Kind.test];
  const byUrgency = (a, b) => order.indexOf(kind[a]) - order.indexOf(kind[b]) || status[b] - status[a];
  const tab = (id, title, page, test) => ({ id, title, page, entries: report.where(test) });
  const tabs = [
    tab("failures", "Failures", entriesPage, (_, status) => status === Status.failed),
    tab("unchecked", "Not checked", entriesPage, (_, status) => isUnchecked(status)),
    tab("tests", "Tests", testsPage, (kind) => kind === Kind.test),
    tab("campaigns", "Campaigns", entriesPage, (kind) => kind === Kind.campaign),
    tab("coverage", "Coverage", entriesPage, (kind) => kind === Kind.coverage),
  ];
  for (const tab of tabs) {
    if (tab.page === entriesPage) tab.entries.sort(byUrgency);
    tab.count = tab.page === testsPage ? new Set(tab.entries.map((entry) => name[entry])).size : tab.entries.length;
  }
  return [...tabs.filter((tab) => tab.count > 0), { id: "inputs", title: "Inputs", page: inputsPage, count: report.inputs.length }];
}

function verdictOf(report) {
  const count = (tone, words, test) => {
    const n = report.columns.status.filter(test).length;
    return badge(n > 0 ? tone : "quiet", `${figure(n)} ${words}`);
  };
  return el("p.verdict", null,
    count("bad", "failed", (status) => status === Status.failed),
    count("open", "not checked", isUnchecked),
    count("good", "passed", (status) => status === Status.passed));
}

function themeButton() {
  const root = document.documentElement;
  const set = (dark) => root.classList.toggle("dark", dark);
  const preference = matchMedia("(prefers-color-scheme: dark)");
  preference.addEventListener("change", () => set(preference.matches));
  set(preference.matches);
  return el("button.theme", { title: "Light or dark", "aria-label": "Switch between light and dark", onclick: () => root.classList.toggle("dark") });
}

function onShortcut(event) {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.focus();
  } else if (event.key === "Escape" && !event.target.matches("input")) {
    document.querySelector(".long")?.focus();
  }
}

function start(report) {
  const tabs = tabsOf(report);
  const main = el("main");
  const links = tabs.map((tab) => el("a", { href: `#${tab.id}` }, tab.title, el("span", null, figure(tab.count))));

  function route() {
    const [id, entry] = location.hash.slice(1).split("/");
    const tab = tabs.find((tab) => tab.id === id) ?? tabs[0];
    const remember = (entry) => history.replaceState(null, "", entry === undefined ? `#${tab.id}` : `#${tab.id}/${entry}`);
    links.forEach((link, i) => link.setAttribute("aria-current", tabs[i] === tab && "page"));
    const page = tab.page(report, tab.entries, remember);
    put(main, page.element);
    page.open(parseInt(entry));
  }

  document.getElementById("plain").replaceWith(
    el("header.top", null, el("h1", null, report.title), el("nav", { "aria-label": "Pages" }, links), verdictOf(report), themeButton()),
    main);
  addEventListener("hashchange", route);
  addEventListener("keydown", onShortcut);
  route();
}

start(await loadReport());
