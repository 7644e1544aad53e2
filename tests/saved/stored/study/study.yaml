layout: table
files: samples.csv
time_unit: ms
columns: {observer: observer, trial: video, stimulus: video, time: ms, left: left, right: right}
labels: {genuine: "T*", posed: "F*"}
