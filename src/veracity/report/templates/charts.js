// Small SVG charts. Users' names only ever become text nodes, never markup.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const MARGIN = { left: 44, right: 16, top: 16, bottom: 18 };

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);

const known = Number.isFinite;
const short = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const whole = (count) => count.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;

/** The least and the greatest of the known values, a little apart even if they are all the same. */
function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    if (!known(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  if (low > high) return [0, 1];
  const room = low === high ? Math.abs(low) / 100 || 1 : 0;
  return [low - room, high + room];
}

/** At most about `count` round numbers between `low` and `high`. */
function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, place) => (first + place) * step);
}

class Chart {
  constructor({ title, x, y, width = 300, height = 150 }) {
    this.foot = height - MARGIN.bottom;
    const right = width - MARGIN.right;
    this.x = (value) => MARGIN.left + ((value - x[0]) / (x[1] - x[0])) * (right - MARGIN.left);
    this.y = (value) => this.foot - ((value - y[0]) / (y[1] - y[0])) * (this.foot - MARGIN.top - 4);
    this.svg = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
    this.svg.append(shape("text", { x: MARGIN.left, y: 11 }, title));
    for (const tick of ticks(x, width / 55)) {
      this.rule(tick, `M${this.x(tick)} ${MARGIN.top}V${this.foot}`);
      this.label(tick, { x: this.x(tick), y: height - 4, "text-anchor": "middle" });
    }
    for (const tick of ticks(y, Math.max(height / 32, 3))) {
      this.rule(tick, `M${MARGIN.left} ${this.y(tick)}H${right}`);
      this.label(tick, { x: MARGIN.left - 4, y: this.y(tick) + 3, "text-anchor": "end" });
    }
  }

  rule(tick, d) {
    this.path(d, { stroke: tick ? "#e8e8e8" : "#999" });
  }

  label(tick, attributes) {
    this.svg.append(shape("text", attributes, tick.toLocaleString("en", { maximumSignificantDigits: 6 })));
  }

  path(d, look) {
    this.svg.append(shape("path", { d, fill: "none", ...look }));
  }

  point(x, y) {
    return `${this.x(x).toFixed(1)} ${this.y(y).toFixed(1)}`;
  }

  /** Broken wherever a value is unknown. */
  line(xs, ys, look) {
    const steps = ys.map((y, at) => (known(y) ? (known(ys[at - 1]) ? "L" : "M") + this.point(xs[at], y) : ""));
    this.path(steps.join(""), { "stroke-width": 1.4, ...look });
  }

  dots(xs, ys, look) {
    const steps = ys.map((y, at) => (known(y) && known(xs[at]) ? `M${this.point(xs[at], y)}h0` : ""));
    this.path(steps.join(""), { "stroke-width": 3, "stroke-linecap": "round", ...look });
  }

  /** Marks along the foot, in the `row`th row of them. */
  rug(xs, look, row = 0) {
    const steps = xs.map((x) => `M${this.x(x).toFixed(1)} ${this.foot + 2 - 4 * row}v-4`);
    this.path(steps.join(""), { "stroke-width": 2, ...look });
  }

  bar(from, to, height, fill) {
    // A single trial is what the reader looks for, so no bar is too low to see.
    const top = Math.min(this.y(height), this.foot - 2);
    this.path(`M${this.x(from)} ${this.foot}V${top}H${this.x(to) - 0.5}V${this.foot}z`, { fill });
  }
}

/** The counts of the known `values`, with those that are `marked` in red. */
function histogram(title, values, marked) {
  const BINS = 40;
  const [low, high] = extent(values);
  const width = (high - low) / BINS;
  const all = new Array(BINS).fill(0);
  const red = new Array(BINS).fill(0);
  for (const value of values.filter(known)) {
    const bin = Math.min(Math.floor((value - low) / width), BINS - 1);
    all[bin] += 1;
    red[bin] += marked(value);
  }
  const chart = new Chart({ title, x: [low, high], y: [0, Math.max(...all, 4)] });
  for (const [counts, colour] of [[all, "#999"], [red, "#c00"]]) {
    counts.forEach((count, bin) => count && chart.bar(low + bin * width, low + (bin + 1) * width, count, colour));
  }
  return chart.svg;
}
