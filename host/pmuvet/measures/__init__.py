"""The kinds of measurement. A new one is a file here, and an entry in `MEASURES`."""

from pmuvet.measures.count import Count
from pmuvet.measures.measure import Measure
from pmuvet.measures.overflow import Overflow
from pmuvet.measures.pebs import Pebs
from pmuvet.measures.sample import Sample
from pmuvet.measures.script import Script

MEASURES: dict[str, Measure] = {each.name: each for each in (Count(), Overflow(), Sample(), Pebs(), Script())}
