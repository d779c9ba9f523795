// Where things go on the timeline. Nothing here touches the document.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const TICK_STEPS = [
  ...[1, 2, 5, 15, 30].flatMap((n) => [n * SECOND, n * MINUTE]),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14, 30, 90, 365, 3650].map((n) => n * DAY),
].sort((a, b) => a - b);
const SHORTEST_SPAN = 2 * SECOND;
const COUNT_ROWS = 6;
// Marks of one lane that are closer than this many pixels are drawn as one,
// so the drawing is bounded by the screen and not by the data.
const MARK_SPACING = 18;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Puts the marks of all incidents in one list, in order of time.
function flatten({ lanes, incidents }) {
  const marks = incidents.flatMap(({ marks }, incident) => marks.map((mark) => ({ ...mark, incident })));
  return { lanes, incidents: incidents.map(({ track }) => track), marks: marks.sort((a, b) => a.time - b.time) };
}

// Gives each mark its chain, and the mark before it there, which caused it.
function linkMarks(marks) {
  for (const chain of groupBy(marks, (mark) => `${mark.incident} ${mark.episode}`).values()) {
    chain.sort((a, b) => a.step - b.step);
    chain.forEach((mark, i) => Object.assign(mark, { chain, cause: chain[i - 1] }));
  }
}

// The rows to draw: counts over time, then the lanes that have marks.
function rowsOf(incidents, marks, lanes) {
  const counted = incidents.filter((incident) => incident.points.length > 1);
  const counts = [...groupBy(counted, (incident) => `${incident.counts} ${incident.cluster} ${incident.subject}`).values()]
    .slice(0, COUNT_ROWS)
    .map((group) => ({ label: `Count of ${group[0].counts}`, subject: group[0].subject, series: group.map((incident) => incident.points) }));
  const marked = [...groupBy(marks, (mark) => mark.lane)]
    .sort(([a], [b]) => a - b)
    .map(([lane, marks]) => ({ ...lanes[lane], marks }));
  return [...counts, ...marked];
}

function extentOf(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

// A window that shows all the times, with a margin.
function windowAround(times) {
  const [from, to] = extentOf(times);
  const margin = Math.max((to - from) * 0.05, SHORTEST_SPAN);
  return { from: from - margin, to: to + margin };
}

function clustersOf(marks, xOf, width) {
  const clusters = [];
  for (const mark of marks) {
    const x = xOf(mark.time);
    if (x < 0 || x > width) continue;
    const last = clusters.at(-1);
    if (last && x - last.x < MARK_SPACING) last.marks.push(mark);
    else clusters.push({ x, marks: [mark] });
  }
  return clusters;
}

function ticksOf({ from, to }, count) {
  const step = TICK_STEPS.find((step) => (to - from) / step <= count) ?? TICK_STEPS.at(-1);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    const newDay = ticks.length === 0 || dayOf(time) !== dayOf(time - step);
    const clock = step >= DAY ? "" : clockOf(time).slice(0, step < MINUTE ? 8 : 5);
    ticks.push({ time, label: `${newDay ? dayOf(time) : ""} ${clock}`.trim() });
  }
  return ticks;
}

const dayFormat = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const dayOf = (time) => dayFormat.format(time);
const clockOf = (time) => new Date(time).toISOString().slice(11, 19);
const stampOf = (time) => `${dayOf(time)} ${clockOf(time)}`;

