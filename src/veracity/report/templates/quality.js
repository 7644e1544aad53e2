// The four sections of quality.html. quality_page.py says what the data hold.
const data = JSON.parse(document.getElementById("data").textContent);
const packedTraces = document.getElementById("traces").textContent;

const EYE_COLOURS = { left: "#0072b2", right: "#d55e00" };
const RED = "#c00";

const trials = data.trials.trial.map((_, row) => {
  return Object.fromEntries(Object.entries(data.trials).map(([name, column]) => [name, column[row]]));
});
const observers = data.observers.map((name, code) => ({ name, code, curves: data.curves[code], trials: [] }));
for (const trial of trials) observers[trial.observer].trials.push(trial);

const isKept = (trial) => data.reasons[trial.reason] === "";
const keptTrials = trials.filter(isKept);
const valuesOf = (some, measure) => some.map((trial) => trial[measure]);
const measured = (measure) => trials.some((trial) => known(trial[measure]));
const lookOf = (condition) => data.looks[condition];

function mean(values) {
  const present = values.filter(known);
  return present.reduce((sum, value) => sum + value, 0) / present.length;
}

/** The largest first, and the unknown last. */
function sortedBy(items, key) {
  const keyed = items.map((item) => ({ item, value: known(key(item)) ? key(item) : -Number.MAX_VALUE }));
  return keyed.sort((one, other) => other.value - one.value).map(({ item }) => item);
}

function offer(select, names, first = []) {
  const options = names.map((name, code) => new Option(name, code));
  select.append(...first.map((name) => new Option(name, name)), ...options);
}

/** Draws the cards of `items` a batch at a time. */
function showCards(section, items, card, batch) {
  const cards = section.querySelector(".cards");
  const more = section.querySelector(".more");
  more.onclick = () => {
    const shown = cards.children.length;
    cards.append(...items.slice(shown, shown + batch).map(card));
    more.textContent = `Show more (${whole(items.length - cards.children.length)} left)`;
    more.hidden = cards.children.length === items.length;
  };
  cards.replaceChildren();
  more.onclick();
}

function formOf(section, redraw) {
  const form = section.querySelector("form");
  form.oninput = redraw;
  form.onsubmit = (event) => event.preventDefault();
  return form.elements;
}

function conditionsChart(title, curves, y = extent(curves.flat())) {
  const chart = new Chart({ title, x: extent(data.curve_ms), y });
  curves.forEach((curve, condition) => chart.line(data.curve_ms, curve, lookOf(condition)));
  return chart.svg;
}

function drawLegend() {
  const entries = data.conditions.map((name, condition) => {
    const line = shape("path", { d: "M0 5H30", "stroke-width": 2.5, ...lookOf(condition) });
    return element("span", {}, shape("svg", {}, line), name);
  });
  document.getElementById("legend").append(...entries);
}

// Observers

const observerSection = document.getElementById("observers");
const observerForm = formOf(observerSection, drawObservers);
const sharedScale = extent(data.curves.flat(2));
const keptShare = (observer, kept = isKept) => observer.trials.filter(kept).length / observer.trials.length;
const OBSERVER_ORDERS = {
  "trials lost": (observer) => -keptShare(observer),
  "samples missing": (observer) => mean(valuesOf(observer.trials, "missing")),
  "mean baseline": (observer) => mean(valuesOf(observer.trials, "baseline")),
  "name": (observer) => -observer.code,
};

function baselinesChart(observer) {
  const places = observer.trials.map((_, at) => at + 1);
  const baselines = valuesOf(observer.trials, "baseline");
  const title = `Baseline (${data.unit}) by trial`;
  const chart = new Chart({ title, x: [0.5, places.length + 0.5], y: extent(baselines), height: 90 });
  data.conditions.forEach((_, condition) => {
    const own = baselines.map((value, at) => (observer.trials[at].condition === condition ? value : null));
    chart.dots(places, own, { stroke: lookOf(condition).stroke });
  });
  chart.rug(places.filter((place) => !isKept(observer.trials[place - 1])), { stroke: RED });
  return chart.svg;
}

function observerCard(observer) {
  const name = element("button", { type: "button" }, observer.name);
  name.onclick = () => showTrialsOf(observer);
  const kept = observer.trials.filter(isKept).length;
  const missing = mean(valuesOf(observer.trials, "missing"));
  const counts = ` kept ${whole(kept)} of ${whole(observer.trials.length)}`;
  const losses = data.reasons.map((reason, code) => {
    const count = observer.trials.filter((trial) => trial.reason === code).length;
    return reason && count ? `${reason}: ${whole(count)}` : "";
  });
  const scale = observerForm.shared.checked ? sharedScale : undefined;
  return element(
    "figure",
    { class: kept ? "" : "dropped" },
    element("figcaption", {}, name, counts, known(missing) ? `; ${percent(missing)} missing` : ""),
    conditionsChart(`Change (${data.unit}) by ms from the onset`, observer.curves, scale),
    baselinesChart(observer),
    element("div", { class: "reason" }, losses.filter(Boolean).join("; ")),
  );
}

function drawObservers() {
  showCards(observerSection, sortedBy(observers, OBSERVER_ORDERS[observerForm.sort.value]), observerCard, 48);
}

// Gaze

function drawGaze() {
  const places = new Chart({
    title: "Each trial's mean position: y by x",
    x: extent(valuesOf(keptTrials, "x")),
    y: extent(valuesOf(keptTrials, "y")),
  });
  data.conditions.forEach((_, condition) => {
    const own = keptTrials.filter((trial) => trial.condition === condition);
    places.dots(valuesOf(own, "x"), valuesOf(own, "y"), { stroke: lookOf(condition).stroke, opacity: 0.5 });
  });
  const courses = Object.entries(data.gaze).map(([axis, curves]) => {
    return conditionsChart(`Mean ${axis} by ms from the onset`, curves);
  });
  const cards = [...courses, places.svg].map((chart) => element("figure", {}, chart));
  document.querySelector("#gaze .cards").append(...cards);
}

// Rules

const ruleSection = document.getElementById("rules");
const ruleForm = formOf(ruleSection, tryRules);
const RULE_TITLES = {
  missing: "Trials by the share of samples missing",
  baseline_z: "Trials by the baseline's z among the observer's",
  gaze_distance: "Trials by the gaze's distance from its start",
  kept: "Observers by the share of trials kept",
};
const trialRules = Object.keys(RULE_TITLES).filter(measured);
const limitOf = (measure) => ruleForm[measure].valueAsNumber;
let removed = new Set();

function ruleCard(measure) {
  const limit = element("input", { type: "number", step: "any", name: measure });
  const label = element("label", {}, element("code", {}, measure), measure === "kept" ? " below " : " above ", limit);
  return element("figure", { id: `rule-${measure}` }, shape("svg"), label);
}

function drawRule(measure, values, marked) {
  const chart = histogram(RULE_TITLES[measure], values, marked);
  document.querySelector(`#rule-${measure} svg`).replaceWith(chart);
}

function drawLosses() {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = data.conditions.map((name, condition) => {
    const own = trials.filter((trial) => trial.condition === condition);
    const kept = own.filter(isKept).length;
    const more = own.filter((trial) => removed.has(trial)).length;
    const counts = [own.length, own.length - kept, more].map(whole);
    return row("td", [name, ...counts, `${whole(kept - more)} (${percent((kept - more) / own.length)})`]);
  });
  const header = row("th", ["Condition", "Trials", "Left out already", "Removed by these limits", "Remaining"]);
  ruleSection.querySelector("table").replaceChildren(header, ...rows);
}

function rulesAsYaml() {
  const written = (measures, sign) => {
    const limited = measures.filter((measure) => known(limitOf(measure)));
    return limited.map((measure) => `${measure}: "${sign}${limitOf(measure)}"`).join(", ");
  };
  const sections = Object.entries({ trials: written(trialRules, ">"), observers: written(["kept"], "<") });
  const lines = sections.filter(([, rules]) => rules).map(([name, rules]) => `  ${name}: {${rules}}`);
  return lines.length ? ["exclude:", ...lines].join("\n") : "";
}

function tryRules() {
  const breaks = (trial, measure) => known(trial[measure]) && trial[measure] > limitOf(measure);
  const survives = (trial) => isKept(trial) && !trialRules.some((measure) => breaks(trial, measure));
  const shares = observers.map((observer) => keptShare(observer, survives));
  const tooFew = (share) => share < limitOf("kept");
  removed = new Set(keptTrials.filter((trial) => !survives(trial) || tooFew(shares[trial.observer])));

  for (const measure of trialRules) {
    drawRule(measure, valuesOf(keptTrials, measure), (value) => value > limitOf(measure));
  }
  drawRule("kept", shares, tooFew);
  drawLosses();
  const lost = data.observers.filter((_, code) => tooFew(shares[code]));
  ruleSection.querySelector(".lost").textContent = lost.length ? `Observers removed: ${lost.join(", ")}` : "";
  ruleSection.querySelector("pre").textContent = rulesAsYaml();
  drawTrials();
}

// Trials

const trialSection = document.getElementById("trials");
const trialForm = formOf(trialSection, drawTrials);
const TRIAL_ORDERS = {
  "how far cleaning moved it": "moved",
  "samples missing": "missing",
  "samples interpolated": "repaired",
  "the baseline's z": "baseline_z",
  "the gaze's distance": "gaze_distance",
};
const STATUSES = {
  "all trials": () => true,
  "kept": isKept,
  "left out": (trial) => !isKept(trial),
  "removed by the limits above": (trial) => removed.has(trial),
};
data.reasons.forEach((reason, code) => {
  if (reason) STATUSES[`left out: ${reason}`] = (trial) => trial.reason === code;
});

/** By eye, its `raw` and `cleaned` samples. Only the trials that are drawn are ever unpacked. */
function tracesOf(trial) {
  const text = packedTraces.slice(trial.slot * data.slot_length, (trial.slot + 1) * data.slot_length);
  const bytes = new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const frames = data.time_ms.length;
  const trace = (place) => data.time_ms.map((_, frame) => {
    const level = bytes.getUint16(2 * (place * frames + frame), true);
    return level ? trial.low + (level - 1) * trial.step : null;
  });
  return data.eyes.map((eye, side) => ({ eye, raw: trace(2 * side), cleaned: trace(2 * side + 1) }));
}

function trialChart(trial, wide) {
  const traces = tracesOf(trial);
  const chart = new Chart({
    title: `Pupil (${data.unit}) by ms from the onset`,
    x: extent(data.time_ms),
    y: extent(traces.flatMap(({ raw, cleaned }) => [...raw, ...cleaned])),
    ...(wide ? { width: 1000, height: 340 } : {}),
  });
  traces.forEach(({ eye, raw, cleaned }, side) => {
    const stroke = EYE_COLOURS[eye];
    chart.rug(data.time_ms.filter((_, frame) => raw[frame] === null), { stroke, opacity: 0.6 }, side);
    chart.dots(data.time_ms, raw, { stroke, opacity: isKept(trial) ? 0.4 : 0.7, class: "raw" });
    chart.line(data.time_ms, cleaned, { stroke, class: "cleaned" });
  });
  chart.svg.onclick = () => chart.svg.replaceWith(trialChart(trial, chart.svg.parentNode.classList.toggle("wide")));
  return chart.svg;
}

function trialCard(trial) {
  const words = {
    moved: (value) => `moved ${data.signed ? short(value) : percent(value)}`,
    missing: (value) => `${percent(value)} missing`,
    repaired: (value) => `${percent(value)} interpolated`,
    baseline_z: (value) => `baseline z ${value.toFixed(1)}`,
    gaze_distance: (value) => `gaze distance ${short(value)}`,
  };
  const measures = Object.keys(words).filter((measure) => known(trial[measure]));
  const name = element("strong", {}, `${data.observers[trial.observer]}, trial ${trial.trial}`);
  return element(
    "figure",
    { class: isKept(trial) ? "" : "dropped" },
    element("figcaption", {}, name, ` (${data.conditions[trial.condition]})`),
    known(trial.slot) ? trialChart(trial, false) : element("p", {}, "This page does not hold its traces."),
    element("div", {}, measures.map((measure) => words[measure](trial[measure])).join("; ")),
    element("div", { class: "reason" }, isKept(trial) ? "" : `Left out: ${data.reasons[trial.reason]}`),
  );
}

function drawTrials() {
  const chosen = (trial, name) => ["all", String(trial[name])].includes(trialForm[name].value);
  const fitting = trials
    .filter(STATUSES[trialForm.status.value])
    .filter((trial) => chosen(trial, "observer") && chosen(trial, "condition"))
    .filter((trial) => trial.trial.includes(trialForm.trial.value));
  const measure = TRIAL_ORDERS[trialForm.sort.value];
  trialForm.count.value = `${whole(fitting.length)} of ${whole(trials.length)}`;
  showCards(trialSection, measure ? sortedBy(fitting, (trial) => trial[measure]) : fitting, trialCard, 24);
}

function showTrialsOf(observer) {
  trialForm.observer.value = observer.code;
  drawTrials();
  trialSection.scrollIntoView();
}

const usableOrders = Object.keys(TRIAL_ORDERS).filter((order) => measured(TRIAL_ORDERS[order]));
offer(observerForm.sort, [], Object.keys(OBSERVER_ORDERS));
offer(trialForm.sort, [], [...usableOrders, "the order of the files"]);
offer(trialForm.status, [], Object.keys(STATUSES));
offer(trialForm.observer, data.observers, ["all"]);
offer(trialForm.condition, data.conditions, ["all"]);
ruleSection.querySelector("form").append(...[...trialRules, "kept"].map(ruleCard));
drawLegend();
drawObservers();
if (data.gaze) drawGaze();
tryRules();
