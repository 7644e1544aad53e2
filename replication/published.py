"""The figures that the two papers print. Accuracies are fractions; a second number is the printed deviation."""

# Yu Rong, "Long Short-Term Memory Recurrent Neural Network with Bimodal Distribution Removal for
# Distinguishing Anger Authenticity"
TABLE_1 = (
    (16.2655, 15.7081, 16.0757, 9.4938, 0, 0, 0, 16.2655, 15.9556, 16.5139),
    (16.2655, 15.7081, 16.0757, 16.1137, 16.1516, 16.1895, 16.2275, 16.2655, 15.9556, 16.5139),
)
SHAPES = {
    "15 x 20": (0.8812, 0.0250),
    "20 x 25": (0.9288, 0.0156),
    "20 x 32": (0.9310, 0.0172),
    "25 x 25": (0.9360, 0.0205),
    "25 x 32": (0.9436, 0.0142),
    "30 x 32": (0.9387, 0.0105),
}
ALPHAS = {
    "0.6": (0.8649, 0.0279),
    "0.7": (0.8874, 0.0303),
    "0.8": (0.9022, 0.0335),
    "0.9": (0.8911, 0.0286),
    "1": (0.8854, 0.0342),
}
LSTM = (0.9487, 0.0166)
BDR = ALPHAS["0.8"]
BDR_COST = 0.04
MINMAX_GAIN = (0.06, 0.08)
BDR_STARTS = (8, 12)
BDR_HALTS = (80, 150)
VERBAL, MISAKA, DATASET_PAPER = 0.60, 0.889, 0.95  # others' results, which Rong quotes

# Ruiqiao Jiang, "Genuine/Posed Anger Detection by LSTM with Model Compression"
FCNN, DEEP_LSTM = 0.975, 0.987
FCNN_BALANCE, FCNN_BALANCE_COST = 10, 0.0182
DEEP_BALANCE, DEEP_BALANCE_COST = 56, 0.0
EYE_ROWS = 780
SHORTEST, LONGEST = 61, 186
