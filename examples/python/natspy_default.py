"""nats-py with a push subscription and a callback, and its default settings."""

import asyncio
import json
import os

import nats
from nats.aio.msg import Msg

from orders import handle_async


async def on_message(message: Msg) -> None:
    await handle_async(json.loads(message.data))


async def main() -> None:
    jetstream = (await nats.connect(os.environ["NATS_URL"])).jetstream()
    await jetstream.add_stream(name="ORDERS", subjects=["orders"])
    await jetstream.subscribe("orders", durable="billing", cb=on_message)
    await asyncio.Event().wait()


asyncio.run(main())
