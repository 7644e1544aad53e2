sections: [fcnn, fcnn]
