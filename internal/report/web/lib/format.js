// Numbers and statuses as the reader sees them.

const figure = new Intl.NumberFormat("en-US").format;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
const brief = (n) => compact(n).replace("K", "k").replace("B", "G");

/** Returns a count with its noun, which is given in the singular. */
function counted(n, noun) {
  return `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** Returns where a count lies between 0 and the highest, on a logarithmic scale from 0 to 1. */
function logShare(count, highest) {
  return count > 0 ? Math.log1p(count) / Math.log1p(highest) : 0;
}

// These follow Status and Kind in report.go.
const Status = { informative: 0, passed: 1, skipped: 2, unjudged: 3, broken: 4, failed: 5 };
const Kind = { test: 0, finding: 1, campaign: 2, coverage: 3, problem: 4 };

const statusLooks = [
  { tone: "quiet", word: "" },
  { tone: "good", word: "Passed" },
  { tone: "open", word: "Skipped" },
  { tone: "open", word: "Not judged" },
  { tone: "open", word: "Error" },
  { tone: "bad", word: "Failed" },
];

function isUnchecked(status) {
  return status > Status.passed && status < Status.failed;
}

/** Returns a word with the mark of its tone. Marks differ in shape as well as in colour. */
function badge(tone, word) {
  return el(`span.badge.${tone}`, null, word);
}

function statusBadge(status) {
  const { tone, word } = statusLooks[status];
  return word !== "" && badge(tone, word);
}

/** Returns the class that gives the nth of some series its colour and its dashes. */
function seriesClass(n) {
  return `series-${n % 7}`;
}
