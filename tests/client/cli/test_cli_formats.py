"""Every format, in and out, by file and by pipe."""

import gzip
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.cli import BAD_INPUT, USAGE, assert_same, read, write

TABLE = pa.table({"key": ["b", "a", "b"], "n": [1.5, None, 3.0]})
CODES = TABLE.set_column(0, "key", [[0, 1, 0]])
TEXT, TEXT_CODES = "key,n\nb,1.5\na,\nb,3\n", "key,n\n0,1.5\n1,\n0,3\n"
TYPED = ["parquet", "arrow", "arrows", "orc"]


@pytest.mark.parametrize("extension", TYPED)
def test_typed_formats(cli, name, extension):
    path = write(f"in.{extension}", TABLE)
    cli("encode", name, path, "-o", f"out.{extension}")
    assert_same(read(f"out.{extension}"), CODES)
    assert cli("encode", name, "-", stdin=path.read_bytes()) == TEXT_CODES
    assert cli("encode", name, "-", stdin=gzip.compress(path.read_bytes())) == TEXT_CODES


@pytest.mark.parametrize("extension", TYPED)
def test_a_file_with_no_rows_keeps_its_columns(cli, name, extension):
    cli("encode", name, write(f"in.{extension}", TABLE[:0]), "-o", f"out.{extension}")
    assert_same(read(f"out.{extension}"), CODES[:0])


@pytest.mark.parametrize("extension", [*TYPED, "csv.gz"])
def test_a_cut_file_is_refused_by_name(cli, name, extension):
    cli("encode", name, write("in.parquet", TABLE), "-o", f"whole.{extension}")
    with open(f"whole.{extension}", "rb") as whole:
        path = write(f"cut.{extension}", whole.read()[:-20])
    assert f"cut.{extension}: " in cli.fails(BAD_INPUT, "decode", name, path, "--column", "key")


def test_offsets_in_an_arrow_file_are_not_trusted(cli, name):
    content = write("in.arrow", {"key": ["abc", "de", "f"]}).read_bytes()
    good, bad = (np.array([0, 3, end, 6], np.int32).tobytes() for end in (5, 2**30))
    assert good in content
    cli.fails(BAD_INPUT, "load", name, write("in.arrow", content.replace(good, bad)))


@pytest.mark.parametrize("extension", ["gz", "zst", "bz2", "lz4"])
def test_compressed_text(cli, name, extension):
    with pa.output_stream(f"in.csv.{extension}") as stream:
        stream.write(TEXT.encode())
    cli("encode", name, f"in.csv.{extension}", "-o", f"out.tsv.{extension}")
    assert pa.input_stream(f"out.tsv.{extension}").read() == TEXT_CODES.replace(",", "\t").encode()


def test_jobs_join_in_a_pipe(cli, name):
    job = ["--column", "key", "--output-format", "parquet"]
    codes = cli.run("encode", name, "-", *job, stdin=TEXT.encode()).stdout
    assert cli("decode", name, "-", stdin=codes) == TEXT
    assert (
        cli("decode", name, "-", stdin=cli.run("encode", name, "-", stdin=b"c\n").stdout) == "c\n"
    )


def test_one_huge_arrow_batch_is_cut_up(cli, name):
    views = pa.array([*map(str, range(699_999)), "too long to be inline"], pa.string_view())
    table = pa.table({"key": np.arange(700_000) % 10, "text": views})
    cli("encode", name, write("in.arrow", table), "-o", "out.arrow")
    assert read("out.arrow")["key"].num_chunks > 1
    assert_same(read("out.arrow"), table)


def test_parquet_keeps_its_codec_unless_told(cli, name):
    path = write("in.parquet", TABLE, compression="zstd")
    for flags, codec in [([], "ZSTD"), (["--compression", "none"], "UNCOMPRESSED")]:
        cli("encode", name, path, "-o", "out.parquet", *flags)
        assert pq.read_metadata("out.parquet").row_group(0).column(0).compression == codec


def test_orc_gets_the_nearest_types_that_it_has(cli, name):
    table = {"key": ["a"], "big": pa.array([2**64 - 1], pa.uint64()), "u": pa.array([255], "u1")}
    cli("encode", name, write("in.arrow", table), "-o", "out.orc")
    assert read("out.orc").to_pylist() == [{"key": 0, "big": 2**64 - 1, "u": 255}]


def test_nested_and_binary_columns_as_text(cli, name):
    table = {"key": ["a"], "list": [["x", None]], "raw": [b"\xff"], "point": [{"x": 1, "y": 2}]}
    assert cli("encode", name, write("in.parquet", table)) == (
        'key,list,raw,point.x,point.y\n0,"[""x"",null]",ff,1,2\n'
    )


def test_a_name_that_gives_no_format_is_refused(cli, name):
    path = write("in.parquet", TABLE)
    assert "--output-format" in cli.fails(USAGE, "encode", name, path, "-o", "out.xlsx")


def test_int96_timestamps_beyond_nanoseconds_pass_through(cli, name):
    table = pa.table({"key": ["a", "b"], "until": [None, datetime(9999, 12, 31, 23, 59, 59)]})
    path = write("in.parquet", table, use_deprecated_int96_timestamps=True, store_schema=False)
    cli("encode", name, path, "-o", "out.parquet")
    assert read("out.parquet")["until"] == table["until"]
