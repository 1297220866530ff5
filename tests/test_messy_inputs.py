"""Messy files and resumed streams give the clean result, or a message that names the cause."""

import io
import struct
import zipfile

import pytest
import xlsxwriter

from novikoff.training.online.served import Served

AMOUNTS = [(400 + 137 * n % 1300, "high" if 137 * n % 1300 > 600 else "low") for n in range(60)]


def workbook(rows):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([("amount", "y"), *rows]):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def with_points():
    return workbook([(f"{x:,}".replace(",", ".") if x > 999 else x, y) for x, y in AMOUNTS])


@pytest.mark.parametrize("command", ["train", "online"])
def test_a_workbooks_text_that_fits_both_marks_is_refused(cli, write, command):
    assert cli(command, write(with_points(), "points.xlsx")).refuses("thousands point", "--decimal")


def test_a_workbooks_true_numbers_are_never_in_doubt(cli, write):
    assert cli("train", write(workbook([(x / 1000, y) for x, y in AMOUNTS]), "plain.xlsx")).code == 0


@pytest.mark.parametrize("command", [["train", "--algorithm", "averaged", "--standardize"], ["online"]])
def test_a_model_remembers_the_mark_of_a_workbooks_text(cli, write, command):
    points, plain = write(with_points(), "points.xlsx"), write(workbook(AMOUNTS), "plain.xlsx")
    assert cli(*command, points, "--decimal", ",", "-o", "m.json").code == 0
    labels = cli("predict", "m.json", plain).out.split()
    assert set(labels) == {"high", "low"}
    assert cli("predict", "m.json", points).out.split() == labels
    assert cli("predict", "m.json", write(workbook([(1.625, "low")] * 3), "small.xlsx")).out.split() == ["low"] * 3


def test_a_workbook_whose_parts_lie_before_its_start_is_damaged(cli, write):
    content = bytearray(workbook(AMOUNTS))
    struct.pack_into("<I", content, len(content) - 6, 2**27)
    assert cli("train", write(bytes(content), "bad.xlsx")).refuses("damaged")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_workbook_with_a_wrong_compression_is_damaged(cli, write, method):
    content = bytearray(workbook(AMOUNTS))
    struct.pack_into("<H", content, content.rindex(b"xl/worksheets/sheet1.xml") - 36, method)
    assert cli("train", write(bytes(content), "bad.xlsx")).refuses("damaged")


@pytest.mark.parametrize("command", ["train", "online"])
@pytest.mark.parametrize("label", ["ok", "good"])
def test_a_full_stop_makes_no_new_class_and_is_noted(cli, write, command, label):
    path = write("x,y\n" + f"1,{label}\n9,bad\n" * 5 + f"2,{label}.\n")
    assert len(cli(command, path, "--json").json["classes"]) == 2
    assert f"'{label}.' as '{label}'" in cli(command, path).err


def test_a_resumed_stream_remembers_its_id_column(cli, write):
    rows = "".join(f"{n},{x},\n" for n, (x, _) in enumerate(AMOUNTS))
    cli("online", write("order,x,y\n" + rows), "--id", "order", "--label", "y", "-o", "m.json")
    cli("online", write("x,y\n500,low\n1600,high\n"), "--warm-start", "m.json", "-o", "m.json")
    labels = write("Order,y\n" + "".join(f"{n},{y}\n" for n, (_, y) in enumerate(AMOUNTS)))
    assert cli("online", labels, "--warm-start", "m.json", "--id", "Order", "-o", "told.json").code == 0
    assert cli("online", labels, "--warm-start", "m.json", "-o", "untold.json").code == 0
    new = write("x\n450\n1650\n")
    assert cli("predict", "told.json", new).out == cli("predict", "untold.json", new).out == "low\nhigh\n"


def test_a_copy_of_the_waiting_answers_keeps_its_id_column():
    assert Served(id_column="order").copy().id_column == "order"


def test_the_default_test_notes_rows_that_have_a_twin_in_training(cli, write):
    rows = "".join(f"{n * 37 % 101},{n * 53 % 89},{'ab'[n % 2]}\n" for n in range(100))
    result = cli("train", write("u,v,y\n" + rows * 3))
    assert "copies of training rows" in result.err
