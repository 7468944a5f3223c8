"""How a file is read, which is stored as it is chosen and comes back when the file is opened."""

from outlier_app.table import Table

from .address import NAMES, Address
from .browser import Browser
from .files import OPENED_KEY
from .services import Services

CHOICES = (*NAMES["reading"], *NAMES["columns"])


def choices_in(address: Address) -> str:
    return str(address.only(*CHOICES))


def reading_in(address: Address) -> str:
    return str(address.only(*NAMES["reading"]))


def with_stored_choices(services: Services, browser: Browser, address: Address) -> Address:
    """An address that has choices of its own stands as it is."""
    if reading_in(address) or not (place := _place(services, browser, address)):
        return address
    stored = services.choices.choices(*place)
    return Address(f"{address}&{stored}") if stored else address


def store_choices(services: Services, browser: Browser, address: Address) -> None:
    if place := _place(services, browser, address):
        services.choices.keep(*place, reading_in(address))


def _place(services: Services, browser: Browser, address: Address) -> tuple[str, str] | None:
    owner = services.owner(browser)
    source = services.files.sources(browser).get(address.source or OPENED_KEY)
    if owner is None or source is None:
        return None
    fingerprint = source.fingerprint if isinstance(source, Table) else source.fingerprint()
    return (owner, fingerprint) if fingerprint else None
