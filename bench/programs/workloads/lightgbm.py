"""Training of a regression model in LightGBM. Its CPU code gives the right losses."""

import lightgbm
import numpy as np

from ..workload import Arrays, Setting, Workload, random_numbers

FEATURES, TREES = 32, 3


class Training(Workload):
    steps = 10
    tolerance = 1e-3  # Sums in single precision may choose another of two nearly equal splits.

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        random = random_numbers()
        features = random.standard_normal((setting.size(50_000, 1_000_000), FEATURES), "f")
        labels = np.sin(features) @ random.standard_normal(FEATURES) + features[:, 0] * features[:, 1]
        lightgbm.Dataset(features, labels, params={"max_bin": 63}).save_binary(setting.inputs / "data.bin")
        return cls(setting).compute()

    def __init__(self, setting: Setting) -> None:
        self.messages: list[str] = []
        lightgbm.register_logger(self)
        self.parameters = {"objective": "regression", "max_bin": 63, "num_leaves": 31, "seed": 1}
        if setting.uses_opencl:
            self.parameters |= {"device_type": "gpu", "gpu_platform_id": 0, "gpu_device_id": 0}
        self.data = lightgbm.Dataset(setting.inputs / "data.bin", params=self.parameters)

    def info(self, message: str) -> None:
        self.messages.append(message)

    warning = info

    def compute(self) -> Arrays:
        self.booster = lightgbm.Booster(self.parameters, self.data)
        losses = []
        for _ in range(TREES):
            self.step()
            losses.append(self.booster.eval_train()[0][2])
        return {"losses": np.array(losses)}

    def step(self) -> None:
        self.booster.update()

    def ran_on(self, device_name: str) -> bool:
        log = "\n".join(self.messages)
        return f"Using GPU Device: {device_name}" in log and f"{FEATURES} dense feature groups" in log
