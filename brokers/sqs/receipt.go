package sqs

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// This file has the three requests that a consumer makes.

// receipt is one receive of a message.
type receipt struct {
	number   int
	receives int // the server's count, from 1
	handle   string
	at       time.Time // when it arrived
}

// receive asks for up to that many messages, and waits that long for the first.
func (c *client) receive(ctx context.Context, url string, most int, wait time.Duration) ([]receipt, error) {
	answer, err := c.api.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    &url,
		MaxNumberOfMessages:         int32(most),
		WaitTimeSeconds:             seconds(wait),
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{counterReceives},
	})
	if err != nil {
		return nil, explain(err)
	}
	receipts := make([]receipt, len(answer.Messages))
	for i, message := range answer.Messages {
		number, err := adapter.Number([]byte(aws.ToString(message.Body)))
		if err != nil {
			return nil, err
		}
		receives, err := strconv.Atoi(message.Attributes[counterReceives])
		if err != nil {
			return nil, fmt.Errorf("#%d came with no %s", number, counterReceives)
		}
		receipts[i] = receipt{number: number, receives: receives, handle: aws.ToString(message.ReceiptHandle), at: time.Now()}
	}
	return receipts, nil
}

// delete gives ErrRefused if the server will not act on the receipt.
func (c *client) delete(ctx context.Context, url string, r receipt) error {
	_, err := c.api.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &url, ReceiptHandle: &r.handle})
	return explainAnswer(err)
}

// hideFor sets the message's visibility timeout, counted from this call. It too may give ErrRefused.
func (c *client) hideFor(ctx context.Context, url string, r receipt, length time.Duration) error {
	_, err := c.api.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &url, ReceiptHandle: &r.handle, VisibilityTimeout: seconds(length),
	})
	return explainAnswer(err)
}

// explainAnswer leaves out the server's own message, which repeats the long handle.
func explainAnswer(err error) error {
	if isStaleHandle(err) {
		return brokers.Refused("its receipt handle is out of date (%s)", errorCode(err))
	}
	return explain(err)
}
