import numpy as np
import pandas as pd
import polars as pl
import pytest

from lindisc.data.coding import Coding
from lindisc.data.spelling import natural_order
from lindisc.errors import InputError

CODING = Coding(("x", "site", "dose"), (("site", ("café", "z")), ("dose", ("01", "02"))), "kind")

pytestmark = pytest.mark.filterwarnings("error")
frames = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])


@frames
def test_a_frame_is_coded_by_name_whatever_its_order_and_types(make):
    columns = {"dose": [2, 1, 1], "other": list("abc"), "site": [" z", "cafe\u0301", None]}
    coded = CODING.encode(make(columns | {"x ": [1.5, None, 3.0]}))
    np.testing.assert_array_equal(coded, [[1.5, 1, 1], [np.nan, 0, 0], [3, np.nan, 0]])


@frames
def test_an_unseen_category_or_an_absent_column_is_named(make):
    with pytest.raises(InputError, match=r"row 1, column 'site'.*'moon'"):
        CODING.encode(make({"x": [1, 2], "site": ["z", "moon"], "dose": [1, 2]}))
    with pytest.raises(InputError, match="'dose'"):
        CODING.encode(make({"x": [1], "site": ["z"]}))


def test_natural_order_reads_numbers_as_numbers():
    labels = ["-2", "-1", "+1", "2", "10", "a2", "A10", "b"]
    shuffled = sorted(labels)
    assert [shuffled[at] for at in natural_order(shuffled)] == labels
