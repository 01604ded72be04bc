
const views = new Map([
  ["#overview", ["Overview", overview]], ["#graph", ["Graph", graph]], ["#timeline", ["Timeline", timeline]],
  ["#checks", ["Tests and audits", checks]], ["#packages", ["Packages", packages]],
]);

function drawHeader() {
  const having = status => tasks.filter(task => task.status === status).length;
  const tests = tasks.filter(task => task.kind === "test"), targets = run.targets ?? [];
  const hits = sum(targets, target => target.cached), compiles = hits + sum(targets, target => target.compiled);
  const [status, verdict] = having("failed") ? ["failed", "failed"] : having("not run") ? ["not run", `passed, ${having("not run")} not run`] : ["done", "passed"];
  const tile = (value, label) => el("div", {}, el("b", {}, value), label);
  document.title = `${run.stack}: ${verdict}`;
  document.querySelector("header").replaceChildren(
    el("h1", {}, `${run.stack} ${run.version} `, el("span", { class: `chip ${statusClass(status)}` }, verdict)),
    note(`${new Date(run.started).toLocaleString()} · ${run.jobs} jobs · ${run.containers} containers · `,
      [...marks.keys()].filter(having).map(each => `${having(each)} ${each}`).join(", ")),
    el("div", { class: "tiles" },
      tile(duration(run.seconds), "wall time"), tile(`${having("cached")} of ${tasks.length}`, "tasks cached"),
      tile(compiles ? `${hits} of ${compiles}` : "–", "compiles cached"), tile(`${tests.filter(passed).length} of ${tests.length}`, "tests passed"),
      tile(run.packages.length, `packages, ${bytes(sum(run.packages, p => p.size))}`)));
}

function drawView() {
  const current = views.has(location.hash) ? location.hash : "#overview";
  const text = document.getElementById("filter").value.trim().toLowerCase(), onlyTrouble = document.getElementById("trouble").checked;
  const troubled = new Set(tasks.filter(task => !passed(task)).map(task => task.component));
  const matches = name => name.toLowerCase().includes(text) && (!onlyTrouble || troubled.has(name));
  document.getElementById("tabs").replaceChildren(
    ...[...views].map(([href, [label]]) => el("a", href === current ? { href, "aria-current": "page" } : { href }, label)));
  const [, view] = views.get(current);
  document.querySelector("main").replaceChildren(el("div", { "data-view": current }, view(tasks.filter(task => matches(task.component)), matches)));
}

drawHeader();
drawView();
addEventListener("hashchange", drawView);
document.querySelector("nav").addEventListener("input", drawView);
document.querySelector("dialog").addEventListener("click", event => {
  const box = event.currentTarget.getBoundingClientRect();
  const outside = event.clientX < box.left || event.clientX > box.right || event.clientY < box.top || event.clientY > box.bottom;
  if (outside && event.target === event.currentTarget) event.currentTarget.close();
});
