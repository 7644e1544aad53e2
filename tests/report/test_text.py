import codecs
import csv
import html
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from veracity.text import for_spreadsheet, markdown, markdown_table, to_csv


@given(
    st.lists(
        st.sampled_from([*"<>&|*_`[]()!\\~$#=a1é", "<b>", "&amp;", "a b", "a < b", "a > b", "a & b"]),
        min_size=1,
        max_size=9,
    ).map("".join)
)
def test_a_name_in_a_markdown_table_is_shown_as_it_is(name):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown_table(["a", "b"], [[markdown(name), "z"]]))
    assert f"<td>{html.escape(name, False)}</td>\n<td>z</td>" in page


def test_signs_between_spaces_stay_legible_in_the_source():
    assert markdown("p < 0.05 & n > 3, a <b> c &amp; d") == "p < 0.05 & n > 3, a &lt;b&gt; c &amp;amp; d"
    assert markdown("> quoted") == "&gt; quoted"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-A1", "@SUM(A1)", " =1", "\t1"])
def test_a_name_is_no_formula_in_a_csv_and_numbers_stay_numbers(name):
    assert list(csv.reader(io.StringIO(to_csv(pd.DataFrame({name: [name], "n": [-1.5]}))))) == [
        [f"'{name}", "n"],
        [f"'{name}", "-1.5"],
    ]


@given(st.lists(st.text('ab7.,"\n 王', min_size=1), min_size=1, max_size=4), st.floats(-1e9, 1e9))
def test_a_table_for_a_spreadsheet_reads_back_with_its_text_as_text_and_every_digit(names, number):
    content = for_spreadsheet(pd.DataFrame({"name": names, "size": number}))
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
    assert list(rows) == [["name", "size"], *([name, number] for name in names)]
    assert content.startswith(codecs.BOM_UTF8) == ("王" in "".join(names))


def test_flags_are_spelled_as_r_and_pandas_both_read_them():
    content = for_spreadsheet(pd.DataFrame({"kept": [True, False]}))
    assert content.split() == [b'"kept"', b'"TRUE"', b'"FALSE"']
    assert pd.read_csv(io.BytesIO(content)).kept.tolist() == [True, False]


def test_a_negative_level_is_no_formula():
    assert for_spreadsheet(pd.DataFrame({"lag": ["-45", "-4+5"]})) == b'"lag"\n"-45"\n"\'-4+5"\n'
