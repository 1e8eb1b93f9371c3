"""The papers' experiments, behind ``tugofwar experiment``. See docs/experiments.md."""

# Each name's module and what it shows. Modules load on use, since some need torch.
CATALOG = {
    "figure1": ("moons.SUPERVISION", "two moons: a linear SVM against the graph"),
    "figure2": ("spikes.SPIKES", "six solutions from two labels in the plane"),
    "figure3": ("moons.LEARNERS", "two moons: five learners"),
    "figure4": ("blocks.BLOCKS", "error on block models as the blocks separate"),
    "figure5": ("images.SAMPLES", "samples of MNIST 4 and 9, and CIFAR-10 deer and dogs"),
    "figure6": ("images.LABEL_RATES", "error on those images against the number of labels"),
    "bounds": ("bounds.BOUNDS", "the theorems' bounds against the actual error"),
}
