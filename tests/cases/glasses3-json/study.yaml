layout: glasses
files: gazedata.gz
