"""The papers' experiments, behind ``tugofwar experiment``. See docs/explanations/experiments.md."""

# Where each experiment is, and what it shows. Modules are loaded on use, since some need torch.
CATALOG = {
    "figure1": ("plane.SUPERVISION", "two moons: a linear SVM against the graph"),
    "figure2": ("plane.SPIKES", "six solutions from two labels in the plane"),
    "figure3": ("plane.LEARNERS", "two moons: five learners"),
    "figure4": ("blocks.BLOCKS", "error on block models as the blocks separate"),
    "figure5": ("images.SAMPLES", "samples of MNIST 4 and 9, and CIFAR-10 deer and dogs"),
    "figure6": ("images.LABEL_RATES", "error on those images against the number of labels"),
    "figure6-loops": ("images.LOOPS", "its MNIST half, with the self-loops of the authors' graph"),
    "bounds": ("bounds.BOUNDS", "the theorems' bounds against the actual error"),
    "igt-accuracy": ("igt_networks.ACCURACY", "IGT and GCN on Cora, CiteSeer and PubMed"),
    "igt-wikics": ("igt_networks.WIKICS", "the same on WikiCS, by its own protocol"),
    "igt-synthetic": ("igt_synthetic.SYNTHETIC", "two communities that differ only in variance"),
    "igt-ablation": ("igt_networks.ABLATION", "scale against order on Cora"),
    "igt-isometries": ("igt_synthetic.ISOMETRIES", "random against learned isometries"),
    "igt-concentration": ("igt_synthetic.CONCENTRATION", "IGT against E-IGT on block models"),
    "igt-timing": ("igt_networks.TIMING", "the time of IGT and of a GCN"),
    "igt-few-labels": (
        "igt_networks.FEW_LABELS",
        "p-Laplace and Poisson learning on IGT features",
    ),
}
