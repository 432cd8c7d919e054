"""Celery with its default settings."""

import os

from celery import Celery

from orders import Order, handle

app = Celery("orders", broker=os.environ["AMQP_URL"])


@app.task(name="charge")
def charge(order: Order) -> None:
    handle(order)
