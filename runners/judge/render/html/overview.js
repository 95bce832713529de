// What the page opens on: the judge's grid of builds by drivers, and one reader's own upgrade.

const QUESTION = "Can I preload this allocator on this driver?";
const FIRST_CHANGES = 4;

const columnTitle = (it) => it.libcuda_version + (it.user_mode_only ? "*" : "");
const rowTitle = (row) => `${row.label} on ${row.system}`;
const linkTo = (state) => `#${new URLSearchParams(state)}`;
const numbersOf = ({ notes }) => notes.length > 0 && ` (${notes.join(",")})`;

function noteItem({ problem, workaround, known_issue: issue }, value) {
  const details = issue && make("a", { href: linkTo({ view: "issues", issue }) }, "Details");
  return make("li", { value }, problem, " ", make("b", {}, workaround), " ", details);
}

function notesOf(squares) {
  const numbers = distinct(squares.flatMap((it) => it.notes)).sort((a, b) => a - b);
  return make("ol", {}, numbers.map((it) => noteItem(data.grid_notes[it - 1], it)));
}

function buildsTable(rows) {
  const heads = data.grid_drivers.map((it) => make("th", { scope: "col" }, columnTitle(it)));
  const square = (it) => make("td", { title: it.lack }, answerBadge(it.answer), numbersOf(it));
  const line = (row) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, row.label),
      row.drivers.map(square),
    );
  const system = ([name, some]) =>
    make(
      "tbody",
      {},
      make("tr", {}, make("th", { scope: "rowgroup", colspan: heads.length + 1 }, `On ${name}`)),
      some.map(line),
    );
  return make(
    "div",
    { class: "scrolls" },
    make(
      "table",
      { class: "builds" },
      make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "allocator"), heads)),
      [...grouped(rows, (row) => row.system)].map(system),
    ),
  );
}

function gridKey() {
  const inUse = new Set(data.grid_rows.flatMap((row) => row.drivers.map((it) => it.answer)));
  const meanings = data.grid_key
    .filter(([name]) => inUse.has(name) && name !== "not-tested")
    .reverse()
    .map(([name, , meaning]) => [answerBadge(name), ` ${meaning}`]);
  const lines = [
    ...meanings,
    data.grid_drivers.some((it) => it.user_mode_only) && `* ${USER_MODE_NOTE}`,
    data.grid_refused.length > 0 &&
      `CUDA refused to start with driver ${data.grid_refused.join(", ")}.`,
  ];
  return lines.filter(Boolean).map((line) => paragraph(quiet(line)));
}

function drawGrid() {
  const [count] = data.grid_main_rows;
  const [main, others] = [data.grid_rows.slice(0, count), data.grid_rows.slice(count)];
  const withNotes = (rows) => [buildsTable(rows), notesOf(rows.flatMap((row) => row.drivers))];
  const [table, notes] = withNotes(main);
  fill(
    byId("builds"),
    make("h2", {}, QUESTION),
    table,
    gridKey(),
    notes,
    others.length > 0 &&
      foldable(`Other builds and settings: ${others.length}`, () => withNotes(others)),
  );
  fill(
    byId("avoid"),
    data.grid_avoid.length > 0 && [
      make("h2", {}, "Avoid these under any allocator"),
      make("ul", {}, data.grid_avoid.map((it) => noteItem(it))),
    ],
  );
}

// A driver's own kernel module says more than its library alone, and its column comes first.
function squareOn(row, version) {
  const squares = row.drivers
    .map((square, index) => ({ ...square, ...data.grid_drivers[index] }))
    .filter((it) => it.libcuda_version === version);
  return squares.find((it) => it.answer !== "not-tested") ?? squares[0];
}

// That build preloaded, in the setting that most cases ran with. Other CUDA versions, say, often
// ran on one driver only, and would leave every verdict open.
function selectionFor({ allocator, platform }) {
  const own = cells.filter(
    ({ build, setup }) =>
      (build.allocator_renamed ?? build.allocator) === allocator && setup.platform === platform,
  );
  const withCuda = own.filter((it) => it.setup.driver !== "none");
  const usual = { ...usualSetting(withCuda), link: "preload", tool: IMPLIED.tool };
  const varies = (axis) => own.some(({ setup }) => ![usual[axis], "none"].includes(setup[axis]));
  const narrowed = MINOR_AXES.filter((axis) => usual[axis] && varies(axis));
  return { allocator, platform, ...Object.fromEntries(narrowed.map((it) => [it, usual[it]])) };
}

function ownUpgrade(row, from, to) {
  const whole = data.comparisons.find((it) => it.from === from && it.to === to);
  if (!whole)
    return paragraph(from === to ? "Choose two different drivers." : "These were not compared.");
  const selection = selectionFor(row);
  const link = linkTo({ view: "compare", from, to, ...selection });
  return asIfChosen(selection, () => {
    const { comparison, listed } = selectedFrom(whole);
    const changes = listed.filter(({ state }) => state === "new" || state === "worse");
    const change = ({ to: cell, because }) => make("li", {}, `${cell.case}: ${because}`);
    const namesakes = distinct(
      cells.filter(isSelected).map(({ build }) => build.allocator_renamed ?? row.allocator),
    ).filter((name) => name !== row.allocator);
    const onlyNumbers = changes.length > 0 && changes.every((it) => !it.to.result.failures);
    return [
      make("p", { id: "own-verdict" }, verdictBadge(comparison), " ", comparison.headline),
      namesakes.length > 0 &&
        paragraph(
          `This includes records of ${namesakes.join(", ")}, `,
          `another build that was once named ${row.allocator}.`,
        ),
      onlyNumbers && paragraph("Nothing new fails, but it is slower or takes more memory:"),
      make("ul", {}, changes.slice(0, FIRST_CHANGES).map(change)),
      comparison.user_mode_only && paragraph(quiet(`The kernel module of ${to} was not tested.`)),
      paragraph(make("a", { href: link }, "Every test behind this verdict")),
      commandBox(checkCommand(comparison)),
    ];
  });
}

const ownMenus = new Map();

function addOwnMenu(name, title, choices) {
  const options = choices.map((it) => new Option(it, it));
  const change = () => go({ [name]: select.value });
  const select = make("select", { id: `own-${name}`, change }, options);
  ownMenus.set(name, select);
  byId("own-menus").append(make("div", {}, make("label", { for: select.id }, title), select));
}

const gridVersions = distinct(data.grid_drivers.map((it) => it.libcuda_version));

function startOverview() {
  if (!data.grid_rows.length) {
    byId("own").remove();
    fill(byId("builds"), data.grid_absence.map((it) => [make("h2", {}, QUESTION), paragraph(it)]));
    return;
  }
  drawGrid();
  addOwnMenu("mine", "My allocator", data.grid_rows.map(rowTitle));
  addOwnMenu("now", "My driver", gridVersions);
  addOwnMenu("next", "The next driver", gridVersions);
}

function showOverview(isWanted) {
  byId("overview").hidden = !isWanted;
  if (!isWanted || !data.grid_rows.length) return;
  const known = (name) => gridVersions.find((it) => it === chosen(name));
  const next = known("next") ?? gridVersions.at(-1);
  const now = known("now") ?? usualStart(gridVersions, next) ?? next;
  const isTested = (row) => row.drivers.every((it) => it.answer !== "not-tested");
  const row =
    data.grid_rows.find((it) => rowTitle(it) === chosen("mine")) ??
    data.grid_rows.find((it) => it.allocator !== "glibc" && isTested(it)) ??
    data.grid_rows[0];
  for (const [name, value] of Object.entries({ mine: rowTitle(row), now, next }))
    ownMenus.get(name).value = value;
  const squares = distinct([now, next]).map((it) => squareOn(row, it));
  const line = (it) => [
    paragraph(`On ${columnTitle(it)}: `, answerBadge(it.answer), numbersOf(it)),
    it.lack && paragraph(quiet(it.lack)),
  ];
  fill(
    byId("own-answer"),
    gridVersions.length > 1 && [make("h3", {}, "Can I upgrade?"), ownUpgrade(row, now, next)],
    make("h3", {}, "Can I preload it?"),
    squares.map(line),
    notesOf(squares),
  );
}
