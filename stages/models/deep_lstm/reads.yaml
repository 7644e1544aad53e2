sections: [deep_lstm, deep_lstm]
