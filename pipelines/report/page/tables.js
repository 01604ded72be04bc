
// Each view takes the tasks that pass the filter, and the filter for a component's name.

function overview(shown) {
  const failed = shown.filter(task => task.status === "failed");
  const alike = [...groupBy(failed, task => task.reason + (run.logs[task.name] ?? "")).values()];
  const mostDescribed = 3;
  return [
    failed.length > 0 && el("h2", {}, "Failures"),
    alike.slice(0, mostDescribed).map(([first, ...others]) => el("div", { class: "failure" }, describe(first),
      others.length > 0 && el("details", {}, el("summary", {}, `${others.length} more failed in the same way`), taskTable(others)))),
    alike.length > mostDescribed && taskTable(alike.slice(mostDescribed).flat()),
    run.notices?.length > 0 && [el("h2", {}, "Notices"), table(["Notice"], run.notices, notice => [notice])],
    el("h2", {}, "Matrix"), note([...marks.keys()].map(status => [chip(status), " "]), "Click a cell for its log."), matrix(shown),
    el("h2", {}, "Compiles and device code"), targetTable(),
  ];
}

function taskTable(some) {
  const order = [...marks.keys()];
  const sorted = [...some].sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
  return table(["Task", "Status", "#Time", "Reason"], sorted, task => [taskLink(task), chip(task.status), duration(task.seconds), task.reason]);
}

function matrix(shown) {
  if (!shown.length) return note("No component matches.");
  const kinds = ["build", "package", "test"]
    .map(kind => ({ kind, targets: [...new Set(shown.filter(task => task.kind === kind).map(task => task.target))].sort(byName) }))
    .filter(({ targets }) => targets.length);
  const columns = kinds.flatMap(({ kind, targets }) => targets.map((target, i) => ({ kind, target, class: i ? "" : "first" })));
  // Rows with problems go first, and the packages of the whole stack last.
  const rank = ([name, own]) => ({ failed: 0, skipped: 1 })[worst(own)] ?? (name.startsWith("(") ? 3 : 2);
  const rows = [...groupBy(shown, task => task.component)].sort((a, b) => rank(a) - rank(b) || byName(a[0], b[0]));
  return el("div", { class: "scroll" }, el("table", { class: "matrix" },
    el("thead", {},
      el("tr", {}, el("th", { rowspan: 2 }), kinds.map(({ kind, targets }) => el("th", { colspan: targets.length, class: "first" }, kind))),
      el("tr", {}, columns.map(column => el("th", { class: column.class }, column.target.replaceAll("/", "\n"))))),
    el("tbody", {}, rows.map(([name, own]) => el("tr", {}, el("th", { title: name }, shorten(name, 40)),
      columns.map(column => el("td", { class: column.class }, matrixCell(own.filter(task => task.kind === column.kind && task.target === column.target)))))))));
}

function matrixCell(some) {
  if (!some.length) return "";
  const status = worst(some);
  let text = status === "done" ? duration(sum(some, task => task.seconds)) : status;
  if (some.length > 1) text = `${some.filter(passed).length} of ${some.length}`;
  const title = some.map(task => `${task.name}: ${task.status}`).join("\n");
  return el("button", { class: `chip ${statusClass(status)}`, title, onclick: () => showDialog(some.map(describe)) }, `${marks.get(status)} ${text}`);
}

const share = (part, whole) => whole ? `${Math.round(100 * part / whole)}%` : "–";

function targetTable() {
  const targets = run.targets ?? [], largest = Math.max(1, ...targets.map(target => target.bytes));
  return table(["Target", "#Compiled", "#Cache hits", "#Hit rate", "#Compile time", "#Shipped", ""], targets, target => [
    target.name, target.compiled, target.cached, share(target.cached, target.cached + target.compiled), duration(target.seconds),
    target.bytes ? bytes(target.bytes) : "–", el("div", { class: "bar", style: `width: ${200 * target.bytes / largest}px` }),
  ]);
}

function checks(shown, matches) {
  const tests = shown.filter(task => task.kind === "test"), packagings = shown.filter(task => task.kind === "package");
  const choices = tests.flatMap(task => Object.entries(task.variant ?? {}).map(([axis, value]) => ({ choice: `${axis}=${value}`, task })));
  const waivers = run.packages.filter(p => matches(p.component)).flatMap(p => (p.waivers ?? []).map(waiver => ({ ...waiver, path: p.path })));
  const unsettled = packagings.filter(task => !passed(task));
  return [
    el("h2", {}, "Tests"), taskTable(tests),
    choices.length > 0 && [el("h2", {}, "Tests by variant"), table(["Variant", "#Passed", "#Tests"], [...groupBy(choices, c => c.choice)],
      ([choice, all]) => [choice, all.filter(c => passed(c.task)).length, all.length])],
    el("h2", {}, "Audits"), el("p", {}, `${packagings.length - unsettled.length} of ${packagings.length} package tasks passed their audits.`),
    unsettled.length > 0 && taskTable(unsettled),
    el("h2", {}, "Waivers"), table(["Package", "Audit", "Files", "Reason"], waivers, w => [w.path, w.audit, w.files.join("\n"), w.reason]),
  ];
}

function packages(_, matches) {
  const sorted = run.packages.filter(p => matches(p.component)).sort((a, b) => byName(a.name, b.name) || byName(a.path, b.path));
  return [el("h2", {}, "Packages"), table(["Package", "Output", "Arch", "#Size", "#Files", "GPU targets"], sorted,
    p => [action(p.name, () => showDialog(describePackage(p))), p.output, p.arch, bytes(p.size), p.count, p.gfx?.join(" ")])];
}

function describePackage(p) {
  const files = p.files ?? [];
  return [
    el("h3", {}, distLink(p.path, p.path)), p.depends && el("p", { class: "text" }, `Depends on ${p.depends.join(", ")}`),
    table(["File", "Role", "#Size", "GPU targets"], files, f => [f.link ? `${f.path} → ${f.link}` : f.path, f.role, f.link ? "" : bytes(f.size), f.gfx?.join(" ")]),
    p.count > files.length && note(`The other ${p.count - files.length} are in `, distLink("manifest.json", "manifest.json"), "."),
  ];
}
