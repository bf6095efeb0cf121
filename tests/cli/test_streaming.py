"""memory_limit, from a flag or a config, changes no output."""

import re

import numpy as np

FILES = ("labels.npy", "centroids.npy", "model.safetensors")
SHORT = ("-k", 3, "--max-iter", 3, "--output.format", "npy", "--output.report", "false")


def written(run, names=FILES):
    return [(run.folder / name).read_bytes() for name in names]


def rows(count):
    return np.random.default_rng(0).normal(size=(count, 4)).astype(np.float32)


def test_a_streamed_fit_and_prediction_write_the_same_files(cli):
    path = cli.file(rows(200_000), "data.npy")
    config = cli.file("per_device: [{match: auto, memory_limit: 2 MiB}]", "run.yaml")
    whole = cli.fit(path, *SHORT)
    assert "streaming" not in whole.summary
    for words, limit in ((("--memory-limit", "1.5MB"), 1.5e6), (("-c", config), 2**21)):
        for own_memory in "01":
            streamed = cli.fit(path, *SHORT, *words, env={"KMEANS_CL_OWN_MEMORY": own_memory})
            assert 0 < streamed.summary["streaming"]["peak_bytes"] <= limit
            assert written(streamed) == written(whole)
    labelled = cli.predict(whole, path, "--memory-limit", "1.5MB", "--output.format", "npy")
    assert written(labelled, FILES[:1]) == written(whole, FILES[:1])


def test_a_limit_too_small_is_refused_with_one_that_works(cli):
    path = cli.file(rows(200_000), "data.npy")
    needed = re.search(r"but (\d+) bytes", cli.refuse(path, "--memory-limit", "10kB"))[1]
    assert "streamed in chunks" in cli.run("fit", path, "-k", 1, "--memory-limit", needed).out
    assert "512MiB" in cli.refuse(path, "--memory-limit", "lots", status=2)


def test_copies_of_a_large_file_go_to_disk_and_leave_nothing(cli):
    values = rows(1_200_000)
    values[7, 1] = np.nan
    path = cli.file(values.astype(">f4"), "data.npy")
    spill = cli.folder / "spill"
    words = (path, *SHORT, "--refine", "none", "--memory-limit", "8MiB")
    env = {"TMPDIR": str(spill)}
    assert str(spill) in cli.run("fit", *words, env=env, status=1).err
    spill.mkdir()
    assert written(cli.fit(*words, env=env)) == written(cli.fit(*words[:-2]))
    assert not list(spill.iterdir())
