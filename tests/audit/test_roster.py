from datetime import date

import openpyxl
import pytest

from gravida.audit.roster import Roster
from gravida.errors import InputError

DAY = date(2024, 3, 4)


@pytest.fixture
def roster(tmp_path):
    def read(text):
        (tmp_path / "roster.csv").write_text(text)
        return Roster(tmp_path / "roster.csv")

    return read


def credit(roster, file="a/IM1.dcm", *, part="p", names=(), login=None, day=DAY):
    return roster.credit(file, part=part, names=names, login=login, scanner="E10", date=day)


def test_a_file_outranks_its_examination_which_outranks_the_login_and_the_day(roster):
    rows = roster(
        "Rota for March\n\nOperator;Grade;Scanner;File;Accession;Login;Date\n"
        "Ana;trainee;Aloka;A\\im1;;;\n"
        "Bea;expert;;;42;;\n"
        "Cai;;;;;room 1;2024-03-04\n"
        "Dee;;;;;;2024-03-04\n"
        "cai;Trainee;;;;;\n"
    )
    known = {"names": ["0042"], "login": "ROOM^1"}
    assert credit(rows, **known)[:3] == ("Ana", "trainee", "Aloka")
    assert credit(rows, "a/IM2.dcm", **known)[:3] == ("Bea", "expert", "E10")
    assert credit(rows, "b/1", login="Room 1")[:2] == ("Cai", "trainee")
    assert credit(rows, "b/1", login="room 2")[:2] == ("Dee", None)
    assert credit(rows, "b/1", login="room 1", day=date(2024, 3, 5))[:2] == (None, None)
    assert credit(rows, "b/1", login="CAI", day=None)[:2] == ("Cai", "trainee")


def test_an_outranked_row_does_not_lend_its_grade(roster):
    rows = roster("operator,grade,file,login\nAna,,IM1,\nBea,expert,,room\n")
    assert credit(rows, login="room")[:2] == ("Ana", None)


def test_a_grade_has_one_spelling(roster):
    rows = roster("operator,grade\nAna,Expert\nBea,expert.\nCai,ＥＸＰＥＲＴ\nDee\0,expert\n")
    assert {credit(rows, login=name).grade for name in ("Ana", "Bea", "Cai", "Dee")} == {"Expert"}


def test_grades_change_over_time(roster):
    rows = roster("name,role,from,until\nAna,trainee,,2024-03-04\nAna,expert,2024-03-05,\n")
    days = DAY, date(2025, 1, 1), None
    assert [credit(rows, login="ana", day=day).grade for day in days] == ["trainee", "expert", None]


def test_two_people_on_one_login_and_day_leave_the_operator_unknown(roster):
    rows = roster("operator,grade,login,date\nAna,a,room,2024-03-04\nBea,b,room,2024-03-04\n")
    found = credit(rows, login="room")
    assert (found.operator, found.grade, found.disputed) == (None, None, True)


def test_a_row_dates_a_picture(roster):
    assert credit(roster("operator,file,date\nAna,IM1,4 March 2024\n"), day=None).date == DAY


@pytest.mark.parametrize("days", [("04/03/2024", "25/03/2024"), ("3/4/2024 9:30", "3/25/2024")])
def test_other_dates_settle_the_order_of_day_and_month(roster, days):
    assert credit(roster("operator,date\nAna,{}\nBea,{}\n".format(*days))).operator == "Ana"


def test_a_workbook_with_real_dates(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Sonographer", "User", "Day"], ["Ana", 7, DAY]]:
        book.active.append(row)
    book.save(tmp_path / "rota.xlsx")
    assert credit(Roster(tmp_path / "rota.xlsx"), login="7").operator == "Ana"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("operator,date\nAna,04/03/2024\n", "row 2: The date '04/03/2024' could be"),
        ("operator,from,to\nAna,2024-05-01,2024-04-01\n", "row 2: The period ends"),
        ("login,date\nroom,2024-03-04\n", "no operator, grade or scanner column"),
        ("grade,scanner\ntrainee,E10\n", "row 2: The row names no file"),
    ],
)
def test_refusals(roster, text, message):
    with pytest.raises(InputError, match=message):
        roster(text)


def test_a_name_that_fits_two_examinations_is_refused(roster):
    rows = roster("operator,file\nAna,IM1\n")
    credit(rows)
    with pytest.raises(InputError, match="row 2: the file 'IM1' fits several"):
        credit(rows, "b/IM1.dcm", part="q")
