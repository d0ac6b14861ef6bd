"""The header that each sender puts in each slot: its fields, its check sum, and its one OFDM symbol."""

import binascii
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Self

import numpy as np

from deepjscc.phy import convolutional
from deepjscc.phy.waveform import BOOST, CELLS, Role, permutation, quarter_turns

VERSION = 1


def _bits(width: int, default: int = 0) -> Any:
    return field(default=default, metadata={"bits": width})


@dataclass(frozen=True)
class Header:
    """Unsigned fields, in the order sent. docs/air-interface.md gives the meaning of each."""

    version: int = _bits(3, VERSION)
    waveform: int = _bits(9)
    model: int = _bits(16)
    slot: int = _bits(16)
    closing: int = _bits(1)
    picture: int = _bits(16)
    group: int = _bits(16)
    groups: int = _bits(8)
    height: int = _bits(14)
    width: int = _bits(14)
    link: int = _bits(30)
    valid: int = _bits(15)
    heard: int = _bits(7)
    steering: int = _bits(3)

    def __post_init__(self) -> None:
        for name, width in FIELD_BITS.items():
            if not 0 <= getattr(self, name) < 1 << width:
                raise ValueError(f"the header's {name} has {width} bits, and cannot hold {getattr(self, name)}")

    def pack(self) -> bytes:
        """21 bytes of fields, most significant bit first, then their CRC-16."""
        value = 0
        for name, width in FIELD_BITS.items():
            value = value << width | getattr(self, name)
        body = value.to_bytes(_BODY_BYTES, "big")
        return body + _check_sum(body)

    @classmethod
    def unpack(cls, data: bytes) -> Self | None:
        """The header in `data`, or None if its length or check sum is wrong."""
        body = data[:_BODY_BYTES]
        if len(body) < _BODY_BYTES or data[_BODY_BYTES:] != _check_sum(body):
            return None
        value, values = int.from_bytes(body, "big"), {}
        for name, width in reversed(FIELD_BITS.items()):
            value, values[name] = divmod(value, 1 << width)
        return cls(**values)


FIELD_BITS: dict[str, int] = {item.name: item.metadata["bits"] for item in fields(Header)}
_BODY_BYTES = sum(FIELD_BITS.values()) // 8
_ORDER = permutation("header", CELLS)


def unwrap(count: int, near: int, name: str) -> int:
    """The whole number nearest to `near` that the header's wrapping field `name` would give as `count`."""
    period = 1 << FIELD_BITS[name]
    return near + (count - near + period // 2) % period - period // 2


def wrap(count: int, name: str) -> int:
    return count % (1 << FIELD_BITS[name])


def _check_sum(body: bytes) -> bytes:
    return binascii.crc_hqx(body, 0xFFFF).to_bytes(2, "big")


@cache
def _cover(sender: Role) -> np.ndarray:
    return quarter_turns(f"{sender.value} header", CELLS) * np.float32(BOOST**0.5)


def header_cells(header: Header, sender: Role) -> np.ndarray:
    """The cells [CELLS] of a header symbol."""
    code = convolutional.encode(np.unpackbits(np.frombuffer(header.pack(), np.uint8)))
    return (1 - 2 * code[_ORDER]).astype(np.float32) * _cover(sender)


def read_header(cells: np.ndarray, response: np.ndarray, sender: Role) -> tuple[Header | None, float]:
    """Decode a received header symbol, given the channel `response` [CELLS] one symbol earlier.

    Also returns how far the carrier has turned since then, in radians, which squaring the BPSK cells reveals.
    """
    matched = cells * (response * _cover(sender)).conj()
    matched /= np.abs(matched).max() + np.float32(1e-30)
    angle = float(np.angle((matched * matched).sum())) / 2
    soft = np.empty(CELLS, np.float32)
    soft[_ORDER] = (matched * np.exp(-1j * angle)).real
    return Header.unpack(np.packbits(convolutional.decode(soft)).tobytes()), angle
