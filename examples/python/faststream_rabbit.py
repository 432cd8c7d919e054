"""FastStream on RabbitMQ with its default settings."""

import os

from faststream import FastStream
from faststream.rabbit import RabbitBroker

from orders import Order, handle_async

broker = RabbitBroker(os.environ["AMQP_URL"])
app = FastStream(broker)


@broker.subscriber("orders")
async def on_order(order: Order) -> None:
    await handle_async(order)
