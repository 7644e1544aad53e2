# Simulated: the pupil grows by 0.1 mm under an easy load and by 0.3 mm under a hard one, alike in both groups.
layout: table
files: samples.csv
time_unit: ms
pupil: {measure: diameter, unit: mm, signed: false}
missing: [9999]
clock: trial
timestamps: exact
tracker: A simulator
columns: {observer: who, trial: trial, label: load, time: t, left: pupil, message: message, variables: [load, group]}
epochs:
  onset: cue
  window_ms: [-200, 1000]
  events: {response: press}
