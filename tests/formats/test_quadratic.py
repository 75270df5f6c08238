import pytest
from hypothesis import given
from hypothesis import strategies as st

from populace import InputError, read_problem, solve

TRIANGLE = "3 3 \n1 2 4\n3 2 -1.5\n1 3 2\n"
QBSOLV = "c a note\np qubo 0 3 2 1\n0 0 -1\n2 2 -2\nc couplers\n2 0 -4e0\n"
ORLIB = "2\n1 1\n1 1 5\n2 2\n1 1 1\n1 2 3\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quadratic")

    def read(text, name="input", **options):
        (folder / name).write_bytes(text.encode())
        return read_problem(folder / name, **options)

    return read


@pytest.mark.parametrize(
    ("text", "options", "best"),
    [
        (TRIANGLE, {"kind": "maxcut"}, 6),
        (TRIANGLE, {"name": "a.MC"}, 6),
        (TRIANGLE, {"format": "biqmac"}, -3),
        (TRIANGLE, {"name": "a.sparse", "maximize": True}, 9),
        (QBSOLV, {}, -7),
        (QBSOLV.upper(), {"name": "a.txt", "maximize": True}, 0),
        (ORLIB, {"instance": 1}, 5),
        (ORLIB, {"instance": 2, "kind": "qubo"}, 7),
        (ORLIB, {"instance": 2, "maximize": False}, 0),
    ],
)
@pytest.mark.parametrize(
    "vary",
    [
        str,
        lambda text: "\ufeffMy problem, 2027\r\n\r\n" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" ", ",").rstrip(),
        lambda text: text.replace(" ", "\t"),
    ],
)
def test_each_format_with_its_sense_and_factor(read, text, options, best, vary):
    assert solve(read(vary(text), **options)).value == best


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TRIANGLE, {}, "Gset graph or a Biq Mac QUBO; set the kind"),
        (TRIANGLE, {"name": "a.csv"}, "set the kind"),
        (ORLIB, {}, "2 problems; choose one"),
        (ORLIB, {"instance": 3}, "at most 2"),
        (QBSOLV, {"kind": "maxcut"}, "holds a qubo"),
        (QBSOLV, {"instance": 1}, "only to OR-Library"),
        (TRIANGLE, {"kind": "maxcut", "maximize": False}, "only a QUBO"),
        ("2 1\n1 1 1\n", {"kind": "maxcut"}, "line 2: .* no loops"),
        ("2 1\n0 1 1\n", {"kind": "maxcut"}, "line 2: variable 0 is not from 1 to 2"),
        ("2 2\n1 2 1\n\n2 1 1\n", {"kind": "qubo"}, "line 4: the pair 2 1 was listed before"),
        ("2 2\n1 2 1\n", {"kind": "maxcut"}, "ends after 1 of 2"),
        ("2 0\n1 2 1\n", {"kind": "maxcut"}, "line 2: there are more lines"),
        ("2 1\n1 2\n", {"format": "gset"}, "line 2: expected `i j value`"),
        ("2 1\n1 2 inf\n", {"kind": "maxcut"}, "line 2: 'inf'"),
        ("2 1\n1 2 1,5\n", {"kind": "maxcut"}, "line 2: '1,5'"),
        ("9000000000 0\n", {"kind": "qubo"}, "limits"),
        ("p qubo 0 3\n", {}, "line 1: expected `p qubo"),
    ],
)
def test_errors(read, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


@given(
    st.sampled_from(["2 1\n", "1\n2 1\n", "p qubo 0 2 1 0\n", ""]),
    st.text("012  \n.-c", max_size=12),
    st.sampled_from([None, "qubo", "maxcut"]),
)
def test_any_text_is_a_problem_or_an_error(read, header, text, kind):
    try:
        problem = read(header + text, kind=kind)
    except InputError:
        return
    assert problem.n_variables > 99 or len(solve(problem).x) == problem.n_variables
