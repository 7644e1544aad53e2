layout: table
files: "{observer}/*/3d_eye_states.csv"
time_unit: ns
columns: {time: timestamp, left: pupil diameter left, right: pupil diameter right}
events: {file: events.csv, time: timestamp, message: name}
blinks: {file: blinks.csv, start: start timestamp, end: end timestamp}
epochs: {onset: "{stimulus}", window_ms: [0, 1500]}
labels: {genuine: "real*", posed: "acted*"}
