
// The graph is of components: their tasks repeat it for every target.
function componentNeeds() {
  const needs = new Map();
  for (const task of tasks.filter(task => task.kind === "build")) {
    if (!needs.has(task.component)) needs.set(task.component, new Set());
    for (const name of task.needs ?? []) needs.get(task.component).add(taskNamed.get(name).component);
  }
  return needs;
}

function reachable(start, next) {
  const found = new Set([start]);
  for (const name of found) for (const other of next(name)) found.add(other);
  return found;
}

// Each component stands right of all that it needs, and near their rows.
function arrange(names, needs) {
  const depths = new Map(), places = new Map();
  const own = name => [...needs.get(name)].filter(need => names.has(need));
  function depth(name) {
    if (!depths.has(name)) depths.set(name, 0).set(name, Math.max(-1, ...own(name).map(depth)) + 1);
    return depths.get(name);
  }
  const pull = name => sum(own(name), need => places.get(need)?.row ?? 0) / Math.max(1, own(name).length);
  for (const [column, members] of [...groupBy(names, depth)].sort((a, b) => a[0] - b[0])) {
    members.sort((a, b) => pull(a) - pull(b) || byName(a, b)).forEach((name, row) => places.set(name, { column, row }));
  }
  return places;
}

function graph(shown) {
  const needs = componentNeeds(), all = new Set(shown.map(task => task.component).filter(name => needs.has(name)));
  const users = name => [...needs.keys()].filter(other => needs.get(other).has(name));
  const holder = el("div", { class: "scroll" });
  const [width, height, across, down] = [150, 22, 200, 32];

  function draw(chosen) {
    const names = chosen ? new Set([...reachable(chosen, name => needs.get(name)), ...reachable(chosen, users)]) : all;
    const places = arrange(names, needs);
    const x = name => 4 + places.get(name).column * across, y = name => 24 + places.get(name).row * down;
    const edge = (from, to) => {
      const [x1, y1, x2, y2] = [x(from) + width, y(from) + height / 2, x(to), y(to) + height / 2];
      // One that passes a column arches, so that it is not taken for two short ones.
      const lift = x2 - x1 > across ? down * .8 : 0;
      return svg("path", { d: `M${x1} ${y1}C${x1 + 30} ${y1 - lift} ${x2 - 30} ${y2 - lift} ${x2} ${y2}` });
    };
    const node = name => {
      const status = worst(components.get(name));
      return svg("g", { class: statusClass(status) + (name === chosen ? " chosen" : ""), onclick: () => draw(name === chosen ? null : name) },
        svg("title", {}, `${name}: ${status}`), svg("rect", { x: x(name), y: y(name), width, height, rx: 5 }),
        svg("text", { x: x(name) + 7, y: y(name) + 15 }, `${marks.get(status)} ${shorten(name, 19)}`));
    };
    const list = [...names];
    holder.replaceChildren(svg("svg", { width: Math.max(0, ...list.map(x)) + across, height: Math.max(0, ...list.map(y)) + down },
      list.map(name => [...needs.get(name)].filter(need => names.has(need)).map(need => edge(need, name))), list.map(node)));
  }

  draw(null);
  return [el("h2", {}, "Graph"), note("A component needs those on its left. Click one to keep only what it needs and what needs it; click it again for all."), holder];
}
