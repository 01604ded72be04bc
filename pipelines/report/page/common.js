"use strict";

const run = JSON.parse(document.getElementById("data").textContent);
const tasks = run.tasks ?? [];
const taskNamed = new Map(tasks.map(task => [task.name, task]));

// Worst first.
const marks = new Map([["failed", "✕"], ["skipped", "–"], ["not run", "!"], ["done", "✓"], ["cached", "="]]);
const worst = some => [...marks.keys()].find(status => some.some(task => task.status === status));
const passed = task => task.status === "done" || task.status === "cached";
const statusClass = status => status.replace(" ", "-");

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

const components = groupBy(tasks, task => task.component);

// Every element is made here, and a string only ever becomes a text node.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") element.addEventListener("click", value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${(size / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const byName = (a, b) => a.localeCompare(b, "en", { numeric: true });
const shorten = (text, length) => text.length > length ? text.slice(0, length - 1) + "…" : text;
const note = (...text) => el("p", { class: "faint" }, text);
const chip = status => el("span", { class: `chip ${statusClass(status)}` }, `${marks.get(status)} ${status}`);
const action = (text, onclick) => el("button", { class: "link", onclick }, text);
const taskLink = task => action(task.name, () => showDialog(describe(task)));
const distLink = (path, text) => el("a", { href: "../" + path.split("/").map(encodeURIComponent).join("/") }, text);

// A heading that starts with # is that of a column of numbers. Rows are drawn a batch at a time.
function table(headings, items, cells) {
  if (!items.length) return note("None.");
  const batch = 500, body = el("tbody", {});
  const align = i => ({ class: headings[i].startsWith("#") ? "number" : "text" });
  const more = action("", addRows);
  function addRows() {
    const rows = items.slice(body.rows.length, body.rows.length + batch);
    body.append(...rows.map(item => el("tr", {}, cells(item).map((cell, i) => el("td", align(i), cell)))));
    more.textContent = `Show more of the other ${items.length - body.rows.length}`;
    more.hidden = body.rows.length === items.length;
  }
  addRows();
  const head = el("thead", {}, el("tr", {}, headings.map((text, i) => el("th", align(i), text.replace("#", "")))));
  return el("div", { class: "scroll" }, el("table", {}, head, body), more);
}

function describe(task) {
  const log = run.logs[task.name], needs = (task.needs ?? []).map(name => taskNamed.get(name)).filter(Boolean);
  return [
    el("h3", {}, chip(task.status), " ", task.name, " ", task.status !== "skipped" && el("span", { class: "faint" }, duration(task.seconds))),
    task.reason && el("p", { class: "text" }, task.reason),
    log && el("pre", { class: "log" }, el("span", {}, log)),
    task.log && el("p", {}, distLink(task.log, "The whole log")),
    needs.length > 0 && el("details", {}, el("summary", { class: "faint" }, `Needs ${needs.length}`),
      table(["Task", "Status"], needs, need => [taskLink(need), chip(need.status)])),
  ];
}

function showDialog(content) {
  const dialog = document.querySelector("dialog");
  dialog.replaceChildren(el("form", { method: "dialog" }, el("button", {}, "Close")), el("div", {}, content));
  if (!dialog.open) dialog.showModal();
}
