// Holds the timeline's state, and changes it on clicks, drags and keys.

const ZOOM_STEP = 2, DRAG_THRESHOLD = 4;
const on = (id, event, handle) => document.getElementById(id).addEventListener(event, handle);

class Timeline {
  constructor(data) {
    Object.assign(this, { data, incidents: data.incidents });
    linkMarks(data.marks);
    this.show("");
  }

  // Shows one incident by its index, or all of them.
  show(index) {
    const incidents = index === "" ? this.incidents : [this.incidents[index]];
    this.marks = this.data.marks.filter((mark) => index === "" || mark.incident === Number(index));
    this.rows = rowsOf(incidents, this.marks, this.data.lanes);
    this.whole = windowAround([...this.marks.map((mark) => mark.time), ...incidents.flatMap(({ points }) => points.map(([time]) => time))]);
    this.window = this.whole;
    this.choose(undefined);
  }

  choose(mark, neighbours = []) {
    Object.assign(this, { chosen: mark, neighbours });
    document.getElementById("zoom-story").disabled = !mark;
    drawEvidence(this, (other) => this.choose(other, neighbours));
    const { from, to } = this.window;
    this.moveTo(mark && (mark.time < from || mark.time > to) ? mark.time - (to - from) / 2 : from, to - from);
  }

  moveTo(from, span) {
    span = Math.min(span, this.whole.to - this.whole.from);
    from = Math.min(Math.max(from, this.whole.from), this.whole.to - span);
    this.window = { from, to: from + span };
    drawTimeline(this);
  }

  fit({ from, to }) {
    this.moveTo(from, to - from);
  }

  // Zooms about a time: by default the chosen mark's, if it is in view.
  zoom(factor, about = this.chosen?.time) {
    const { from, to } = this.window, span = Math.max((to - from) / factor, SHORTEST_SPAN);
    if (!(about >= from && about <= to)) about = (from + to) / 2;
    this.moveTo(about - ((about - from) * span) / (to - from), span);
  }

  step(marks, by) {
    const next = this.chosen ? marks[marks.indexOf(this.chosen) + by] : this.marks[0];
    if (next) this.choose(next);
  }

  timeAt(clientX) {
    const { left, width } = frameOf(this), { from, to } = this.window;
    return from + ((clientX - plot.getBoundingClientRect().left - left) / width) * (to - from);
  }

  activate(target) {
    const marks = target.closest(".mark")?.marks;
    if (marks) this.choose(marks[0], marks);
  }
}

function listenToKeys(timeline) {
  const actions = {
    ArrowLeft: () => timeline.step(timeline.marks, -1),
    ArrowRight: () => timeline.step(timeline.marks, 1),
    ArrowUp: () => timeline.step(timeline.chosen?.chain, -1),
    ArrowDown: () => timeline.step(timeline.chosen?.chain, 1),
    Enter: (event) => timeline.activate(event.target),
    " ": (event) => timeline.activate(event.target),
    Escape: () => timeline.choose(undefined),
    "+": () => timeline.zoom(ZOOM_STEP),
    "=": () => timeline.zoom(ZOOM_STEP),
    "-": () => timeline.zoom(1 / ZOOM_STEP),
    0: () => timeline.fit(timeline.whole),
  };
  plot.addEventListener("keydown", (event) => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

function listenToPointer(timeline) {
  let grip;
  plot.addEventListener("pointerdown", (event) => (grip = { x: event.clientX, time: timeline.timeAt(event.clientX) }));
  plot.addEventListener("pointermove", (event) => {
    if (!grip || !event.buttons || (!grip.moved && Math.abs(event.clientX - grip.x) < DRAG_THRESHOLD)) return;
    grip.moved = true;
    plot.setPointerCapture(event.pointerId);
    const { from, to } = timeline.window;
    timeline.moveTo(from + grip.time - timeline.timeAt(event.clientX), to - from);
  });
  addEventListener("pointerup", () => (grip = undefined));
  plot.addEventListener("click", (event) => {
    timeline.activate(event.target);
    // A redraw replaces the mark between two clicks, so no dblclick would come.
    if (event.detail === 2) timeline.zoom(2 * ZOOM_STEP, timeline.timeAt(event.clientX));
  });
  plot.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    timeline.zoom(Math.exp(-event.deltaY / 200), timeline.timeAt(event.clientX));
  }, { passive: false });
}

function startTimeline(data) {
  document.getElementById("timeline").hidden = false;
  const timeline = new Timeline(data), menu = document.getElementById("incident");
  for (const index of [...new Set(data.marks.map((mark) => mark.incident))].sort((a, b) => a - b)) {
    menu.append(html("option", { value: index }, data.incidents[index].title));
  }
  on("incident", "change", () => timeline.show(menu.value));
  on("zoom-in", "click", () => timeline.zoom(ZOOM_STEP));
  on("zoom-out", "click", () => timeline.zoom(1 / ZOOM_STEP));
  on("zoom-story", "click", () => timeline.fit(windowAround(timeline.chosen.chain.map((mark) => mark.time))));
  on("zoom-all", "click", () => timeline.fit(timeline.whole));
  listenToKeys(timeline);
  listenToPointer(timeline);
  addEventListener("resize", () => drawTimeline(timeline));
}

function startPage() {
  const root = document.documentElement;
  document.getElementById("theme").hidden = false;
  on("theme", "click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
  });
  // Paper cannot be clicked, so it gets the evidence unfolded.
  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("details:not([open])");
    closed.forEach((details) => (details.open = true));
    addEventListener("afterprint", () => closed.forEach((details) => (details.open = false)), { once: true });
  });
  if (plot) startTimeline(flatten(JSON.parse(document.getElementById("data").textContent)));
}

startPage();
