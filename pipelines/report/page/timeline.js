
function timeline(shown) {
  const path = run.critical_path.map(name => taskNamed.get(name)), critical = new Set(path);
  const worked = shown.filter(task => task.status === "done" || task.status === "failed");
  return [
    el("h2", {}, "Timeline"),
    worked.length ? [note("The top row, outlined, is the critical path. Cached tasks are left out."), lanes(worked, critical)] : note("Nothing had to be done."),
    el("h2", {}, "Critical path"), note("Each task waited for the one above it, and then for a free job slot."),
    table(["Task", "Status", "#Start", "#Waited", "#Took"], path.map((task, i) => ({ task, before: path[i - 1] })), ({ task, before }) => [
      taskLink(task), chip(task.status), duration(task.start), duration(Math.max(0, task.start - (before ? before.start + before.seconds : 0))), duration(task.seconds),
    ]),
  ];
}

function lanes(worked, critical) {
  const width = Math.max(600, document.querySelector("main").clientWidth - 24), down = 24, top = 24;
  const span = Math.max(.001, ...worked.map(task => task.start + task.seconds)), scale = (width - 4) / span;
  const freeFrom = [Infinity]; // The first lane is kept for the critical path.
  const bars = [...worked].sort((a, b) => a.start - b.start).map(task => {
    let lane = 0;
    if (!critical.has(task)) {
      lane = freeFrom.findIndex(time => time <= task.start);
      if (lane < 0) lane = freeFrom.length;
      freeFrom[lane] = task.start + task.seconds;
    }
    const x = 2 + task.start * scale, y = top + lane * down, length = Math.max(2, task.seconds * scale);
    return svg("g", { class: statusClass(task.status) + (lane ? "" : " critical"), onclick: () => showDialog(describe(task)) },
      svg("title", {}, `${task.name}: ${duration(task.seconds)}`), svg("rect", { x, y, width: length, height: down - 5, rx: 3 }),
      length > 50 && svg("text", { x: x + 4, y: y + 14 }, shorten(task.name, Math.floor((length - 8) / 7))));
  });
  const height = top + freeFrom.length * down, marksAcross = 8;
  const ticks = Array.from({ length: marksAcross }, (_, i) => {
    const time = span * i / marksAcross, x = 2 + time * scale;
    return [svg("path", { d: `M${x} 0V${height}` }), svg("text", { x: x + 4, y: 13 }, duration(time))];
  });
  return el("div", { class: "scroll" }, svg("svg", { width, height }, ticks, bars));
}
