layout: table
files: "{observer}_all_gaze.csv"
time_unit: s
labels: {genuine: "real*", posed: "acted*"}
columns: {trial: MEDIA_NAME, time: TIME, left: LPMM, right: RPMM, left_valid: LPMMV, right_valid: RPMMV}
