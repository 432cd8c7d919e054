"""FastStream on Kafka that commits after the handler, and copies a failed record to a dead-letter topic."""

import os

from faststream import AckPolicy, FastStream
from faststream.kafka import KafkaBroker

from orders import Order, handle_async

broker = KafkaBroker(os.environ["KAFKA_BOOTSTRAP"])
app = FastStream(broker)


@broker.subscriber("orders", group_id="billing", auto_offset_reset="earliest", ack_policy=AckPolicy.NACK_ON_ERROR)
async def on_order(order: Order) -> None:
    try:
        await handle_async(order)
    except Exception:
        await broker.publish(order, "orders.dlt")
