"""Celery that acknowledges a task after it has run, which it also does after a failure."""

import os

from celery import Celery

from orders import Order, handle

app = Celery("orders", broker=os.environ["AMQP_URL"])
app.conf.task_acks_late = True


@app.task(name="charge")
def charge(order: Order) -> None:
    handle(order)
