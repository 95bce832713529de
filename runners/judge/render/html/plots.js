// Bars for what the cases measure: a plot for each measure and host, with the drivers side by side.

const SUBJECTS = [
  ["Latency", /(^|_)(ns|us|ms|seconds)(_|$)/],
  ["Memory", /(^|_)(bytes|kib|mib|gib)(_|$)/],
  ["Other numbers", /(?:)/],
];
const BAR_PATTERNS = 4;

const rounded = (number) =>
  number.toLocaleString(
    "en",
    Math.abs(number) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );

// Every plot starts from zero, so that lengths compare.
function bar([median, least, most], low, high, pattern) {
  const stretch = (kind, from, to) => {
    const piece = make("span", { class: kind });
    piece.style.left = `${(100 * (Math.min(from, to) - low)) / (high - low || 1)}%`;
    piece.style.width = `${(100 * Math.abs(to - from)) / (high - low || 1)}%`;
    return piece;
  };
  const pieces = [
    stretch(`bar pattern-${pattern}`, 0, median),
    least < most && stretch("range", least, most),
  ];
  return make("div", { class: "track", "aria-hidden": "true" }, pieces);
}

function plot(points, drivers) {
  const { metric, cell: first } = points[0];
  const low = points.reduce((least, { summary }) => Math.min(least, summary[1]), 0);
  const high = points.reduce((most, { summary }) => Math.max(most, summary[2]), 0);
  const usual = usualSetting(points.map((point) => point.cell));
  const label = ({ cell }) => `${allocatorLabel(cell.build)} ${variantOf(cell.setup, usual)}`.trim();
  points.sort(
    (a, b) =>
      byAllocator(a.cell.allocator, b.cell.allocator) ||
      naturally(label(a), label(b)) ||
      byPlace(a.cell.setup, b.cell.setup),
  );
  const row = (point, index) => {
    const { cell, summary } = point;
    const starts = !index || label(point) !== label(points[index - 1]);
    const pattern = drivers.indexOf(driverName(cell.setup)) % BAR_PATTERNS;
    const number = make("button", { class: "link", "data-cell": cell.key }, rounded(summary[0]));
    return make(
      "tr",
      { class: starts && "first-of-group" },
      make("th", { scope: "row" }, make("span", { class: !starts && "unseen" }, label(point))),
      make(
        "td",
        {},
        driverName(cell.setup),
        cell.setup.user_mode_only && "*",
        cell.result.older && quiet(" older"),
      ),
      make("td", { class: "bars" }, bar(summary, low, high, pattern)),
      make("td", { class: "number" }, number, quiet(` (${summary[3]})`)),
    );
  };
  const caption = make(
    "figcaption",
    {},
    make("b", {}, metric),
    ` ${first.case}`,
    make("div", { class: "quiet" }, first.setup.host),
  );
  const table = make("table", { class: "plot" }, make("tbody", {}, points.map(row)));
  return make("figure", { class: "card" }, caption, withArrowKeys(table));
}

function plotsView() {
  const measured = cells.filter((cell) => cell.numbers);
  const drivers = distinct(measured.map((cell) => driverName(cell.setup))).sort(naturally);
  const records = grouped(measured.filter(filterBy(FILTERS)), placeOf);
  const points = [...records.values()]
    .map((ofCell) => ofCell.sort(byAge)[0])
    .flatMap((cell) =>
      Object.entries(cell.numbers).map(([metric, summary]) => ({ cell, metric, summary })),
    );
  const plots = [
    ...grouped(points, ({ cell, metric }) =>
      [cell.case, metric, cell.setup.host].join("\n"),
    ).values(),
  ];
  plots.sort(([a], [b]) => naturally(b.cell.case, a.cell.case) || naturally(a.metric, b.metric));
  const bySubject = grouped(
    plots,
    ([{ metric }]) => SUBJECTS.find(([, unit]) => unit.test(metric))[0],
  );
  const section = ([title]) =>
    bySubject.has(title) && [
      make("h2", {}, title),
      make(
        "div",
        { class: "plots" },
        bySubject.get(title).map((some) => plot(some, drivers)),
      ),
    ];
  const help =
    "A bar is the median, from zero; its line spans the samples, whose count is in brackets. " +
    "A number is no verdict, and times from different runs differ with the host's load. " +
    "* User-mode library only: that driver's kernel module was not tested.";
  return {
    menus: FILTERS,
    status: plots.length ? help : "No cell that matches has measured anything.",
    content: SUBJECTS.map(section),
  };
}
