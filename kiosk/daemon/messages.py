"""What a command may ask of a running daemon. Each request names the type of its reply."""

from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from drivers.outputs.output import Answer
from enrollment.access.orders import Order, Receipt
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


class Picture(Message):
    """Eight bits a channel, at the scanner's native resolution."""

    pixels: bytes
    shape: tuple[int, ...]


class ScanHand(Request[Picture | Retry]):
    """With the scanner that this connection has borrowed."""

    command: Literal["scan"] = "scan"


AnyRequest = Annotated[
    GetStatus | Lock | LockDown | GiveOrder | BorrowScanner | ScanHand, Field(discriminator="command")
]
