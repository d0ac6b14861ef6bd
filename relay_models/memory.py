"""Keeping freed memory in hand."""


def keep_freed_memory() -> None:
    """Stop glibc from giving freed arrays back to the system, only to fault their pages in again for the next slot.

    That takes a third of a node's time. Once it has freed one block this large, it keeps twice as much: see mallopt(3).
    """
    bytes(31 << 20)
