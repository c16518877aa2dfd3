def test_plain_qemu_gives_no_verdict(boot):
    result = boot("no-pmu", "--only=exact-count")
    assert (result.status, result.verdicts, result.run["source"]) == (3, {}, "simulated")
    assert "no usable PMU" in result.words
