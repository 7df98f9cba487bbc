"""OpenMM's molecular dynamics, on the protein that it ships: villin, in water and without."""
from pathlib import Path

DEBIAN = "python3-simtk libopenmm-plugins"
STEPS = ("pme", "cutoff", "implicit", "double")


def run(step):
    import openmm
    from openmm import app
    protein = app.PDBFile(str(Path(app.__file__).with_name("data") / "test.pdb"))
    model = app.Modeller(protein.topology, protein.positions)
    if step == "implicit":
        model.delete([residue for residue in model.topology.residues() if residue.name in ("HOH", "Cl", "CL")])
        system = app.ForceField("amber99sb.xml", "amber99_obc.xml").createSystem(model.topology, constraints=app.HBonds)
    else:
        system = app.ForceField("amber14-all.xml", "amber14/tip3p.xml").createSystem(
            model.topology, app.CutoffPeriodic if step == "cutoff" else app.PME, constraints=app.HBonds)
    simulation = app.Simulation(model.topology, system, openmm.LangevinMiddleIntegrator(300, 1, 0.002),
                                openmm.Platform.getPlatformByName("OpenCL"),
                                dict(Precision="double" if step == "double" else "single", UseCpuPme="false"))
    simulation.context.setPositions(model.positions)
    simulation.context.setVelocitiesToTemperature(300, 1)
    simulation.step(2)
    simulation.context.getState(getEnergy=True)
