"""The four-population out-of-Africa model of Jouganous et al. (2017), Genetics 206:1549, table 4.

Values are those catalogued by stdpopsim as OutOfAfrica_4J17. The model was fitted to the YRI, CEU,
CHB and JPT samples of the 1000 Genomes Project; its populations are here AFR, EUR, EAS1 and EAS2.
"""

import math

import msprime

MUTATION_RATE = 1.44e-8
_YEARS_PER_GENERATION = 29


def out_of_africa() -> msprime.Demography:
    """Sizes are diploid; times are generations ago; growth and migration are per generation."""
    expansion, exodus, eurasian_split, asian_split = (
        years // _YEARS_PER_GENERATION for years in (357_000, 119_000, 46_000, 9_000)
    )
    model = msprime.Demography()
    model.add_population(name="AFR", initial_size=23_721, initially_active=True)
    for name, founders, growth, age in (
        ("EUR", 2_512, 0.0016, eurasian_split),
        ("EAS1", 1_019, 0.0026, eurasian_split),
        ("EAS2", 4_384, 0.0129, asian_split),
    ):
        size_today = founders * math.exp(growth * age)
        model.add_population(name=name, initial_size=size_today, growth_rate=growth, initially_active=True)
    model.add_population(name="Eurasian", initial_size=2_831)

    model.set_symmetric_migration_rate(["AFR", "EUR"], 1.14e-5)
    model.set_symmetric_migration_rate(["AFR", "EAS1"], 0.56e-5)
    model.set_symmetric_migration_rate(["EUR", "EAS1"], 4.75e-5)
    model.set_symmetric_migration_rate(["EAS1", "EAS2"], 3.3e-5)

    model.add_population_split(asian_split, derived=["EAS2"], ancestral="EAS1")
    model.add_population_split(eurasian_split, derived=["EUR", "EAS1"], ancestral="Eurasian")
    model.add_symmetric_migration_rate_change(eurasian_split, ["AFR", "Eurasian"], 16.8e-5)
    model.add_population_split(exodus, derived=["Eurasian"], ancestral="AFR")
    model.add_population_parameters_change(expansion, population="AFR", initial_size=11_293)
    return model
