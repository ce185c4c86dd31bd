"""The two papers' values, as text, exactly as printed."""

# Inan and Askin, "A modelling approach to increase the explained risk in the proportional hazards
# regression".
INAN_ASKIN = "Inan and Askin"

CENSORED_PERCENT = "56.5"

# For each number of clusters: its table, and each model's coefficients with their standard errors
# (β0 to β3, then p), and log-likelihood.
WHAS_TABLES = {3: "Table 3", 5: "Table 4"}
WHAS_FITS = {
    (3, "standard"): (
        "12.962 0.106 -0.103 0.168 1.893",
        "1.532 0.032 0.014 0.296 0.067",
        "-1396.3",
    ),
    (3, "proposed"): (
        "11.676 0.066 -0.082 0.013 1.885",
        "1.453 0.031 0.013 0.292 0.065",
        "-1326.9",
    ),
    (5, "standard"): (
        "12.962 0.105 -0.102 0.168 1.898",
        "1.535 0.032 0.014 0.296 0.067",
        "-1396.3",
    ),
    (5, "proposed"): ("5.400 0.057 -0.014 0.291 1.548", "1.224 0.026 0.010 0.235 0.062", "-1213.2"),
}
WHAS_TEST_R2 = {(3, "standard"): "0.70", (3, "proposed"): "0.84", (5, "proposed"): "0.91"}

# Scenario (also the table's number), training rows, test rows and clusters: mean LR, and mean R²
# of the standard and the proposed model. Our copy of Table 1 lacks its last cell.
SIMULATION = {
    (1, 300, 100, 2): ("33.43", "0.72", "0.75"),
    (1, 300, 100, 3): ("90.71", "0.71", "0.78"),
    (1, 300, 100, 4): ("117.94", "0.70", "0.79"),
    (1, 300, 100, 5): ("144.22", "0.72", "0.81"),
    (1, 500, 250, 4): ("195.85", "0.72", "0.79"),
    (1, 500, 250, 5): ("263.42", "0.73", "0.82"),
    (1, 500, 250, 8): ("322.57", "0.72", "0.83"),
    (1, 500, 250, 10): ("372.77", "0.73", "0.85"),
    (1, 1000, 500, 5): ("539.07", "0.73", "0.82"),
    (1, 1000, 500, 8): ("708.00", "0.73", "0.85"),
    (1, 1000, 500, 10): ("752.12", "0.73", "0.85"),
    (1, 1000, 500, 15): ("820.55", "0.73", None),
    (2, 300, 100, 2): ("26.48", "0.56", "0.58"),
    (2, 300, 100, 3): ("79.82", "0.57", "0.62"),
    (2, 300, 100, 4): ("114.92", "0.58", "0.65"),
    (2, 300, 100, 5): ("128.64", "0.58", "0.65"),
    (2, 500, 250, 4): ("157.06", "0.58", "0.63"),
    (2, 500, 250, 5): ("230.82", "0.57", "0.65"),
    (2, 500, 250, 8): ("298.38", "0.58", "0.68"),
    (2, 500, 250, 10): ("308.34", "0.57", "0.67"),
    (2, 1000, 500, 5): ("513.47", "0.67", "0.80"),
    (2, 1000, 500, 8): ("600.05", "0.66", "0.81"),
    (2, 1000, 500, 10): ("650.88", "0.66", "0.83"),
    (2, 1000, 500, 15): ("711.73", "0.71", "0.88"),
}
SIMULATION_FIGURES = {1: (1, 1000, 500, 15), 2: (2, 500, 250, 10)}

# Noh, Mohamed and Taib, "A detection measure of outliers based on forward search approach for
# Cox-regression model".
NOH_MOHAMED_TAIB = "Noh, Mohamed and Taib"

PATIENTS = "310"

# Table 1: all, uncensored and censored patients' times.
PROSTATE_TIMES = {
    "minimum": ("0", "0", "51"),
    "mean": ("38.88", "26.83", "62.75"),
    "median": ("39.5", "24", "64"),
    "maximum": ("76", "74", "76"),
    "1st quartile": ("18", "11", "57"),
    "3rd quartile": ("59.75", "39", "68"),
    "standard deviation": ("23.20", "18.65", "7.51"),
}
SELECTED_FACTORS = ("sg1", "hx", "sz1", "rx1", "wt1")
GLOBAL_PH_P = "0.870"

# Table 2, by the paper's label: our name for the statistic (None for the variance), and patients.
POSSIBLE_OUTLIERS = {
    "treatment": ("rx1", (155, 451)),
    "weight": ("wt1", (135,)),
    "size": ("sz1", (135,)),
    "Gleason": ("sg1", ()),
    "history": ("hx", (135, 451)),
    "variance": (None, (135,)),
}

# Table 3.
BACKGROUND_COLUMNS = ("time", "status", "rx1", "wt1", "sz1", "sg1", "hx")
BACKGROUNDS = {
    135: (6, 1, 0, 0, 0, 0, 0),
    155: (5, 1, 1, 1, 0, 1, 0),
    451: (4, 1, 1, 1, 0, 0, 0),
}
