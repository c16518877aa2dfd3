import math

import pytest

from pmuvet.metrics.expressions import BadFormula, Nodes
from pmuvet.metrics.values import Evaluator

NAMES = {"a": 6, "b": 3, "zero": 0, "cpu@x.y,cmask=1@k": 7, "top-down": 2, "#SMT_on": 1, "PMC0:EDGEDETECT": 5}


def value(formula):
    return Evaluator(1, lambda name: [NAMES.get(name)])(Nodes().parse(formula, {"alias": "a", "n": "20"}))[0]


@pytest.mark.parametrize(
    ("formula", "right"),
    [
        ("a - b - 1", 2),
        ("-a + b * 2 / 4", -4.5),
        ("1.E-01 * 1e2 + .5", 10.5),
        ("min(a, b) + max(a, b) + d_ratio(a, zero) + d_ratio(a, b)", 11),
        ("a % 4", 2),
        ("a if zero else b if #SMT_on else 1", 3),
        ("1 if b > a | a > b & b < a else 0", 1),
        ("(a < b if a > b else a > b) + (a > = 6) + (a <= 5)", 1),
        ("1 ^ a", 0),
        ("a + 1 < b + 5", 1),
        (r"cpu@x.y\,cmask\=1@k * top\-down - PMC0:EDGEDETECT", 9),
        ("alias[0] + n", 26),
        ("b if a else unknown", 3),
        ("unknown + 1", None),
    ],
)
def test_a_formula_has_the_value_that_perf_gives_it(formula, right):
    assert value(formula) == pytest.approx(right)


def test_a_division_by_zero_is_undefined():
    assert math.isnan(value("a / zero"))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("", "it is empty"),
        ("(a + b", "brackets do not pair"),
        ("a +", "is missing"),
        ("a if b", "lacks its `else`"),
        ("min(a)", "wrong arguments"),
        ("sqrt(a)", "sqrt is no function"),
        ("__import__('os')", "has the sign"),
        ("a, b", "out of place"),
        ("a ** b", "is missing"),
        ("(" * 5000 + "a" + ")" * 5000, "too deeply"),
        ("+".join("a" * 5000), "too deeply"),
        ("-" * 5000 + "a", "too deeply"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_formula_is_named_with_its_cause(formula, cause):
    with pytest.raises(BadFormula, match=cause):
        value(formula)
