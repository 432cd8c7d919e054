"""pika that rejects a failed message, on a queue with a dead-letter queue."""

import json
import os

import pika
from pika.adapters.blocking_connection import BlockingChannel
from pika.spec import Basic, BasicProperties

from orders import handle


def on_message(channel: BlockingChannel, method: Basic.Deliver, properties: BasicProperties, body: bytes) -> None:
    try:
        handle(json.loads(body))
    except Exception:
        channel.basic_reject(method.delivery_tag, requeue=False)
    else:
        channel.basic_ack(method.delivery_tag)


channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
channel.queue_declare("orders.dlq", durable=True)
channel.queue_declare(
    "orders", durable=True, arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders.dlq"}
)
channel.basic_qos(prefetch_count=1)
channel.basic_consume("orders", on_message)
channel.start_consuming()
