"""The paper's Table II in simulation. Unless `--quick`, it redraws the plots in docs/images/."""

from benchmarks.cohort_plots import draw_all
from benchmarks.report import sizes, table
from scarc.cohort.simulation.experiments import SEEDS, Experiments
from scarc.cohort.simulation.layout import summary_sheet


def main() -> None:
    experiments = Experiments(sizes(SEEDS, SEEDS[:2]))
    ablation = experiments.ablate()
    table(*summary_sheet(ablation))
    print("`scarc cohort ablate`, `evolve` and `retrieve --benchmark` print the other tables.\n")
    if sizes(True, False):
        draw_all(experiments, ablation, experiments.evolve())


if __name__ == "__main__":
    main()
