package sqs

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"ackscope/brokers"
	"ackscope/brokers/internal/awslogin"
	"ackscope/runs"
)

const (
	// imitationRegion and imitationKey are what an imitation is sent. It gets none of the user's credentials.
	imitationRegion = "us-east-1"
	imitationKey    = "ackscope"
	// absentQueue is asked for to see who answers. That needs no right, and changes nothing.
	absentQueue = "ackscope-is-anybody-there"
	// longestBackoff keeps a server that has gone from holding up the end of a run.
	longestBackoff = 200 * time.Millisecond
)

// client is the SDK's client for one endpoint. SQS has no connections of its own, so all of a run shares it.
type client struct {
	api       *sqs.Client
	transport *http.Transport
	broker    runs.Broker
	// credentialSource names where the SDK found the user's credentials. It is empty for an imitation.
	credentialSource string
}

// dial makes a client, and finds out what answers.
func dial(ctx context.Context, at brokers.Endpoint) (*client, error) {
	ctx, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	where, err := parseAddress(at.Address)
	if err != nil {
		return nil, err
	}
	c := &client{broker: runs.Broker{Product: cmp.Or(imitationAt(at), productName), Source: at.Source}}
	settings, err := c.configure(ctx, where)
	if err != nil {
		return nil, err
	}
	c.api = sqs.NewFromConfig(settings, c.adjust)
	if err := c.identify(ctx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// configure reads the user's environment and files only if they have named AWS.
func (c *client) configure(ctx context.Context, where address) (aws.Config, error) {
	if !where.isAWS() {
		return aws.Config{
			Region:       imitationRegion,
			BaseEndpoint: &where.endpoint,
			Credentials:  credentials.NewStaticCredentialsProvider(imitationKey, imitationKey, ""),
		}, nil
	}
	options := []func(*config.LoadOptions) error{config.WithRegion(where.region)}
	if where.endpoint != "" {
		options = append(options, config.WithBaseEndpoint(where.endpoint))
	}
	settings, err := awslogin.Load(ctx, options...)
	if err != nil {
		return settings, err
	}
	found, err := awslogin.Credentials(ctx, settings)
	c.credentialSource = found.Source
	return settings, err
}

// adjust has the last word on the client's options.
func (c *client) adjust(options *sqs.Options) {
	// A request that is sent again after a lost answer could publish twice, or leave a receive unseen.
	options.Retryer = retry.NewStandard(func(standard *retry.StandardOptions) {
		standard.Retryables = []retry.IsErrorRetryable{retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}}
	})
	options.Logger = logging.Nop{}

	// The SDK's transport has the user's CA bundle. Holding it lets close end its connections.
	c.transport = options.HTTPClient.(*awshttp.BuildableClient).GetTransport()
	c.transport.MaxIdleConnsPerHost = 2 * runs.MaxConsumers
	options.HTTPClient = &http.Client{
		Transport:     c.transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// safeToRepeat lets the SDK send a request again after a server's error or a lost connection.
func safeToRepeat(options *sqs.Options) {
	options.Retryer = retry.AddWithMaxBackoffDelay(retry.NewStandard(), longestBackoff)
}

// identify makes one request, and corrects the label by the answer.
func (c *client) identify(ctx context.Context) error {
	// AWS_ENDPOINT_URL can lead a region's requests elsewhere.
	if endpoint := c.api.Options().BaseEndpoint; endpoint != nil && c.isAWS() {
		if where, _ := parseAddress(*endpoint); !where.isAWS() {
			c.broker.Product = unknownImitation
		}
	}
	_, err := c.api.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: aws.String(absentQueue)})
	if err != nil && !isMissingQueue(err) && errorCode(err) != codeAccessDenied {
		return explain(err)
	}
	// ElasticMQ does not name itself. Of the imitations, only it is built on this HTTP library.
	if answer, answered := errors.AsType[*smithyhttp.ResponseError](
		err,
	); answered &&
		c.broker.Product == unknownImitation {
		server := answer.Response.Header.Get("Server")
		if strings.HasPrefix(server, "pekko-http/") || strings.HasPrefix(server, "akka-http/") {
			c.broker.Product = elasticMQ
		}
	}
	if c.broker.Source == runs.Lab {
		c.broker.Version = elasticMQVersion
	}
	return nil
}

// isAWS is false of an imitation, and of the stand-in.
func (c *client) isAWS() bool {
	return c.broker.Product == productName && c.broker.Source == runs.Remote
}

// Broker identifies what answered the dial.
func (c *client) Broker() runs.Broker { return c.broker }

// Describe tells `doctor` whose credentials are used, and whether this is AWS.
func (c *client) Describe(context.Context) (facts []string) {
	if c.credentialSource != "" {
		source, _, _ := strings.Cut(c.credentialSource, ":") // a path may follow
		facts = append(facts, "credentials: from the SDK's "+source)
	}
	if c.broker.Product != productName {
		facts = append(facts, "it imitates SQS, so its results are no evidence about AWS")
	}
	return facts
}

// queueURL finds a queue by its name.
func (c *client) queueURL(ctx context.Context, name string) (string, error) {
	found, err := c.api.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name}, safeToRepeat)
	if err != nil {
		return "", explain(err)
	}
	return aws.ToString(found.QueueUrl), nil
}

// attributesOf reads all of a queue's attributes, which changes nothing.
func (c *client) attributesOf(ctx context.Context, url string) (attributes, error) {
	all := []types.QueueAttributeName{types.QueueAttributeNameAll}
	request := &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: all}
	found, err := c.api.GetQueueAttributes(ctx, request, safeToRepeat)
	if err != nil {
		return attributes{}, explain(err)
	}
	return parseAttributes(found.Attributes)
}

func (c *client) close() { c.transport.CloseIdleConnections() }
