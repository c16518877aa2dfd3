"""A plot sets the trials that deviate apart from the rest."""

from host.synthetic import EXACT, Log, erratum
from reports.guests import judged

from pmuvet.report.page.plots import plots


def drawn(log):
    (check,) = judged(log).checks
    return {each.title: {layer.name: layer.points for layer in each.layers} for each in plots(check)}


def test_a_wrong_count_is_plotted_on_its_counter_and_a_right_one_has_no_plot():
    def log(tries):
        return Log().check("c").group("counts=loads", trials=2).count(*EXACT).count(*tries, counter=3)

    assert drawn(log(EXACT)) == {}
    assert drawn(log([(9990, 0)] * 5)) == {
        "Observed minus expected loads in each trial, by counter": {
            "as expected": [(0, 0)],
            "deviating": [(1, -10)],
        }
    }


def test_a_lost_interrupt_is_plotted_at_its_period_in_place_of_the_skid():
    log = Log().check("c").group("measure=overflow counter=0", trials=2)
    log.trial("0*9", "period=64 exp=1 at=65*9").trial("0/1*9", "period=256 exp=1")
    assert list(drawn(log).values()) == [{"as expected": [(6, 0)], "deviating": [(8, -1)]}]


def test_a_script_has_no_size_so_its_share_of_tries_is_plotted():
    log = Log().check("c").group("measure=script", notes='says="expect x"', trials=2)
    log.trial("0*8", "counter=0").trial("1/0/0*15,0*5", "counter=1")
    assert list(drawn(log).values()) == [{"as expected": [(0, 0)], "deviating": [(1, 75)]}]


def test_an_erratum_at_one_period_is_plotted_by_role():
    (layers,) = drawn(erratum(Log(), trigger="7*30")).values()
    assert layers == {"trigger": [(0, 7)], "control": [(1, 0)], "workaround": [(2, 0)]}
