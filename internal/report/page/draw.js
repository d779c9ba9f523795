// Draws the timeline and the evidence. Log text only ever becomes text nodes.

const AXIS_HEIGHT = 22, LANE_HEIGHT = 32, COUNT_HEIGHT = 54, MARK_RADIUS = 6;
const NARROW = 560, TICK_ROOM = 110, LISTED_MARKS = 30;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const plot = document.getElementById("plot");
const svg = (tag, attributes, ...children) => fill(document.createElementNS(plot.namespaceURI, tag), attributes, children);

// A narrow screen has the labels above their rows, and a wide one beside them.
function frameOf(state) {
  const full = plot.getBoundingClientRect().width;
  const [left, labelHeight] = full < NARROW ? [0, 14] : [150, 0];
  const width = full - left, { from, to } = state.window;
  let height = AXIS_HEIGHT;
  const rows = state.rows.map((row) => {
    const top = height;
    height += labelHeight + (row.series ? COUNT_HEIGHT : LANE_HEIGHT);
    return { ...row, top, bottom: height, middle: (top + labelHeight + height) / 2 };
  });
  return { full, left, width, height, rows, xOf: (time) => ((time - from) / (to - from)) * width };
}

function drawTimeline(state) {
  const frame = frameOf(state);
  const lanes = frame.rows.filter((row) => row.marks);
  const clusters = lanes.flatMap((row) => clustersOf(row.marks, frame.xOf, frame.width).map((cluster) => ({ ...cluster, row })));
  const marks = clusters.map((cluster) => drawMark(cluster, state));
  // The marks are one tab stop; the arrow keys move among them.
  (marks.find((mark) => mark.classList.contains("chosen")) ?? marks[0])?.setAttribute("tabindex", 0);
  const focused = plot.contains(document.activeElement);
  fill(plot, { viewBox: `0 0 ${frame.full} ${frame.height}`, height: frame.height, tabindex: marks.length ? -1 : 0 }, []);
  plot.replaceChildren(
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 4, markerHeight: 4, orient: "auto" }, svg("path", { d: "M0 0L8 4L0 8z" })),
    ...frame.rows.filter((_, i) => i % 2 === 0).map((row) => svg("rect", { class: "band", y: row.top, width: frame.full, height: row.bottom - row.top })),
    svg("svg", { x: frame.left, width: frame.width, height: frame.height },
      ...drawAxis(frame, state.window),
      ...frame.rows.filter((row) => row.series).flatMap((row) => drawCount(row, frame)),
      ...drawLinks(clusters, lanes, frame, state),
      ...marks),
    ...frame.rows.map((row) => drawLabel(row, frame)));
  if (focused) (plot.querySelector('[tabindex="0"]') ?? plot).focus({ preventScroll: true });
}

function drawLabel(row, frame) {
  const beside = frame.left > 0, longest = beside ? 18 : 30;
  const label = svg("text", { class: "label", x: 6, y: beside ? row.middle + (row.series ? -3 : 4) : row.top + 13 }, row.label);
  if (!row.series) return label;
  const subject = row.subject.length > longest ? `${row.subject.slice(0, longest - 1)}…` : row.subject;
  return fill(label, {}, [svg("tspan", beside ? { x: 6, dy: 15 } : { dx: 6 }, subject), svg("title", {}, row.subject)]);
}

function drawAxis(frame, window) {
  return ticksOf(window, Math.max(frame.width / TICK_ROOM, 3)).flatMap(({ time, label }) => {
    const x = frame.xOf(time), fits = x + label.length * 7 < frame.width;
    return [svg("line", { class: "grid", x1: x, x2: x, y1: 4, y2: frame.height }), svg("text", { x: x + 4, y: 14 }, fits ? label : "")];
  });
}

function drawCount(row, frame) {
  const [low, high] = extentOf(row.series.flat().map(([, value]) => value));
  const reach = COUNT_HEIGHT / 2 - 10;
  const yOf = (value) => row.middle + reach - (2 * reach * (value - low)) / (high - low || 1);
  const xOf = (time) => Math.round(Math.min(Math.max(frame.xOf(time), -2), frame.width + 2));
  const steps = row.series.map((points) =>
    points.map(([time, value], i) => (i ? `H${xOf(time)}V${yOf(value)}` : `M${xOf(time) - 8} ${yOf(value)}`)).join("") + "h8");
  return [svg("path", { class: "count", d: steps.join("") }), ...[low, high].map((value) => svg("text", { class: "level", x: 2, y: yOf(value) + 4 }, value))];
}

// Links between the same two clusters are drawn once, and the chosen chain on top.
function drawLinks(clusters, lanes, frame, state) {
  const middles = new Map(lanes.map((row) => [row.marks[0].lane, row.middle]));
  const drawnAt = new Map(clusters.flatMap((cluster) => cluster.marks.map((mark) => [mark, cluster.x])));
  const pointOf = (mark) => [drawnAt.get(mark) ?? Math.min(Math.max(frame.xOf(mark.time), -60), frame.width + 60), middles.get(mark.lane)];
  const links = new Map();
  for (const mark of state.marks) {
    if (!mark.cause) continue;
    const [x1, y1] = pointOf(mark.cause), [x2, y2] = pointOf(mark);
    if (Math.max(x1, x2) < 0 || Math.min(x1, x2) > frame.width || (x1 === x2 && y1 === y2)) continue;
    const chosen = mark.chain === state.chosen?.chain, key = `${x1} ${y1} ${x2} ${y2}`;
    if (chosen || !links.has(key)) links.set(key, { ends: [x1, y1, x2, y2], chosen, basis: mark.basis });
  }
  return [...links.values()]
    .sort((a, b) => a.chosen - b.chosen)
    .map(({ ends, chosen, basis }) => svg("path", { class: `link ${basis}${chosen ? " chosen" : ""}`, d: curve(...ends) }));
}

// A curve that stops just short of its target, and bows aside where a
// straight line would run through other marks.
function curve(x1, y1, x2, y2) {
  const crossesMarks = Math.abs(x2 - x1) < MARK_SPACING && (y2 < y1 || y2 - y1 > 1.5 * LANE_HEIGHT);
  const cx = (x1 + x2) / 2 + (crossesMarks ? Math.sign(y2 - y1) * 26 : 0);
  const cy = (y1 + y2) / 2 - (y1 === y2 ? 16 : 0);
  const short = (MARK_RADIUS + 2) / Math.hypot(x2 - cx, y2 - cy);
  return `M${x1} ${y1}Q${cx} ${cy} ${x2 - (x2 - cx) * short} ${y2 - (y2 - cy) * short}`;
}

function drawMark({ x, marks, row }, state) {
  const [first] = marks, several = marks.length > 1;
  const label = `${stampOf(first.time)} ${first.what}${several ? ` (and ${marks.length - 1} more)` : ""}`;
  const node = svg("g", { class: `mark ${row.id}${marks.includes(state.chosen) ? " chosen" : ""}`, role: "button", tabindex: -1, transform: `translate(${x} ${row.middle})` },
    svg("title", {}, label),
    svg("circle", { class: "target", r: 12 }),
    svg("circle", { class: "dot", r: several ? MARK_RADIUS + 3 : MARK_RADIUS }),
    several ? svg("text", { y: 3 }, marks.length > 99 ? "+" : marks.length) : "");
  return Object.assign(node, { marks });
}

// Shows the chosen mark's log lines, then its chain and the marks drawn with it.
function drawEvidence(state, choose) {
  const { chosen, neighbours } = state, panel = document.getElementById("evidence");
  if (!chosen) return panel.replaceChildren();
  const focused = panel.contains(document.activeElement);
  const start = Math.max(chosen.chain.indexOf(chosen) - LISTED_MARKS / 2, 0);
  const others = neighbours.filter((mark) => mark.chain !== chosen.chain);
  const list = (title, marks) => [html("h3", {}, title), html("ol", { class: "chain" }, ...marks.slice(0, LISTED_MARKS).map((mark) => drawStep(mark, mark === chosen, choose)))];
  panel.replaceChildren(
    html("h3", {}, `${stampOf(chosen.time)} ${chosen.what}`),
    ...chosen.evidence.map(({ origin, text }) => html("pre", { class: "quote" }, html("cite", {}, origin), ` ${text}`)),
    ...list(`Its chain in “${state.incidents[chosen.incident].title}”`, chosen.chain.slice(start)),
    ...(others.length ? list(`${others.length} more at this mark`, others) : []));
  if (focused) panel.querySelector("[aria-current]").focus({ preventScroll: true });
}

function drawStep(mark, current, choose) {
  const button = html("button", { type: "button", class: "step", ...(current && { "aria-current": "true" }) },
    html("time", {}, stampOf(mark.time)),
    html("span", {}, `${mark.what} `, html("span", { class: "faint" }, `[${mark.basis}]`)));
  button.addEventListener("click", () => choose(mark));
  return html("li", {}, button);
}

