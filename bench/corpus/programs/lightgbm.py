"""LightGBM's histograms, while it trains a classifier on 40,000 rows."""
from . import rng

CONDA = "lightgbm=*=cpu* numpy"
STEPS = dict(bins15=15, bins63=63, bins255=255)


def run(step):
    import lightgbm
    rows = rng.normal(size=(40_000, 28))
    labels = rows[:, 0] * rows[:, 1] + rows[:, 2:8].sum(1) > rng.normal(size=len(rows))
    settings = dict(objective="binary", max_bin=STEPS[step], num_leaves=4, device_type="gpu", gpu_platform_id=0,
                    gpu_device_id=0)
    lightgbm.train(settings, lightgbm.Dataset(rows, labels), 1)
