layout: table
files: "{observer} Samples.txt"
time_unit: us
columns: {time: Time, left: L Pupil Diameter, right: R Pupil Diameter}
epochs: {onset: "{stimulus}"}
labels: {genuine: "real*", posed: "acted*"}
