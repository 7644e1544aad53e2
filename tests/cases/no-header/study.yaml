layout: table
files: "{observer}.csv"
header: [time, left, right, trial]
time_unit: ms
columns: {trial: trial, time: time, left: left, right: right}
