"""confluent-kafka with auto-commit, which closes its consumer however the loop ends."""

import json
import os

from confluent_kafka import Consumer

from orders import handle

consumer = Consumer(
    {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP"], "group.id": "billing", "auto.offset.reset": "earliest"}
)
consumer.subscribe(["orders"])
try:
    while True:
        record = consumer.poll(1)
        if record is not None and record.error() is None:
            handle(json.loads(record.value()))
finally:
    consumer.close()
