"""`gravida serve`, and the commands that look after its data: accounts, backup and restore."""

import sys
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from gravida.cli.options import Model, echo, text_option
from gravida.errors import InputError, UsageError

if TYPE_CHECKING:
    from gravida.workstation.store.database import Store

HOME = Path("~/Gravida")
Data = Annotated[Path, typer.Option(metavar="DIR", help="Where the workstation keeps everything.")]

accounts = typer.Typer(help="Say who may use the workstation.", no_args_is_help=True)


def serve(
    *,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")
    ] = 8750,
    data: Data = HOME,
    host: Annotated[
        str, typer.Option(metavar="IP", help="Any but loopback needs accounts and TLS.")
    ] = "127.0.0.1",
    names: Annotated[
        list[str] | None,
        text_option("HOST", "A name or address that other devices use. Repeatable.", "--name"),
    ] = None,
    certificate: Annotated[Path | None, text_option("FILE", "The TLS certificate, in PEM.")] = None,
    key: Annotated[Path | None, text_option("FILE", "Its private key.")] = None,
    model: Model = None,
    library: Annotated[
        Path | None, text_option("DIR", "A library of examples to compare with.")
    ] = None,
) -> None:
    """Start the workstation: live guidance, review and signing in the browser."""
    import webbrowser

    from gravida.workstation import server

    def announce(url: str) -> None:
        echo(f"Gravida is at {url} and keeps its data in {data}. Stop it with Ctrl+C.", err=True)
        if sys.stderr.isatty() and not certificate:
            # Some browsers hold the caller until they close, and the server has yet to start.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    server.serve(
        data.expanduser(),
        host=host,
        port=port,
        names=names or (),
        certificate=certificate,
        key=key,
        model=model,
        library=library,
        on_listening=announce,
    )


@accounts.command()
def add(
    name: str,
    *,
    full_name: Annotated[str, text_option("TEXT", "As it goes on signed reports.")],
    data: Data = HOME,
) -> None:
    """Add an account, or reset and unlock one. The password is asked for, or read from a pipe."""
    from gravida.workstation.store.accounts import set_account
    from gravida.workstation.store.database import Store

    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    set_account(Store(data.expanduser()), name, full_name, password)
    echo(f"{name} can now log in, and nobody can use the workstation without an account.")


@accounts.command()
def remove(name: str, *, data: Data = HOME) -> None:
    """Remove an account, and log it out."""
    from gravida.workstation.store.accounts import remove_account

    remove_account(_existing(data), name)


@accounts.command("list")
def list_(*, data: Data = HOME) -> None:
    """Show every account."""
    from gravida.workstation.store.accounts import list_accounts

    for user in list_accounts(_existing(data)):
        echo(f"{user.account}  {user.full_name}")


def backup(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")], *, data: Data = HOME
) -> None:
    """Copy all the workstation's data to one file. The workstation may be running."""
    from gravida.files import replacing, writing_to
    from gravida.workstation.store import backup
    from gravida.workstation.store.accounts import User
    from gravida.workstation.store.disk import flush

    store = _existing(data)
    if file.exists() or store.folder in file.resolve().parents:
        raise UsageError(f"A backup needs a new file outside the data folder; got {file}.")
    with writing_to(file), replacing(file, private=True) as draft:
        with draft.open("wb") as archive:
            archive.writelines(backup.backup(store, User().who))
        flush(draft)
    echo(f"Backup: {file}. It holds patients' data and is not encrypted.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `gravida backup`.")],
    *,
    data: Data = HOME,
) -> None:
    """Unpack a backup into a new data folder."""
    from gravida.workstation.store import backup

    backup.restore(file, data.expanduser())
    echo(f"Restored to {data}.")


def _existing(data: Path) -> "Store":
    from gravida.workstation.store.database import DATABASE, Store

    if not (data.expanduser() / DATABASE).is_file():
        raise InputError(f"{data} holds no workstation's data. Give its folder with --data.")
    return Store(data.expanduser())
