"""FastStream on RabbitMQ, with a dead-letter queue for what it rejects."""

import os

from faststream import FastStream
from faststream.rabbit import RabbitBroker, RabbitQueue

from orders import Order, handle_async

broker = RabbitBroker(os.environ["AMQP_URL"])
app = FastStream(broker)
orders = RabbitQueue("orders", arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders.dlq"})


@app.after_startup
async def declare_dead_letters() -> None:
    await broker.declare_queue(RabbitQueue("orders.dlq", durable=True))


@broker.subscriber(orders)
async def on_order(order: Order) -> None:
    await handle_async(order)
