layout: table
files: samples.xls
time_unit: ms
columns: {observer: RECORDING_SESSION_LABEL, trial: TRIAL_INDEX, label: condition, time: TIMESTAMP, left: LEFT_PUPIL_SIZE, right: RIGHT_PUPIL_SIZE, message: SAMPLE_MESSAGE}
epochs: {onset: FIRST_FRAME}
