"""Filtering and labelling of a picture of round spots in pyclesperanto. SciPy gives the right values."""

import numpy as np
import pyclesperanto as cle

from ..workload import Arrays, Setting, Workload, random_numbers

THRESHOLD = 0.3


class Segmentation(Workload):
    steps = 5
    tolerance = 1e-4

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        from scipy import ndimage  # The timed processes should not pay for importing SciPy.

        side, random = setting.size(512, 2048), random_numbers()
        spots = ndimage.gaussian_filter((random.random((side, side)) < 0.001) * 60.0, 3)
        image = (spots + 0.1 * random.random((side, side))).astype("f")
        setting.save("data", {"image": image})
        cleaned = ndimage.white_tophat(ndimage.median_filter(image, 3, mode="nearest"), 15, mode="nearest")
        labels, _ = ndimage.label(cleaned > THRESHOLD, np.ones((3, 3)))
        areas = np.sort(np.bincount(labels.ravel())[1:])
        return {
            "blurred": ndimage.gaussian_filter(image, 2, mode="nearest"),
            "cleaned": cleaned,
            "areas": areas,
        }

    def __init__(self, setting: Setting) -> None:
        cle.select_device(0, setting.device)
        self.image = cle.push(setting.load("data")["image"])

    def compute(self) -> Arrays:
        blurred = cle.gaussian_blur(self.image, sigma_x=2, sigma_y=2)
        cleaned = cle.top_hat(cle.median(self.image, radius_x=1, radius_y=1), radius_x=7, radius_y=7)
        labels = cle.connected_component_labeling(cle.greater_constant(cleaned, scalar=THRESHOLD))
        areas = np.sort(np.bincount(cle.pull(labels).ravel())[1:])
        return {"blurred": cle.pull(blurred), "cleaned": cle.pull(cleaned), "areas": areas}

    def ran_on(self, device_name: str) -> bool:
        return device_name in self.image.device.name
