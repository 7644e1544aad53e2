sections: [lstm, lstm]
