"""nats-py that answers a failure with a nak, on a consumer with max_deliver."""

import asyncio
import json
import os

import nats
from nats.aio.msg import Msg
from nats.js.api import ConsumerConfig

from orders import handle_async


async def on_message(message: Msg) -> None:
    try:
        await handle_async(json.loads(message.data))
    except Exception:
        await message.nak(delay=1)
    else:
        await message.ack()


async def main() -> None:
    jetstream = (await nats.connect(os.environ["NATS_URL"])).jetstream()
    await jetstream.add_stream(name="ORDERS", subjects=["orders"])
    config = ConsumerConfig(max_deliver=3)
    await jetstream.subscribe("orders", durable="billing", cb=on_message, manual_ack=True, config=config)
    await asyncio.Event().wait()


asyncio.run(main())
