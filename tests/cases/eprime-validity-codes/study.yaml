layout: table
files: "*.gazedata"
time_unit: ms
columns: {observer: Subject, trial: TrialId, label: Target, time: TETTime, left: DiameterPupilLeftEye, right: DiameterPupilRightEye, left_valid: ValidityLeftEye, right_valid: ValidityRightEye}
valid: ["0", "1"]
