"""Lists of jobs, as people type them and spreadsheets save them."""

import json
from pathlib import Path

import pytest

from giveway import InputError, ListedJob, read_jobs
from giveway.jobs import job_file

SHOP = Path(__file__).with_name("shop.toml")
PLAIN = 'id,time,pick,drop,robot,priority\na,0,shelf,"[3, 0]",,\nb,90.5,,counter,B,2\n'
JOBS = (
    ListedJob(0, (3, 0), "shelf", id="a"),
    ListedJob(90.5, "counter", robot="B", priority=2, id="b"),
)


@pytest.fixture
def read(tmp_path, world):
    def read_text(text):
        (tmp_path / "jobs.csv").write_bytes(text.encode())
        return read_jobs(tmp_path / "jobs.csv", world)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        "Monday's jobs,,,\n,,,\n" + PLAIN.replace("\n", ",,\n") + ",,,\n\n",
        "sep=;\nID;Time (s);Pick;Drop;Robot;Priority\na;0;shelf;3,0;;\nb;90,5;;counter;B;2,0\n",
        "drop\tnote\tpick\ttime\tid\trobot\tpriority\n(3; 0)\tx\tshelf\t0:00:00\ta\n"
        "counter\t\t\t0:01:30.5\tb\tB\t+2\n",
        "id, arrival, from, to, robot, priority\na, 2030-01-31 23:59:00, shelf, 3 0\n"
        "b, 2030-02-01T00:00:30.5, , counter, B, 2\n",
    ],
)
def test_the_forms_of_one_list(read, text):
    assert read(text) == JOBS


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("0", "1,200.0"),
        ("0", "1.200,0"),
        ("0 s", "1 200"),
        ("1/2/2030 11:50 AM", "1/2/2030 12:10 PM"),
        ("31/01/2030 23:50:00", "01/02/2030 00:10:00"),
        ("31.01.2030 08:00", "31.01.2030 08:20"),
        ("2030-01-31T08:00Z", "2030-01-31T09:20+01:00"),
    ],
)
def test_twenty_minutes(read, first, second):
    jobs = read(f"time;drop\n{first};shelf\n{second};shelf\n")
    assert [job.time_s for job in jobs] == [0, 1200]


def test_cells_in_two_columns_and_names_from_rows(read):
    assert read("drop x,drop y\n\n3,0\n") == (ListedJob(0, (3, 0), id="row-3"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("time,drop\n", "lists no job"),
        ("time,drop\n0,3,0\n", "row 2: it has 3 fields.*Put quotes"),
        ("time,drop\n0,shelf\n5,shelff\n", "row 3: .*Did you mean shelf"),
        ("time,drop\n0,3.0\n", "row 2: drop '3.0' is neither"),
        ("time,drop\n0,\n", "row 2: drop is empty"),
        ("time,drop\n,shelf\n", "row 2: the time '' is not valid"),
        ("time,drop\n-1,shelf\n", "the time '-1' is not valid"),
        ("time,drop\n1e99,shelf\n", "over a year"),
        ("time,drop\n8:30,shelf\n", "two ways"),
        ('time,drop\n"1,200",shelf\n', "two ways"),
        ("time,drop\n0,shelf\n2030-01-31 08:00,shelf\n", "row 3: .*same kind"),
        ("time;drop\n1.200;shelf\n", "two ways"),
        ("time,drop\n1/2/2030 8:00,shelf\n1/3/2030 8:00,shelf\n", "the day comes first"),
        ("time,drop\n47514.333,shelf\n", "numbers for dates"),
        ("tme,drop\n0,shelf\n", "row 1: the column 'tme'.*Did you mean time"),
        ("time (min),drop\n0,shelf\n", "Times are in seconds"),
        ("drop,to\nshelf,shelf\n", "two columns mean drop"),
        ("drop_x\n1\n", "both drop_x and drop_y"),
        ("drop,priority\nshelf,101\n", "row 2: the priority 101 is not valid"),
        ("drop,priority\nshelf,high\n", "row 2: priority 'high'"),
        ("drop,id\nshelf,a\nshelf,a\n", "row 3: the id 'a' is used twice"),
        ("drop\n" + "shelf\n" * 11, "more than 10 jobs"),
    ],
)
def test_errors_name_the_row_and_the_remedy(read, monkeypatch, text, message):
    monkeypatch.setattr(job_file, "MAX_JOBS", 10)
    with pytest.raises(InputError, match=message) as caught:
        read(text)
    assert caught.value.remedy


def test_run_and_compare_take_a_list(giveway, tmp_path, monkeypatch):
    monkeypatch.setattr("giveway.sweeps.result_cache.cache_folder", lambda _: tmp_path)
    (path := tmp_path / "jobs.csv").write_text(PLAIN, encoding="utf-8")
    waits = []
    for chassis in [], ["--chassis", "alvik"]:
        code, output, _ = giveway("run", SHOP, "--jobs", path, "--json", *chassis)
        summary = json.loads(output)
        assert (code, summary["jobs_done"]) == (0, 2)
        waits.append(summary["mean_wait_seconds"])
        code, table, _ = giveway("compare", SHOP, "--jobs", path, "--seeds", 1, *chassis)
        assert code == 0
        assert f" {waits[-1]:.1f} " in table
    assert waits[0] < waits[1]
    assert "jobs an hour" in giveway("run", SHOP, "--jobs", path)[1]
