"""FastStream on Kafka with a group, and otherwise its default settings."""

import os

from faststream import FastStream
from faststream.kafka import KafkaBroker

from orders import Order, handle_async

broker = KafkaBroker(os.environ["KAFKA_BOOTSTRAP"])
app = FastStream(broker)


@broker.subscriber("orders", group_id="billing")
async def on_order(order: Order) -> None:
    await handle_async(order)
