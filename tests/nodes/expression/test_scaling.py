import numpy as np
from numpy.testing import assert_allclose, assert_equal

from cogloom.nodes.expression.conversion import choose_classes
from cogloom.nodes.expression.scaling import detect_scale, log_transform_dataset
from cogloom.nodes.formats.delimited import read_table

from helpers.cohorts import draw_counts
from helpers.data import RecordingReporter, make_dataset, make_rng


def transform_values(values, scale=None, **options):
    data = make_dataset(np.arange(len(values)) % 2, values)
    return log_transform_dataset(data, scale, **options).expression.values


def test_each_scale_is_detected():
    logs = make_rng().normal(7, 2, (1, 2000)) + make_rng(1).normal(0, 0.5, (10, 2000))
    assert detect_scale(logs) == detect_scale(logs - 7) == detect_scale(logs.round()) == "log"
    assert detect_scale(2**logs) == detect_scale(2**logs - 100) == "linear"
    assert detect_scale((2**logs).round()) == "linear"
    assert detect_scale(make_rng().poisson(2 ** (2 * logs - 10)).astype(float)) == "counts"
    assert detect_scale((2**logs * np.arange(1, 11)[:, None]).round()) == "counts"


def test_estimated_counts_are_detected_as_counts():
    counts = draw_counts(make_rng())
    is_ambiguous = np.arange(counts.shape[1]) % 2 == 0
    estimates = counts * np.where(is_ambiguous, make_rng(1).uniform(0.9, 1.1, counts.shape), 1)
    assert detect_scale(estimates.round(3)) == "counts"
    intensities = 2 ** make_rng().normal(5, 2, (10, 2000))
    assert detect_scale(intensities.round(1)) == "linear"
    assert detect_scale((2 * intensities).round() / 2) == "linear"


def test_fpkm_with_few_large_values_is_linear():
    levels = 2 ** make_rng().normal(-3, 3.3, 60_000) * (np.arange(60_000) % 3 > 0)
    fpkm = levels * make_rng(1).lognormal(0, 0.3, (4, 60_000))
    assert (fpkm > 30).mean() < 0.007
    assert detect_scale(fpkm) == "linear"
    ages = make_rng().uniform(40, 80, (4, 12))
    assert detect_scale(np.hstack([np.log2(fpkm + 1), ages])) == "log"


def test_log_intensities_of_mass_spectrometry_are_log():
    assert detect_scale(make_rng().normal(26, 3, (6, 500))) == "log"


def test_ratios_to_a_reference_are_detected_as_linear():
    assert detect_scale(2 ** make_rng().normal(0, 1, (6, 500))) == "linear"


def test_counts_become_log_cpm_and_linear_values_become_log2():
    reporter = RecordingReporter()
    log_cpm = transform_values([[0, 250, 750], [0, 500, 1500]], reporter=reporter)
    assert_allclose(log_cpm, np.log2([[1, 250_001, 750_001]] * 2))
    assert_equal(transform_values([[-5.5, 255], [0, 63]], reporter=reporter), [[0, 8], [0, 6]])
    assert "scale detected: counts" in reporter.notes
    assert "25% were negative" in reporter.notes


def test_scale_parameter_overrides_detection():
    assert transform_values([[0, 255], [0, 63]], "log").max() == 255
    assert_equal(transform_values([[1, 3], [7, 1]], "linear"), [[1, 2], [3, 1]])


def test_scales_of_real_datasets_are_detected(shared):
    log_prefixes, scales = ("ALL_", "GDS2735", "GSE4183", "GSE1145", "GSE19420"), {}
    for path in (shared / "data/expression").glob("*.csv.gz"):
        data = choose_classes(read_table(path.read_bytes(), path.name))
        scales[path.name] = detect_scale(data.expression.values)
    assert len(scales) == 12
    assert scales == {
        name: "log" if name.startswith(log_prefixes) else "counts" if "counts" in name else "linear"
        for name in scales
    }
