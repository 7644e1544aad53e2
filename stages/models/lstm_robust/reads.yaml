sections: [lstm, robust]
