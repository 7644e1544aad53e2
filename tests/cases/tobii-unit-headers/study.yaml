layout: table
files: "*.tsv"
time_unit: us
columns: {observer: Participant name, trial: Presented Stimulus name, stimulus: Presented Stimulus name, time: "Recording timestamp", left: "Pupil diameter left", right: "Pupil diameter right"}
keep: {Presented Stimulus name: ["real*", "acted*"]}
labels: {genuine: "real*", posed: "acted*"}
