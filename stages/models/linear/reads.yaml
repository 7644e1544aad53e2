sections: [linear, linear]
