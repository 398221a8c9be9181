"""Dynamics of the molecules that come with OpenMM. Its Reference platform gives the right values."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import openmm
from openmm import app, unit

from ..workload import Arrays, Setting, Workload

TIME_STEP_PICOSECONDS = 0.0005


def villin_in_water() -> Any:
    pdb = app.PDBFile(str(Path(app.__file__).parent / "data/test.pdb"))
    return app.Modeller(pdb.topology, pdb.positions)


class Dynamics(Workload):
    steps = 5
    tolerance = 2e-3
    time_steps: tuple[int, int]  # In one step of the benchmark, on a CPU and on a GPU.

    @staticmethod
    @abstractmethod
    def build(setting: Setting) -> tuple[Any, Any]:
        """Returns the system and its positions."""

    @classmethod
    def prepare(cls, setting: Setting) -> Arrays:
        system, positions = cls.build(setting)
        (setting.inputs / "system.xml").write_text(openmm.XmlSerializer.serialize(system))
        setting.save("start", {"positions": np.array(positions.value_in_unit(unit.nanometer))})
        return cls(setting, "Reference").compute()

    def __init__(self, setting: Setting, platform_name: str | None = None) -> None:
        system = openmm.XmlSerializer.deserialize((setting.inputs / "system.xml").read_text())
        platform = openmm.Platform.getPlatformByName(
            platform_name or ("OpenCL" if setting.uses_opencl else "CPU")
        )
        properties = {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"} if setting.uses_opencl else {}
        self.positions = setting.load("start")["positions"]
        self.count = setting.size(*self.time_steps)
        self.integrator = openmm.VerletIntegrator(TIME_STEP_PICOSECONDS)
        self.context = openmm.Context(system, self.integrator, platform, properties)

    def compute(self) -> Arrays:
        """Takes one time step from rest. The velocities depend on every force and on the integrator."""
        self.context.setPositions(self.positions)
        self.context.setVelocities(np.zeros_like(self.positions))
        self.integrator.step(1)
        velocities = self.context.getState(velocities=True).getVelocities(asNumpy=True)
        return {"velocities": velocities.value_in_unit(unit.nanometer / unit.picosecond)}

    def step(self) -> None:
        self.integrator.step(self.count)
        positions = self.context.getState(positions=True).getPositions(asNumpy=True)
        if not np.isfinite(positions.value_in_unit(unit.nanometer)).all():
            raise RuntimeError("a position is not finite")

    def ran_on(self, device_name: str) -> bool:
        return device_name in self.context.getPlatform().getPropertyValue(self.context, "DeviceName")


class ParticleMeshEwald(Dynamics):
    time_steps = (2, 500)

    @staticmethod
    def build(setting: Setting) -> tuple[Any, Any]:
        model = villin_in_water()
        field = app.ForceField("amber14-all.xml", "amber14/tip3p.xml")
        system = field.createSystem(model.topology, app.PME, 0.9 * unit.nanometer, app.HBonds)
        return system, model.positions


class ImplicitSolvent(Dynamics):
    time_steps = (10, 500)

    @staticmethod
    def build(setting: Setting) -> tuple[Any, Any]:
        model = villin_in_water()
        model.delete([residue for residue in model.topology.residues() if residue.name in ("HOH", "Cl")])
        field = app.ForceField("amber99sb.xml", "amber99_obc.xml")
        return field.createSystem(model.topology, constraints=app.HBonds), model.positions


class Amoeba(Dynamics):
    time_steps = (2, 50)

    @staticmethod
    def build(setting: Setting) -> tuple[Any, Any]:
        side = setting.size(16, 20) / 10  # Nanometres. The Reference platform takes minutes for a larger box.
        model = app.Modeller(app.Topology(), [])
        model.addSolvent(app.ForceField("tip3p.xml"), boxSize=openmm.Vec3(side, side, side))
        field = app.ForceField("amoeba2018.xml")
        system = field.createSystem(
            model.topology, app.PME, 0.7 * unit.nanometer, rigidWater=False, vdwCutoff=0.75
        )
        return system, model.positions
