"""pika with manual acks, and nothing that catches the handler's exception."""

import json
import os

import pika
from pika.adapters.blocking_connection import BlockingChannel
from pika.spec import Basic, BasicProperties

from orders import handle


def on_message(channel: BlockingChannel, method: Basic.Deliver, properties: BasicProperties, body: bytes) -> None:
    handle(json.loads(body))
    channel.basic_ack(method.delivery_tag)


channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
channel.queue_declare("orders", durable=True)
channel.basic_qos(prefetch_count=1)
channel.basic_consume("orders", on_message)
channel.start_consuming()
