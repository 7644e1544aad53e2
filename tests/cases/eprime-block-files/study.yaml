layout: table
files: "Task_Block{block}_*.gazedata"
time_unit: ms
columns: {observer: Subject, trial: TrialId, label: Target, time: TETTime, left: DiameterPupilLeftEye, right: DiameterPupilRightEye}
