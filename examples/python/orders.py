"""The handler of every Python example. It logs each start and each finish."""

import asyncio
import time

Order = dict[str, int | str]


def handle(order: Order) -> None:
    print(f"start {order['id']}", flush=True)
    time.sleep(int(order.get("seconds", 0)))
    charge(order)


async def handle_async(order: Order) -> None:
    print(f"start {order['id']}", flush=True)
    await asyncio.sleep(int(order.get("seconds", 0)))
    charge(order)


def charge(order: Order) -> None:
    cents = int(order["amount"]) * 100  # raises ValueError on the poison
    print(f"done {order['id']} for {cents}", flush=True)
