"""FastStream on JetStream with a durable push consumer, and otherwise its default settings."""

import os

from faststream import FastStream
from faststream.nats import NatsBroker

from orders import Order, handle_async

broker = NatsBroker(os.environ["NATS_URL"])
app = FastStream(broker)


@broker.subscriber("orders", stream="ORDERS", durable="billing")
async def on_order(order: Order) -> None:
    await handle_async(order)
