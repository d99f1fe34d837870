"""What a command may ask of a running daemon. Each request names the type of its reply."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from drivers.outputs.output import Answer
from enrollment.access.orders import Order, Receipt
from kiosk.door.capture.guidance import Guidance
from kiosk.door.health import Health
from kiosk.vision.retry import Retry

T = TypeVar("T")


class Message(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


class Failure(Message):
    """The reply to any request that was refused."""

    error: str


class Request(Message, Generic[T]):
    def read_reply(self, line: bytes) -> T | Failure:
        [request] = type(self).__bases__
        [reply] = request.__pydantic_generic_metadata__["args"]  # type: ignore[attr-defined]
        replies: TypeAdapter[T | Failure] = TypeAdapter(Failure | reply)
        return replies.validate_json(line)


class Status(Message):
    health: Health
    web: str | None  # the address of the door screen, once it is served


class GetStatus(Request[Status]):
    command: Literal["status"] = "status"


class Lock(Request[Answer]):
    command: Literal["lock"] = "lock"


class GiveOrder(Request[Receipt]):
    command: Literal["order"] = "order"
    order: Order


class LockDown(Request[bool]):
    """For when the database cannot be told. The reply is always true."""

    command: Literal["lockdown"] = "lockdown"
    actor: str


class BorrowScanner(Request[None]):
    """Until the connection ends."""

    command: Literal["borrow"] = "borrow"


class ScannerFacts(Message):
    """A `BenchStatus` in plain values, so that `lock` need not load numpy to know the messages."""

    info: dict[str, Any]
    trigger: str
    band: tuple[float, float] | None
    presses: int | None


class GetScanner(Request[ScannerFacts]):
    """This and the requests below are about the scanner that the connection has borrowed."""

    command: Literal["scanner"] = "scanner"


class Picture(Message):
    pixels: bytes  # eight bits a channel
    shape: tuple[int, ...]
    dpi: float


class Scanned(Message):
    scan: Picture | Retry
    seconds: float


class ScanGlass(Request[Scanned]):
    command: Literal["scan"] = "scan"


class Say(Request[None]):
    command: Literal["say"] = "say"
    guidance: Guidance


AnyRequest = Annotated[
    GetStatus | Lock | LockDown | GiveOrder | BorrowScanner | GetScanner | ScanGlass | Say,
    Field(discriminator="command"),
]
