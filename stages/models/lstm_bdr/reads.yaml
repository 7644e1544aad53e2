sections: [lstm, bdr]
