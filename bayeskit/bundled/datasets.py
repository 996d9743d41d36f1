"""The data of the worked examples."""

from typing import Any

import numpy as np

# Only the number (14) and mean (6.157 minutes) of the times between birds taking off are known.
# These copies of the mean are a stand-in with the same likelihood, not observations.
WAITING_TIMES = [6.157] * 14

# Rubin (1981), Journal of Educational Statistics 6(4): effects of coaching on SAT scores.
SCHOOLS = {
    "n": 8,
    "y": [28, 8, -3, 7, -1, 1, 18, 12],
    "sigma": [15, 10, 16, 11, 9, 11, 10, 18],
}

# Gelfand, Hills, Racine-Poon and Smith (1990), JASA 85(412): the weights of 30 young rats.
RAT_DAYS = [8, 15, 22, 29, 36]
RAT_WEIGHTS = [
    [151, 199, 246, 283, 320], [145, 199, 249, 293, 354], [147, 214, 263, 312, 328],
    [155, 200, 237, 272, 297], [135, 188, 230, 280, 323], [159, 210, 252, 298, 331],
    [141, 189, 231, 275, 305], [159, 201, 248, 297, 338], [177, 236, 285, 350, 376],
    [134, 182, 220, 260, 296], [160, 208, 261, 313, 352], [143, 188, 220, 273, 314],
    [154, 200, 244, 289, 325], [171, 221, 270, 326, 358], [163, 216, 242, 281, 312],
    [160, 207, 248, 288, 324], [142, 187, 234, 280, 316], [156, 203, 243, 283, 317],
    [157, 212, 259, 307, 336], [152, 203, 246, 286, 321], [154, 205, 253, 298, 334],
    [139, 190, 225, 267, 302], [146, 191, 229, 272, 302], [157, 211, 250, 285, 323],
    [132, 185, 237, 286, 331], [160, 207, 257, 303, 345], [169, 216, 261, 295, 333],
    [157, 205, 248, 289, 316], [137, 180, 219, 258, 291], [153, 200, 244, 286, 324],
]  # fmt: skip

# Simulated as (X1, X2, y), with y = 1 + 2 X1 - 1.5 X2 + normal(0, 2.5).
REGRESSION_ROWS = [
    [0.35, 2.29, -1.6], [0.82, -0.7, 4.37], [0.33, -0.21, -0.48], [-1.3, 1.39, -6.45],
    [0.91, 1.1, 1.67], [0.45, 0.89, -0.6], [-0.54, -0.78, 1.68], [0.58, -1.36, 6.1],
    [0.36, 0.35, -2.93], [0.29, 0.25, 1.84], [0.03, -1.21, 5.94], [0.55, -0.41, 1.97],
    [-0.74, -0.44, -1.85], [-0.16, -1.02, 4.09], [-0.48, -0.34, 1.18], [0.6, 0.4, 3.84],
    [0.04, 0.06, 0.13], [-0.29, -0.65, -2.31], [-0.78, 0.2, -1.14], [-0.26, 0.76, -1.77],
    [0.01, 0.33, 2.46], [-0.28, -0.96, 2.36], [1.29, 1.38, -2.57], [1.01, 0.0, 0.03],
    [-2.71, -0.48, -1.49], [-1.89, -2.02, 1.95], [-0.17, 0.83, -2.19], [-0.42, -0.23, 0.5],
    [0.21, -1.14, 4.24], [0.22, -0.2, 2.91],
]  # fmt: skip

# Simulated at x = 0, ..., 9 as 0.15 x + 2 + normal(0, 1.5).
LINE_Y = [3.31, 2.53, 2.16, 2.06, 4.18, -0.63, 2.69, 3.1, 1.06, 3.85]


def simulated_speakers() -> dict[str, Any]:
    """Simulated counts of a dialect form: `k` of `n` tokens for each of 33 speakers."""
    random = np.random.RandomState(1)  # the one generator whose stream NumPy keeps fixed
    tokens = random.randint(4, 245, 33)
    return {"J": 33, "k": random.binomial(tokens, random.beta(0.7, 3.4, 33)), "n": tokens}


def simulated_vowels() -> dict[str, Any]:
    """Simulated vowel durations in milliseconds, `y`, of five speakers."""
    random = np.random.RandomState(2)
    speaker = np.repeat(np.arange(5), [160, 150, 165, 156, 175])
    durations = random.normal(random.normal(87, 8, 5)[speaker], 23).round(1)
    return {"y": durations, "group": [f"simulated{code + 1}" for code in speaker]}
