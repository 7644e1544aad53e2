sections: [matched_filter, matched_filter]
