"""The list of examinations and pregnancies."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import func, select

from gravida.growth import format_age
from gravida.reports.content import LEVEL_BADGES
from gravida.workstation.filing import PROBLEMS
from gravida.workstation.store import worklist
from gravida.workstation.store.tables import examinations, intakes
from gravida.workstation.store.worklist import PAGE, ListedExamination, ListedPregnancy
from gravida.workstation.web import TheStore, TheWorker, page

router = APIRouter(tags=["worklist"])

Search = Annotated[str, Query(max_length=200, description="Part of a name, ID or date of birth.")]
Page = Annotated[int, Query(ge=0, le=10**6, alias="page", description=f"Of {PAGE} rows, from 0.")]
_MOST_PROBLEMS = 5


@router.get("/api/examinations")
def list_examinations(
    store: TheStore, search: Search = "", unsigned: bool = False, number: Page = 0
) -> list[ListedExamination]:
    """Urgent first, then the latest."""
    with store.reading() as db:
        return worklist.list_examinations(db, search, unsigned=unsigned, page=number)


@router.get("/api/pregnancies")
def list_pregnancies(
    store: TheStore, search: Search = "", number: Page = 0
) -> list[ListedPregnancy]:
    """Urgent first, then the latest."""
    with store.reading() as db:
        return worklist.list_pregnancies(db, search, page=number)


@router.get("/", include_in_schema=False)
def worklist_page(
    request: Request,
    store: TheStore,
    worker: TheWorker,
    show: Literal["unsigned", "all", "pregnancies"] = "unsigned",
    search: Search = "",
    number: Page = 0,
) -> Response:
    show = "all" if search and show == "unsigned" else show
    with store.reading() as db:
        rows = (
            worklist.list_pregnancies(db, search, page=number)
            if show == "pregnancies"
            else worklist.list_examinations(db, search, unsigned=show == "unsigned", page=number)
        )
        busy = sum(
            db.scalar(select(func.count()).where(table.c.state.in_(["open", "waiting"]))) or 0
            for table in (intakes, examinations)
        )
        unfiled = select(intakes.c.id, intakes.c.problems).where(intakes.c.problems.is_not(None))
        problems = db.execute(unfiled.limit(_MOST_PROBLEMS)).all()
    return page(
        request,
        "worklist.html",
        show=show,
        search=search,
        number=number,
        rows=rows,
        more=len(rows) == PAGE,
        busy=busy,
        worker=worker,
        problems={intake: PROBLEMS.validate_json(text) for intake, text in problems},
        levels=LEVEL_BADGES,
        format_age=format_age,
    )
