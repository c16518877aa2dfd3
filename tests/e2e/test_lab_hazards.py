"""Verdicts stay the same under what real machines do to a run."""

import pytest
from linux.runner import plan_of
from stick import boot_image

from pmuvet.image.write import write_image


def results(run):
    keys = ("check", "counter", "mode", "sibling", "period", "valid", "expected", "observed", "deviation")
    return [[trial[key] for key in keys] for trial in run.run["trials"] if trial["expected"] is not None]


def test_bios_and_uefi_boots_agree(boot):
    uefi, bios = boot("prescott", "--boot", "uefi"), boot("prescott")
    assert (bios.status, bios.verdicts) == (0, uefi.verdicts)
    assert results(bios) == results(uefi)


@pytest.mark.parametrize("cpu", ["prescott", "core2", "broadwell", "zen2"])
def test_smis_violate_no_rule(boot, cpu):
    disturbed = boot(cpu, "--inject", "smi=5")
    assert (disturbed.status, disturbed.verdicts) == (0, boot(cpu).verdicts)
    assert disturbed.findings == []
    assert b"redone=" in disturbed.log.read_bytes()


@pytest.mark.parametrize(("cpu", "busy"), [("prescott", "3"), ("broadwell", "0,f1,f2"), ("zen4", "0")])
def test_the_firmwares_counters_are_named_and_left_alone(emulator, pmuvet, tmp_path, cpu, busy):
    image = tmp_path / "stick.img"
    write_image(image, plan_of(chip=cpu))
    booted = boot_image(image, cpu, inject=["firmware-counters=1"], boot="bios")
    assert booted.of("core")[0]["busy"] == busy
    assert b"disturbed" not in booted.stderr
    (tmp_path / "log").write_bytes(booted.serial)
    judged = pmuvet("report", tmp_path / "log", output=tmp_path)
    assert judged.findings == [] and judged.verdicts["exact-count"] == "holds"
    assert not {"violated", "contradicted"} & set(judged.verdicts.values())


def test_a_stick_alone_resumes_after_a_reset(emulator, pmuvet, tmp_path):
    image = tmp_path / "stick.img"
    group = "group kernel=ten-thousand counts=instructions event=0x200c0 counter=0..3 -- role=rule"
    write_image(image, f"plan format=1 end=poweroff\ncheck id=a -- kind=rule\n{group}\n")
    for _ in range(2):  # Only a boot that follows an unfinished one marks its trials.
        boot_image(image, "broadwell", inject=["reset=9"])
    boot_image(image, "broadwell")
    judged = pmuvet("report", image, output=tmp_path)
    assert [trial["valid"] for trial in judged.run["trials"]] == [True, False, True, True]
    assert "hung or reset the machine" in judged.words
