"""Celery that rejects a failed task, on a queue with a dead-letter queue."""

import os

from celery import Celery
from kombu import Queue

from orders import Order, handle

app = Celery("orders", broker=os.environ["AMQP_URL"])
app.conf.task_acks_late = True
app.conf.task_acks_on_failure_or_timeout = False
app.conf.task_queues = [
    Queue("celery", queue_arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "celery.dlq"})
]

# The worker would consume a queue that is in task_queues, so this one is declared apart.
with app.connection_for_write() as connection:
    Queue("celery.dlq").declare(channel=connection.default_channel)


@app.task(name="charge")
def charge(order: Order) -> None:
    handle(order)
